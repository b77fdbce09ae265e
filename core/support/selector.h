#pragma once

#include "core/support/facts/test.h"

// What rules and rewrites have in common.
namespace oplens {

// The nodes that a rule or a rewrite applies to. Ops are named as QualifiedName spells them: "tflite.ADD",
// "onnx.com.microsoft.FusedConv".
struct Selector {
  std::vector<std::string> ops;
  bool all_listed = false;  // Then `ops` are the exceptions.
  bool unlisted_too = false;
  Tests when;

  bool operator==(const Selector&) const = default;
};

// Where the real backend makes a check.
struct UpstreamSource {
  std::string repo;
  std::string commit;
  std::string path;
  std::string symbol;

  bool operator==(const UpstreamSource&) const = default;
};

}  // namespace oplens
