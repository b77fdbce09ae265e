#include "tests/support/sketch.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "core/ir/tensor_data.h"

namespace oplens::test {
namespace {

Attribute ToAttribute(ModelBuilder& builder, const OpSchema* schema, const std::string& name,
                      const nlohmann::json& value) {
  const AttributeSchema* declared = schema ? schema->FindAttribute(name) : nullptr;
  AttributeKind kind = declared ? declared->kind : AttributeKind::kInt;
  std::vector<Word> words;
  for (const nlohmann::json& item : value) {
    if (item.is_string() && kind == AttributeKind::kType) {
      words.push_back(ToWord(builder.ParseType(item.get<std::string>()).value()));
    } else if (item.is_string()) {
      kind = AttributeKind::kString;
      words.push_back(ToWord(builder.Intern(item.get<std::string>())));
    } else if (item.is_boolean()) {
      kind = AttributeKind::kBool;
      words.push_back(item.get<bool>());
    } else if (item.is_number_float() || kind == AttributeKind::kFloat) {
      kind = AttributeKind::kFloat;
      words.push_back(ToWord(item.get<float>()));
    } else {
      words.push_back(item.get<int64_t>());
    }
  }
  const StringId id = builder.Intern(name);
  return value.is_array() ? builder.ListAttribute(id, kind, words) : Attribute{id, kind, false, words.at(0)};
}

uint64_t Bits(ElementType element, double number) {
  if (element == ElementType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return element == ElementType::kFloat64 ? ToWord(number) : static_cast<int64_t>(number);
}

}  // namespace

Sketch::Sketch(string_view dialect, int opset) : builder_(Dialect::Get(dialect)), opset_(opset) {
  builder_.AddGraph({.name = builder_.AddString("main")});
}

ValueId Sketch::Value(string_view value) {
  if (value.empty()) return kNoValue;
  const std::pair<string_view, string_view> parts = absl::StrSplit(value, absl::MaxSplits(':', 1));
  const auto [entry, is_new] = values_.try_emplace(parts.first);
  if (is_new) {
    const TypeId type = builder_.ParseType(parts.second).value();
    entry->second = builder_.AddValue({.name = builder_.AddString(parts.first), .type = type, .initial_type = type});
  }
  return entry->second;
}

ValueId Sketch::Input(string_view value) { return inputs_.emplace_back(Value(value)); }

ValueId Sketch::Constant(string_view value, const std::vector<double>& elements) {
  const ValueId id = Value(value);
  const TypeId type = builder_[id].type;
  const ElementType element = builder_.model()[type].element;
  const size_t width = std::max(Info(element).bits / 8, 1);
  std::string bytes(DenseBytes(builder_.model(), type).value_or(0), '\0');
  for (size_t i = 0; !elements.empty() && i < bytes.size() / width; ++i) {
    const uint64_t bits = Bits(element, elements[std::min(i, elements.size() - 1)]);
    std::memcpy(&bytes[i * width], &bits, std::min(width, sizeof bits));
  }
  const ConstantId constant = builder_.AddConstant({.bytes = builder_.AddBytes(bytes), .type = type, .file = kInModel});
  builder_[id].constant = constant;
  return id;
}

void Sketch::Quantize(string_view value, const std::vector<float>& scales, const std::vector<int64_t>& zero_points,
                      int axis) {
  std::vector<int64_t> points = zero_points;
  if (points.size() == 1) points.resize(scales.size(), points[0]);
  const QuantizationId quantization = builder_.AddQuantization(
      {.axis = axis, .scales = builder_.AddFloats(scales), .zero_points = builder_.AddIntegers(points)});
  builder_[Value(value)].quantization = quantization;
}

Slice<ValueId> Sketch::Values(const std::vector<std::string>& values) {
  std::vector<ValueId> ids;
  ids.reserve(values.size());
  for (const std::string& value : values) ids.push_back(Value(value));
  return builder_.AddOperands(ids);
}

NodeId Sketch::Node(string_view op, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
                    string_view attributes, int version) {
  std::pair<string_view, string_view> name("", op);
  if (absl::StrContains(op, "::")) name = absl::StrSplit(op, "::");
  const OpSchema* schema = builder_.model().dialect().FindOp(name.first, name.second, opset_);
  if (version == 0) version = opset_ == Dialect::kNewest ? 1 : opset_;
  const auto [entry, is_new] = ops_.try_emplace({std::string(op), version});
  if (is_new) {
    entry->second = builder_.AddOp({.domain = builder_.Intern(name.first),
                                    .name = builder_.Intern(name.second),
                                    .version = version,
                                    .schema = schema});
  }
  std::vector<Attribute> parsed;
  const nlohmann::json object = nlohmann::json::parse(attributes);
  for (const auto& [key, value] : object.items()) parsed.push_back(ToAttribute(builder_, schema, key, value));
  oplens::Node node{.op = entry->second,
                    .inputs = Values(inputs),
                    .outputs = Values(outputs),
                    .attributes = builder_.AddAttributes(parsed)};
  if (!outputs.empty() && !outputs[0].empty()) node.name = builder_[Value(outputs[0])].name;
  return builder_.AddNode(node);
}

std::shared_ptr<const Model> Sketch::Finish(const std::vector<std::string>& outputs) {
  builder_[kMainGraph].inputs = builder_.AddOperands(inputs_);
  builder_[kMainGraph].outputs = Values(outputs);
  return std::move(builder_).Finish().value();
}

}  // namespace oplens::test
