#pragma once

#include "core/inference/type_algebra.h"

namespace oplens::inference {

// How much of what the file records is believed. Once a recorded type proves stale, those downstream are suspect too.
enum class Trust : uint8_t { kAll, kElements, kNothing };

// What is known of each value while the graphs are walked, and what the model will say of it afterwards.
class Facts {
 public:
  explicit Facts(ModelBuilder& builder);

  TypeAlgebra& types() { return types_; }

  // May hold hidden names. Unknown for kNoValue.
  TypeId type(ValueId value) const { return value == kNoValue ? kUnknownType : known_[Index(value)]; }
  Trust trust(ValueId value) const { return value == kNoValue ? Trust::kAll : trust_[Index(value)]; }

  // Whether elements are tracked for a tensor of this type. Those that shapes are made of are; weights are too large.
  bool IsSmall(TypeId type) const;
  bool HasElements(ValueId value) const;
  // Row-major, and empty if none are known. Reads a small constant from the file.
  Terms Elements(ValueId value);
  Terms Elements(ConstantId constant);

  // Weighs an inferred type against the recorded one. A value in a loop or function is learned once for each visit.
  void Learn(ValueId value, TypeId inferred, Trust trust, const Terms& elements = {});
  // Writes the types of values outside the main graph: what holds for all their visits.
  void PublishInnerTypes();

 private:
  // What holds for every visit so far.
  struct Visits {
    TypeId type;
    Trust trust;
  };

  bool FixesOpenSize(TypeId recorded, TypeId inferred) const;
  Trust Judge(ValueId value, TypeId inferred);
  TypeId Believed(ValueId value, Trust trust);
  void Publish(ValueId value, TypeId type, Trust trust);

  ModelBuilder& builder_;
  const Model& model_;
  TypeAlgebra types_;
  std::vector<TypeId> known_;
  std::vector<Trust> trust_;
  absl::flat_hash_map<ValueId, Terms> elements_;
  absl::flat_hash_map<ValueId, Visits> inner_;
  absl::flat_hash_set<Dim> open_sizes_;  // Those that the model's caller chooses.
  bool warned_ = false;
};

}  // namespace oplens::inference
