#include "core/support/rewrite/operand_scales.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/catalog/roles.h"
#include "core/ir/model_builder.h"
#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

constexpr uint64_t kMostScales = 1 << 20;  // One for each row of the largest embedding tables.

// What the catalog says of one quantized operand. Only operands with a fixed position are quantized.
struct Role {
  struct Place {
    Side side = Side::kInputs;
    size_t position = 0;
  };

  Place value;
  Place scale;
  Place zero_point;
  std::optional<int32_t> axis;
};

std::vector<Role> RolesOf(const OpSchema* schema) {
  std::vector<Role> roles;
  const nlohmann::json* scales = FindRole(schema, "scales");
  if (!scales) return roles;
  const auto place = [&](const std::string& name) {
    const auto position = [&](const std::vector<OperandSchema>& operands) -> size_t {
      return std::ranges::find(operands, name, &OperandSchema::name) - operands.begin();
    };
    const bool is_input = position(schema->inputs) < schema->inputs.size();
    return is_input ? Role::Place{Side::kInputs, position(schema->inputs)}
                    : Role::Place{Side::kOutputs, position(schema->outputs)};
  };
  for (const auto& [name, role] : scales->items()) {
    roles.push_back({place(name), place(role.at("scale")), place(role.at("zero_point"))});
    if (role.contains("axis")) roles.back().axis = role.at("axis").get<int32_t>();
  }
  return roles;
}

class Attacher {
 public:
  explicit Attacher(ModelBuilder& builder) : builder_(builder), model_(builder.model()) {}

  void Attach(NodeId node, const Role& role) {
    const ValueId value = At(node, role.value), scale = At(node, role.scale);
    if (value == kNoValue || scale == kNoValue) return;
    const Source source{scale, At(node, role.zero_point), AxisOf(node, role, value),
                        Integer(node, "block_size").value_or(0)};
    // Exporters give a QuantizeLinear and its DequantizeLinear the same operands, so most are read once.
    const auto [known, is_new] = by_source_.try_emplace(source);
    if (is_new) known->second = builder_.AddQuantization(Read(source));
    const QuantizationId earlier = model_[value].quantization;
    const bool agrees =
        earlier == kNoQuantization || earlier == known->second || AreEqual(model_[earlier], model_[known->second]);
    builder_[value].quantization =
        agrees ? known->second : builder_.AddQuantization(Unknown(scale, "scales that differ between nodes"));
  }

 private:
  using Source = std::tuple<ValueId, ValueId, std::optional<int32_t>, int32_t>;  // Scale, zero point, axis, block size.

  ValueId At(NodeId node, Role::Place place) const {
    const std::span<const ValueId> all = place.side == Side::kInputs ? model_.inputs(node) : model_.outputs(node);
    return place.position < all.size() ? all[place.position] : kNoValue;
  }

  std::optional<int32_t> Integer(NodeId node, string_view name) const {
    const Attribute* attribute = model_.FindAttribute(node, name);
    const bool fits = attribute && !attribute->is_list && attribute->kind == AttributeKind::kInt &&
                      std::in_range<int32_t>(attribute->word);
    return fits ? std::optional<int32_t>(attribute->word) : std::nullopt;
  }

  // Counted from the front, if the rank tells how.
  std::optional<int32_t> AxisOf(NodeId node, const Role& role, ValueId value) const {
    const std::optional<int32_t> axis = role.axis ? role.axis : Integer(node, "axis");
    if (!axis || *axis >= 0) return axis;
    const int64_t from_front = int64_t{*axis} + model_.type(value).dims.count;
    return from_front >= 0 ? std::optional<int32_t>(from_front) : std::nullopt;
  }

  Quantization Unknown(ValueId scale, string_view description) {
    return {.kind = QuantizationKind::kOther, .scale_tensor = scale, .description = builder_.Intern(description)};
  }

  Quantization Read(const Source& source) {
    const auto& [scale, zero_point, axis, block_size] = source;
    if (block_size > 0 && axis) {
      return {QuantizationKind::kBlockwise, *axis, block_size, {}, {}, scale, zero_point};
    }
    if (model_[scale].constant == kNoConstant ||
        (zero_point != kNoValue && model_[zero_point].constant == kNoConstant)) {
      return Unknown(scale, "scales computed at run time");
    }
    const auto scales =
        model_.type(scale).dims.count > 1 ? std::nullopt : ReadNumbers(model_, model_[scale].constant, kMostScales);
    if (!scales || scales->empty() || (scales->size() > 1 && !axis)) return Unknown(scale, "scales that were not read");
    const auto points = zero_point == kNoValue ? std::vector<double>(scales->size())
                                               : ReadNumbers(model_, model_[zero_point].constant, kMostScales);
    const auto is_whole = [](double point) { return std::abs(point) <= UINT32_MAX && point == std::trunc(point); };
    if (!points || !std::ranges::all_of(*points, is_whole)) return Unknown(scale, "scales that were not read");
    return {.axis = scales->size() > 1 ? *axis : 0,
            .scales = builder_.AddFloats(std::vector<float>(scales->begin(), scales->end())),
            .zero_points = builder_.AddIntegers(std::vector<int64_t>(points->begin(), points->end()))};
  }

  bool AreEqual(const Quantization& a, const Quantization& b) const {
    builder_.Spend(a.scales.count);
    return std::tie(a.kind, a.axis, a.block_size, a.scale_tensor, a.zero_point_tensor) ==
               std::tie(b.kind, b.axis, b.block_size, b.scale_tensor, b.zero_point_tensor) &&
           std::ranges::equal(model_[a.scales], model_[b.scales]) &&
           std::ranges::equal(model_[a.zero_points], model_[b.zero_points]);
  }

  ModelBuilder& builder_;
  const Model& model_;
  absl::flat_hash_map<Source, QuantizationId> by_source_;
};

}  // namespace

std::shared_ptr<const Model> WithOperandScales(const Model& model, const Interrupt& interrupt) {
  std::vector<std::vector<Role>> roles;
  for (const OpId op : model.ops()) roles.push_back(RolesOf(model[op].schema));
  if (std::ranges::all_of(roles, [](const std::vector<Role>& of) { return of.empty(); })) return nullptr;
  ModelBuilder builder(model, interrupt);
  Attacher attacher(builder);
  for (const NodeId node : model.nodes()) {
    for (const Role& role : roles[Index(model[node].op)]) attacher.Attach(node, role);
  }
  return OrThrow(std::move(builder).Finish());
}

}  // namespace oplens
