#pragma once

#include "core/ir/model.h"

namespace oplens {

// Something wrong with a file by its format's own rules, whatever the runtime. Profiles say which kinds matter.
struct Fault {
  string_view kind;          // One of FaultKinds(), such as "recorded-type".
  NodeId node = kNoNode;     // The node at fault, or the first that reads `value`. Absent for the file as a whole.
  ValueId value = kNoValue;  // The tensor at fault, if it is one.
  std::string message;       // What was found, as a clause: `"y" is recorded as float16, but Cast gives float32`.
};

struct FaultKind {
  string_view name;
  string_view says;  // What a sound file keeps to, as a sentence.
};

std::span<const FaultKind> FaultKinds();

}  // namespace oplens
