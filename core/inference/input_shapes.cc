#include "core/inference/input_shapes.h"

#include <absl/strings/str_join.h>

#include "core/inference/type_algebra.h"
#include "core/ir/ir_text.h"

namespace oplens::inference {
namespace {

using Sizes = absl::flat_hash_map<StringId, int64_t>;

// An input goes by its own name, and by the one that a signature gives it.
absl::StatusOr<ValueId> FindInput(const Model& model, string_view name) {
  std::vector<string_view> names;
  std::vector<ValueId> values;
  const auto add = [&](string_view candidate, ValueId value) {
    if (Index(value) >= model.value_count()) return;  // Nothing is checked yet.
    names.push_back(candidate);
    values.push_back(value);
  };
  for (const ValueId input : model[model[kMainGraph].inputs]) {
    if (Index(input) < model.value_count()) add(model[model[input].name], input);
  }
  for (const Signature& signature : model.metadata().signatures) {
    for (const Signature::Port& port : signature.inputs) {
      if (Index(port.value) >= model.value_count()) continue;
      add(port.name, port.value);
      if (model[port.value].graph != kMainGraph) add(model[model[port.value].name], port.value);
    }
  }
  if (const auto found = std::ranges::find(names, name); found != names.end()) return values[found - names.begin()];

  constexpr size_t kMostListed = 8;
  std::string hint = DidYouMean(name, names);
  if (hint.empty() && !names.empty() && names.size() <= kMostListed) hint = "; it has " + absl::StrJoin(names, ", ");
  return absl::InvalidArgumentError(absl::StrCat("the model has no input \"", name, "\"", hint));
}

absl::Status Fix(ModelBuilder& builder, string_view name, std::span<const int64_t> shape, Sizes& sizes) {
  const Model& model = builder.model();
  OPLENS_TRY(input, FindInput(model, name));
  const Type type = model.type(input);
  const auto refuse = [&](const auto&... why) {
    const std::string old = TypeText(model, model[input].type);
    return absl::InvalidArgumentError(absl::StrCat("input \"", name, "\"", old.empty() ? "" : " is ", old,
                                                   old.empty() ? "" : ", and", " cannot have the shape [",
                                                   absl::StrJoin(shape, ","), "]: ", why...));
  };
  if (type.kind != TypeKind::kTensor && type.kind != TypeKind::kSparseTensor) return refuse("it is not a tensor");
  if (type.has_rank && type.dims.count != shape.size()) return refuse("it has ", type.dims.count, " dimensions");
  std::vector<Dim> dims;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) return refuse("a size cannot be negative");
    dims.push_back(Dim::Number(shape[axis]));
    const Dim old = type.has_rank ? model[type.dims][axis] : Dim();
    if (old.is_number() && old != dims.back()) return refuse("dimension ", axis, " is fixed at ", old.number());
    if (!old.is_named()) continue;
    const int64_t bound = sizes.try_emplace(old.name(), shape[axis]).first->second;
    if (bound != shape[axis]) return refuse("\"", model[old.name()], "\" is already set to ", bound);
  }
  const TypeId fixed = builder.InternType({.kind = type.kind, .element = type.element, .has_rank = true}, dims);
  builder[input].type = fixed;
  for (Signature& signature : builder.metadata().signatures) {
    for (Signature::Port& port : signature.inputs) {
      if (port.value == input) port.type = fixed;
    }
  }
  return absl::OkStatus();
}

void Substitute(ModelBuilder& builder, const Sizes& sizes) {
  const auto replace = [&](Dim dim) {
    const auto size = dim.is_named() ? sizes.find(dim.name()) : sizes.end();
    return size == sizes.end() ? dim : Dim::Number(size->second);
  };
  std::vector<TypeId> replaced;
  for (const TypeId type : IdRange<TypeId>(0, builder.model().type_count())) {
    replaced.push_back(MapDims(builder, type, replace));
  }
  for (const ValueId value : builder.model().values()) builder[value].type = replaced[Index(builder[value].type)];
}

}  // namespace

absl::Status FixInputShapes(ModelBuilder& builder, const InputShapes& input_shapes) {
  Sizes sizes;
  for (const auto& [name, shape] : input_shapes) OPLENS_RETURN_IF_ERROR(Fix(builder, name, shape, sizes));
  if (!sizes.empty()) Substitute(builder, sizes);
  return absl::OkStatus();
}

}  // namespace oplens::inference
