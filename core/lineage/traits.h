#pragma once

#include <optional>

#include "core/lineage/constant_reader.h"
#include "core/lineage/flow.h"

namespace oplens::matching {

// Whether two nodes of one model have the very same records of attributes. Quick, and false for equal lists or tensors
// that are stored apart.
bool AreIdentical(const Model& model, Slice<Attribute> one, Slice<Attribute> other);

// A flow, with hashes of its steps that mean the same in any model. Each is worked out when first asked for.
class Traits : public Flow {
 public:
  Traits(const Model& model, Calls calls);

  // The op alone.
  uint64_t OpHash(StepId step);
  // Also its options, and the types of its results and constants. No names.
  uint64_t Label(StepId step);
  // The start of each of its constants; 0 if it has none.
  uint64_t Sample(StepId step);
  uint64_t Sample(ValueId value);
  // All of its weights, in any layout; 0 if they are all alike, very large, or not stored plainly.
  uint64_t Fingerprint(StepId step);
  // The ops that follow it, and which of their operands lead back to it.
  uint64_t Future(StepId step);

  uint64_t TypeHash(TypeId type);
  // Graphs count for nothing in it, and tensors by their type.
  uint64_t AttributeHash(const Attribute& attribute);

 private:
  struct Options {
    Slice<Attribute> attributes;
    uint64_t hash;
  };

  uint64_t OptionsHash(NodeId node);
  uint64_t NodeLabel(StepId step);

  ConstantReader constants_;
  std::vector<uint64_t> ops_, types_, labels_, samples_, futures_;
  std::vector<std::optional<Options>> latest_options_;  // By op.
  absl::flat_hash_map<ConstantId, uint64_t> fingerprints_;
};

}  // namespace oplens::matching
