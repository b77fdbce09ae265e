#pragma once

#include <cstdint>
#include <string>

namespace oplens {

// One thing that differs between two models.
struct Change {
  enum class Aspect : uint8_t {
    kOp = 1,
    kOption,
    kInput,
    kType,
    kQuantization,
    kWeights,
    kVerdict,
    kSignature,
    kFormat
  };

  Aspect aspect;
  std::string subject;
  std::string old_value;  // Empty if there was none.
  std::string new_value;
  std::string note;  // What the two texts do not show.
};

}  // namespace oplens
