#include "core/inference/facts.h"

#include <cmath>
#include <functional>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"

namespace oplens::inference {
namespace {

constexpr size_t kLongestQuote = 200;
constexpr uint64_t kMostIntegers = 128;
constexpr uint64_t kMostReals = 8;  // A scale for each axis.

// What a tensor of this type holds once `term` is stored in it.
Term Stored(Term term, ElementType element) {
  if (element == ElementType::kInt64) return ToInteger(term);
  if (element == ElementType::kInt32) {
    term = ToInteger(term);
    return term.is_integer() && !std::in_range<int32_t>(term.integer()) ? Term() : term;
  }
  if (!term.is_number()) return {};
  if (element == ElementType::kBool) return term.real() != 0;
  if (element == ElementType::kFloat64) return Term::Real(term.real());
  return std::abs(term.real()) <= std::numeric_limits<float>::max() ? Term::Real(static_cast<float>(term.real()))
                                                                    : Term();
}

}  // namespace

Facts::Facts(ModelBuilder& builder)
    : builder_(builder), model_(builder.model()), types_(builder), trust_(model_.value_count()) {
  known_.reserve(model_.value_count());
  for (const ValueId value : model_.values()) known_.push_back(model_[value].type);
  for (const ValueId input : model_[model_[kMainGraph].inputs]) {
    Learn(input, kUnknownType, Trust::kAll);
    for (const Dim dim : model_[model_[type(input)].dims]) {
      if (dim.is_named()) open_sizes_.insert(dim);
    }
  }
}

bool Facts::IsSmall(TypeId type) const {
  using enum ElementType;
  const ElementType element = types_.Element(type);
  const bool is_integer = element == kInt64 || element == kInt32 || element == kBool;
  const bool is_real = (element == kFloat32 || element == kFloat64) && model_[type].dims.count <= 1;
  if ((!is_integer && !is_real) || model_[type].dims.count > kHighestRank) return false;
  return ElementCount(model_, type).value_or(UINT64_MAX) <= (is_integer ? kMostIntegers : kMostReals);
}

bool Facts::HasElements(ValueId value) const {
  return value != kNoValue &&
         (model_[value].constant == kNoConstant ? elements_.contains(value) : IsSmall(model_[value].type));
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
  const std::span<const Dim> stated = model_[model_[recorded].dims];
  const std::span<const Dim> derived = model_[model_[inferred].dims];
  const auto fixes = [&](Dim a, Dim b) { return a.is_number() && b.is_named() && open_sizes_.contains(b); };
  return stated.size() == derived.size() && !std::ranges::equal(stated, derived, std::not_fn(fixes));
}

Trust Facts::Judge(ValueId value, TypeId inferred) {
  const TypeId recorded = model_[value].type;
  if (recorded == kUnknownType) return Trust::kAll;
  Trust deserved = Trust::kAll;
  if (types_.ShapesClash(recorded, inferred) || FixesOpenSize(recorded, inferred)) deserved = Trust::kElements;
  if (types_.ElementsClash(recorded, inferred)) deserved = Trust::kNothing;
  if (deserved != Trust::kAll && !std::exchange(warned_, true)) {
    builder_.metadata().warnings.push_back(absl::StrCat(
        "some recorded types are stale and were set aside: \"", model_[model_[value].name].substr(0, kLongestQuote),
        "\" is ", TypeText(model_, inferred), ", not ", TypeText(model_, recorded)));
  }
  return deserved;
}

TypeId Facts::Believed(ValueId value, Trust trust) {
  const TypeId recorded = model_[value].type;
  return trust == Trust::kAll ? recorded : trust == Trust::kElements ? types_.WithoutShape(recorded) : kUnknownType;
}

void Facts::Learn(ValueId value, TypeId inferred, Trust trust, const Terms& elements) {
  if (value == kNoValue || model_[value].constant != kNoConstant) return;
  trust = trust_[Index(value)] = std::max(trust, Judge(value, inferred));
  const TypeId type = types_.Both(inferred, Believed(value, trust));
  const bool is_fixed = model_[type].has_rank && std::ranges::all_of(model_[model_[type].dims], &Dim::is_number);
  known_[Index(value)] = is_fixed ? type : types_.WithHiddenNames(type);
  Publish(value, is_fixed ? type : types_.WithoutHiddenNames(type), trust);

  elements_.erase(value);  // Those of an earlier visit, or an earlier writer.
  if (std::ranges::none_of(elements, &Term::is_known) || !IsSmall(type)) return;
  builder_.Spend(elements.size() * sizeof(Term));
  Terms& stored = elements_[value] = elements;
  for (Term& term : stored) term = Stored(term, types_.Element(type));
}

void Facts::Publish(ValueId value, TypeId type, Trust trust) {
  if (model_[value].graph == kMainGraph) {
    builder_[value].type = type;
  } else if (const auto [entry, is_new] = inner_.try_emplace(value, Visits{type, trust}); !is_new) {
    entry->second = {types_.Either(entry->second.type, type), std::max(entry->second.trust, trust)};
  }
}

void Facts::PublishInnerTypes() {
  // The file may have a name for a size that differs from one visit to the next.
  for (const auto& [value, visits] : inner_) {
    builder_[value].type = types_.Both(visits.type, Believed(value, visits.trust));
  }
}

}  // namespace oplens::inference
