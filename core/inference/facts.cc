#include "core/inference/facts.h"

#include <cmath>
#include <functional>

#include "core/ir/tensor_data.h"

namespace oplens::inference {
namespace {

constexpr uint64_t kMostIntegers = 128;
constexpr uint64_t kMostReals = 8;  // A scale for each axis.

// What a tensor of this type holds once `term` is stored in it.
Term Stored(Term term, ElementType element) {
  if (element == ElementType::kInt64) return ToInteger(term);
  if (element == ElementType::kInt32) {
    term = ToInteger(term);
    return term.is_integer() && !std::in_range<int32_t>(term.integer()) ? Term() : term;
  }
  if (!term.is_number() || element == ElementType::kFloat16) return {};  // Halves are read, but not rounded to.
  if (element == ElementType::kBool) return term.real() != 0;
  if (element == ElementType::kFloat64) return Term::Real(term.real());
  return std::abs(term.real()) <= std::numeric_limits<float>::max() ? Term::Real(static_cast<float>(term.real()))
                                                                    : Term();
}

}  // namespace

Facts::Facts(const Model& model, ModelBuilder& builder, Purpose purpose)
    : builder_(builder),
      model_(model),
      purpose_(purpose),
      doubts_scalars_(model.dialect().Setting("scalars_may_be_unranked") != nullptr),
      types_(builder),
      trust_(model_.value_count()) {
  known_.reserve(model_.value_count());
  for (const ValueId value : model_.values()) known_.push_back(Recorded(value));
  if (purpose == Purpose::kFillIn) stale_shapes_.SetRecords(known_);
  for (const ValueId input : model_[model_[kMainGraph].inputs]) {
    Learn(input, kUnknownType, Trust::kAll);
    for (const Dim dim : types_.Dims(type(input))) {
      if (dim.is_named()) open_sizes_.Add(dim);
    }
  }
}

bool Facts::IsSmall(TypeId type) const {
  using enum ElementType;
  const ElementType element = types_.Element(type);
  const bool is_integer = element == kInt64 || element == kInt32 || element == kBool;
  const bool is_real =
      (element == kFloat16 || element == kFloat32 || element == kFloat64) && types_[type].dims.count <= 1;
  if ((!is_integer && !is_real) || types_[type].dims.count > kHighestRank) return false;
  return ElementCount(types_.holder(), type).value_or(UINT64_MAX) <= (is_integer ? kMostIntegers : kMostReals);
}

bool Facts::HasElements(ValueId value) const {
  return value != kNoValue &&
         (model_[value].constant == kNoConstant ? elements_.contains(value) : IsSmall(type(value)));
}

Terms Facts::Elements(ValueId value) {
  if (!HasElements(value)) return {};
  const auto [entry, is_new] = elements_.try_emplace(value);
  if (is_new) {
    entry->second = Elements(model_[value].constant);
    builder_.Spend(entry->second.size() * sizeof(Term));
  }
  return entry->second;
}

Terms Facts::Elements(ConstantId constant) {
  Terms terms;
  if (!IsSmall(model_[constant].type)) return terms;
  if (const auto integers = ReadIntegers(model_, constant)) {
    terms.assign(integers->begin(), integers->end());
  } else if (const auto reals = ReadNumbers(model_, constant)) {
    for (const double real : *reals) terms.push_back(Term::Real(real));
  }
  return terms;
}

// As when a model's input was made dynamic, and the batch size that it was exported with stayed everywhere else.
bool Facts::FixesOpenSize(TypeId recorded, TypeId inferred) const {
  const std::span<const Dim> stated = types_.Dims(recorded);
  const std::span<const Dim> derived = types_.Dims(inferred);
  const auto fixes = [&](Dim a, Dim b) { return a.is_number() && b.is_named() && open_sizes_.contains(b); };
  return stated.size() == derived.size() && !std::ranges::equal(stated, derived, std::not_fn(fixes));
}

TypeId Facts::Recorded(ValueId value) {
  const Value& record = model_[value];
  if (purpose_ == Purpose::kFillIn) return record.type;
  const TypeId stored = record.initial_type == kUnknownType ? record.type : record.initial_type;
  if (record.constant != kNoConstant) return stored;
  if (doubts_scalars_ && types_[record.type].dims.count == 0) {
    // Whatever the converter meant, a runtime starts such an input as a scalar.
    const bool is_fed = record.graph == kMainGraph && record.producer == kNoNode;
    return is_fed && purpose_ == Purpose::kCheckStart ? stored : types_.WithoutShape(stored);
  }
  return stored == record.type || purpose_ == Purpose::kCheckStart ? stored : types_.WithOpenSizes(stored, record.type);
}

// One stale record makes those downstream stale too, so of the inner values only the first is a fault.
Trust Facts::Judge(ValueId value, TypeId recorded, TypeId inferred, Trust upstream) {
  if (recorded == kUnknownType || recorded == inferred) return Trust::kAll;
  if (types_.ElementsClash(recorded, inferred)) {
    if (IsGraphOutput(value)) {
      NoteStale(faults::kRecordedOutputType, value, recorded, inferred);
    } else if (upstream < Trust::kNothing) {
      NoteStale(faults::kRecordedType, value, recorded, inferred);
    }
    return Trust::kNothing;
  }
  if (types_.ShapesClash(recorded, inferred)) {
    if (findings_.reach() == Reach::kNeverRuns) return Trust::kElements;
    if (purpose_ == Purpose::kFillIn) stale_shapes_.Add(value, inferred);
    if (IsGraphOutput(value)) {
      NoteStale(faults::kRecordedOutputShape, value, recorded, inferred);
    } else if (upstream == Trust::kAll) {
      NoteStale(faults::kRecordedShape, value, recorded, inferred);
    }
    return Trust::kElements;
  }
  if (purpose_ != Purpose::kFillIn || !FixesOpenSize(recorded, inferred)) return Trust::kAll;
  if (!std::exchange(warned_, true)) {
    builder_.metadata().warnings.push_back(
        absl::StrCat("some recorded types are stale and were set aside: ", Quoted(model_[model_[value].name]), " is ",
                     types_.Text(inferred), ", not ", types_.Text(recorded)));
  }
  return Trust::kElements;
}

void Facts::NoteStale(const FaultKind& kind, ValueId value, TypeId recorded, TypeId inferred) {
  const Value& record = model_[value];
  const bool is_result = record.producer != kNoNode;
  const std::string source =
      is_result ? absl::StrCat(model_[model_.op(record.producer).name], " gives ") : "its graph is given ";
  const std::string name = Quoted(model_[record.name]);
  findings_.Add(MakeFault(kind, is_result ? record.producer : model_[record.graph].parent, value, name,
                          " is recorded as ", types_.Text(recorded), ", but ", source, types_.Text(inferred)));
}

bool Facts::IsGraphOutput(ValueId value) {
  if (is_output_.empty()) {
    is_output_.resize(model_.value_count());
    for (const GraphId graph : model_.graphs()) {
      for (const ValueId output : model_[model_[graph].outputs]) {
        if (output != kNoValue) is_output_[Index(output)] = true;
      }
    }
  }
  return is_output_[Index(value)];
}

TypeId Facts::Believed(ValueId value, TypeId recorded, Trust trust) {
  // A runtime sizes each result anew, so a check must not lean on a stored size that the rules cannot confirm.
  const bool doubts = purpose_ == Purpose::kCheck || purpose_ == Purpose::kCheckStart;
  if (doubts && model_[value].producer != kNoNode) trust = std::max(trust, Trust::kElements);
  return trust == Trust::kAll ? recorded : trust == Trust::kElements ? types_.WithoutShape(recorded) : kUnknownType;
}

void Facts::Learn(ValueId value, TypeId inferred, Trust trust, const Terms& elements) {
  if (value == kNoValue || model_[value].constant != kNoConstant) return;
  const TypeId recorded = Recorded(value);
  trust = trust_[Index(value)] = std::max(trust, Judge(value, recorded, inferred, trust));
  const TypeId type = inferred == recorded ? inferred : types_.Both(inferred, Believed(value, recorded, trust));
  if (purpose_ == Purpose::kCheck && type != recorded) doubted_a_record_ |= types_.Both(type, recorded) != type;
  const bool is_fixed = types_[type].has_rank && std::ranges::all_of(types_.Dims(type), &Dim::is_number);
  known_[Index(value)] = is_fixed ? type : types_.WithHiddenNames(type);
  if (purpose_ == Purpose::kFillIn) Publish(value, is_fixed ? type : types_.WithoutHiddenNames(type), trust);

  if (!elements_.empty()) elements_.erase(value);  // Those of an earlier visit, or an earlier writer.
  if (std::ranges::none_of(elements, &Term::is_known) || !IsSmall(type)) return;
  builder_.Spend(elements.size() * sizeof(Term));
  Terms& stored = elements_[value] = elements;
  for (Term& term : stored) term = Stored(term, types_.Element(type));
}

void Facts::Publish(ValueId value, TypeId type, Trust trust) {
  const bool is_handle = types_.Kind(type) == TypeKind::kTensor && types_.Member(type) != kUnknownType;
  if (is_handle) type = types_.WithMember(type, kUnknownType);
  if (model_[value].graph == kMainGraph) {
    builder_[value].type = type;
  } else if (const auto [entry, is_new] = inner_.try_emplace(value, Visits{type, trust}); !is_new) {
    entry->second = {types_.Either(entry->second.type, type), std::max(entry->second.trust, trust)};
  }
}

void Facts::PublishInnerTypes() {
  // The file may have a name for a size that differs from one visit to the next.
  for (const auto& [value, visits] : inner_) {
    builder_[value].type = types_.Both(visits.type, Believed(value, Recorded(value), visits.trust));
  }
}

}  // namespace oplens::inference
