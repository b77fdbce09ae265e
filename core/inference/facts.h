#pragma once

#include "core/inference/findings.h"
#include "core/inference/open_sizes.h"
#include "core/inference/stale_shapes.h"
#include "core/inference/type_algebra.h"

namespace oplens::inference {

// How much of what the file records is believed. Once a recorded type proves stale, those downstream are suspect too.
enum class Trust : uint8_t { kAll, kElements, kNothing };

enum class Purpose : uint8_t {
  kFillIn,       // The types go into the model.
  kCheck,        // Shapes follow from the inputs' alone, and are compared with the stored ones.
  kCheckStart,   // The same, with the sizes that a runtime starts dynamic inputs with.
  kCheckStored,  // As kCheck, but a stored size is believed where the rules give none.
};

// What is known of each value while the graphs are walked, and what the model will say of it afterwards.
class Facts {
 public:
  // `builder` has the model's types under the same ids. To fill in, it is the model's own.
  Facts(const Model& model, ModelBuilder& builder, Purpose purpose);

  TypeAlgebra& types() { return types_; }
  Findings& findings() { return findings_; }
  OpenSizes& open_sizes() { return open_sizes_; }
  StaleShapes& stale_shapes() { return stale_shapes_; }

  // Whether a check has passed over a stored size that the rules could not confirm.
  bool doubted_a_record() const { return doubted_a_record_; }

  // May hold hidden names. Unknown for kNoValue.
  TypeId type(ValueId value) const { return value == kNoValue ? kUnknownType : known_[Index(value)]; }
  Trust trust(ValueId value) const { return value == kNoValue ? Trust::kAll : trust_[Index(value)]; }

  // Whether elements are tracked for a tensor of this type. Those that shapes are made of are; weights are too large.
  bool IsSmall(TypeId type) const;
  bool HasElements(ValueId value) const;
  // Row-major, and empty if none are known. Reads a small constant from the file.
  Terms Elements(ValueId value);
  Terms Elements(ConstantId constant);

  // The values whose elements were computed, or read.
  const absl::flat_hash_map<ValueId, Terms>& elements() const { return elements_; }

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
  TypeId Recorded(ValueId value);
  Trust Judge(ValueId value, TypeId recorded, TypeId inferred, Trust upstream);
  void NoteStale(const FaultKind& kind, ValueId value, TypeId recorded, TypeId inferred);
  bool IsGraphOutput(ValueId value);
  TypeId Believed(ValueId value, TypeId recorded, Trust trust);
  void Publish(ValueId value, TypeId type, Trust trust);

  ModelBuilder& builder_;
  const Model& model_;
  const Purpose purpose_;
  const bool doubts_scalars_;
  TypeAlgebra types_;
  Findings findings_;
  StaleShapes stale_shapes_{model_, types_, findings_};
  std::vector<TypeId> known_;
  std::vector<Trust> trust_;
  absl::flat_hash_map<ValueId, Terms> elements_;
  absl::flat_hash_map<ValueId, Visits> inner_;
  OpenSizes open_sizes_;
  std::vector<bool> is_output_;  // Made on first use.
  bool warned_ = false;
  bool doubted_a_record_ = false;
};

}  // namespace oplens::inference
