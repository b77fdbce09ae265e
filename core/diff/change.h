#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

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
    kFormat,
    kMetadata,
    kGraph,
    kOther,
  };
  static constexpr size_t kAspectLimit = static_cast<size_t>(Aspect::kOther) + 1;

  Aspect aspect;
  std::string subject;
  std::string old_value;  // Empty if there was none.
  std::string new_value;
  std::string note;  // What the two texts do not show.
  // Of weights: the constant is an axis, a shape, a vocabulary or the like, which training leaves alone. It counts as
  // structure, and is compared even when weights are left out.
  bool is_setting = false;
};

using Changes = std::vector<Change>;

class Aspects {
 public:
  void Add(Change::Aspect aspect) { bits_.set(static_cast<size_t>(aspect)); }
  bool Has(Change::Aspect aspect) const { return bits_[static_cast<size_t>(aspect)]; }
  uint64_t bits() const { return bits_.to_ullong(); }

 private:
  std::bitset<Change::kAspectLimit> bits_;
};

}  // namespace oplens
