#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "core/inference/element_codes.h"
#include "core/readers/onnx/common.h"
#include "core/readers/remainder/onnx_rules.h"
#include "core/readers/remainder/onnx_types.h"

namespace oplens::remainder {
namespace {

using namespace onnx;

// The field that holds an attribute's value, by the code of its type.
constexpr uint32_t kValueFields[] = {0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 22, 23, 14, 15};

bool HoldsElements(uint32_t field) {
  return field >= tensor_field::kFloatData && field <= tensor_field::kUint64Data && field != tensor_field::kName;
}

const ProtoSchema& OnnxSchema() {
  static const ProtoSchema schema({std::begin(kOnnxRules), std::end(kOnnxRules)});
  return schema;
}

// Finds values by name. Files mostly mention them in the order in which the reader numbered them.
class ValueFinder {
 public:
  explicit ValueFinder(const Model& model) : model_(model) {}

  ValueId Find(GraphId graph, string_view name) {
    if (next_ < model_.value_count() && Key(ValueId{next_}) == std::pair(graph, name)) return ValueId{next_++};
    if (by_name_.empty()) {
      by_name_.reserve(model_.value_count());
      for (const ValueId value : model_.values()) by_name_.try_emplace(Key(value), value);
    }
    const auto found = by_name_.find(std::pair(graph, name));
    if (found == by_name_.end()) return kNoValue;
    next_ = Index(found->second) + 1;
    return found->second;
  }
  void Expect(uint32_t next) { next_ = next; }

 private:
  std::pair<GraphId, string_view> Key(ValueId value) const { return {model_[value].graph, model_[model_[value].name]}; }

  const Model& model_;
  uint32_t next_ = 0;
  absl::flat_hash_map<std::pair<GraphId, string_view>, ValueId> by_name_;
};

class OnnxWalker final : public ProtoWalker {
 public:
  using ProtoWalker::ProtoWalker;

  void WalkModel() {
    Walk(ProtoReader(image_), OnnxSchema()["Model"], {});
    // Later, as the reader does, so that no view into the image is held while a graph is walked.
    for (size_t i = 0; i < waiting_.size(); ++i) WalkGraph(Waiting(waiting_[i]));
  }

 private:
  struct Waiting {
    ProtoReader message;
    const Message* schema;
    GraphId graph;
  };

  bool IsIgnoredKey(string_view key) const override {
    const auto is_prefix = [&](string_view prefix) { return absl::StartsWith(key, prefix); };
    return key == kOnnxOriginKey || std::ranges::any_of(kOnnxOriginPrefixes, is_prefix);
  }

  // The fields of graphs and functions are in WalkGraph.
  void WalkSpecial(const ProtoReader& part, const Field& field, const Site& site, int64_t index) override {
    if (field.message == &attribute_) return WalkAttribute(part, site);
    if (field.rule->message == "SparseTensor") {  // The IR keeps only the dense shape.
      for (ProtoReader size = part.Message(); size.Next();) {
        if (size.field() == tensor_field::kDims)
          WalkAs(Use::kCompared, size, tensor_[size.field()], site.In(field.rule->name));
      }
    }
    if (field.message == &tensor_) return WalkTensor(part.Message(), site);
    if (field.message == &graph_ && site.owner == Place()) return waiting_.push_back({part.Message(), &graph_, {}});
    if (field.message == &graph_) return QueueBody(part, site, std::max<int64_t>(index, 0));
    if (field.message == &function_) return QueueFunction(part.Message());
    bool is_decoded = false;
    if (field.rule->type == "DataType") is_decoded = elements_[part.Int()] != ElementType::kUnknown;
    if (field.rule->name == "overload") is_decoded = model_.op(node_).body != kNoGraph;
    if (field.rule->name == "data_location") is_decoded = part.Int() == 1;
    if (field.is_map) is_decoded = std::ranges::count(kOnnxStorageKeys, Entry(part.Message()).key) > 0;
    if (!is_decoded) WalkAs(Use::kCompared, part, field, site);
  }

  void QueueFunction(const ProtoReader& message) {
    const string_view overload = TextIn(message, function_field::kOverload);
    const std::string name =
        absl::StrCat(TextIn(message, function_field::kName), overload.empty() ? "" : ":", overload);
    // The graphs in between are defaults of the previous function's attributes.
    do {
      if (++function_index_ >= model_.graph_count()) Collector::ThrowOutOfStep();
    } while (model_[model_[GraphId{function_index_}].name] != name);
    waiting_.push_back({message, &function_, GraphId{function_index_}});
  }

  // `site` is the attribute's.
  void QueueBody(const ProtoReader& part, const Site& site, size_t index) {
    const Attribute* attribute = model_.FindAttribute(node_, site.key);
    if (!attribute || attribute->kind != AttributeKind::kGraph || index >= model_.items(*attribute).size()) {
      Collector::ThrowOutOfStep();
    }
    waiting_.push_back({part.Message(), &graph_, GraphId(model_.items(*attribute)[index])});
  }

  void WalkGraph(const Waiting& graph) {
    const Site site{graph.graph};
    uint32_t nodes = 0, inputs = 0, outputs = 0;
    for (ProtoReader part = graph.message; part.Next(); image_.Recycle()) {
      collector_.Poll();
      const Field& field = (*graph.schema)[part.field()];
      if (field.use != Use::kSpecial) {
        WalkField(part, field, site);
      } else if (field.message == &node_schema_) {
        WalkNode(part.Message(), collector_.NodeAt(graph.graph, nodes++));
      } else if (graph.schema == &function_ && field.message != &value_info_) {
        WalkDeclaration(part, site);
      } else if (field.message != &value_info_) {
        WalkInitializer(part, field, graph.graph);
      } else if (graph.schema == &function_ || part.field() == graph_field::kValueInfo) {
        WalkValueInfo(part.Message(), graph.graph);
      } else if (part.field() == graph_field::kInput) {
        WalkInput(part.Message(), graph.graph, inputs);
      } else {
        WalkPort(part.Message(), site.In("output", outputs), PortAt(model_[graph.graph].outputs, outputs));
        ++outputs;
      }
    }
  }

  void WalkNode(const ProtoReader& message, NodeId node) {
    node_ = node;
    Walk(message, node_schema_, {collector_.OwnerOf(node)});
    const std::span<const ValueId> outputs = model_.outputs(node);
    if (!outputs.empty() && outputs.back() != kNoValue) values_.Expect(Index(outputs.back()) + 1);
    if (model_.op(node).domain == kEmptyString || model_[model_.op(node).name] != "EPContext") return;
    if (const Attribute* embeds = model_.FindAttribute(node, "embed_mode"); embeds && embeds->word == 0) {
      collector_.result.unread = "an EPContext node keeps its compiled graph in a file that is not read";
    }
  }

  // A function's opsets and attributes, in any order.
  void WalkDeclaration(const ProtoReader& part, const Site& graph) {
    Site site = graph.In(function_[part.field()].rule->name);
    if (part.field() == function_field::kAttribute) {
      site.key = part.String();
      return collector_.Add(site, Sort::kOption, "declared");
    }
    if (part.field() == function_field::kAttributeWithDefault) {
      site.key = TextIn(part.Message(), attribute_field::kName);
      return collector_.Add(site, Sort::kOption, image_, part.Range());
    }
    site.key = NormalDomain(TextIn(part.Message(), opset_field::kDomain));
    const std::optional<ProtoReader> version = Find(part.Message(), opset_field::kVersion);
    collector_.Add(site, Sort::kFormat, absl::StrCat(version ? version->Int() : 0));
    Walk(part.Message(), OnnxSchema()["Opset"], site);
  }

  void WalkAttribute(const ProtoReader& whole, const Site& node) {
    Site site = node.In("attribute");
    uint64_t code = 0;
    uint32_t value_field = 0;  // The first version of the format states no type.
    bool is_reference = false;
    for (ProtoReader part = whole.Message(); part.Next();) {
      if (part.field() == attribute_field::kName) site.key = part.String();
      if (part.field() == attribute_field::kType) code = part.Int();
      if (part.field() == attribute_field::kReference) is_reference = part.Range().size > 0;
      if (value_field == 0 && IsValueField(part.field())) value_field = part.field();
    }
    const bool has_value = value_field != 0;
    if (code != 0) value_field = code < std::size(kValueFields) ? kValueFields[code] : 0;
    if (is_reference) {
      collector_.Add(site.In("type"), Sort::kOption, absl::StrCat(code));
      value_field = 0;
    } else if (value_field == 0 || (!has_value && attribute_[value_field].message)) {
      return collector_.Add(site, Sort::kOption, image_, whole.Range());  // The reader has dropped it.
    }
    if (code == 0) collector_.Add(site.In("type"), Sort::kOption, "unstated");
    if (node.owner.kind == Place::Kind::kValue) WalkConstantsAttribute(whole.Message(), value_field, site);
    int64_t index = 0;
    for (ProtoReader part = whole.Message(); part.Next();) {
      const Field& field = attribute_[part.field()];
      if (part.field() == value_field) {
        WalkField(part, field, site, field.is_list ? index++ : -1);
      } else if (IsValueField(part.field())) {
        AddUnused(part, field, site);
      } else {
        WalkField(part, field, site);
      }
    }
  }

  // The attribute of a Constant node, which is compared as a constant and not as an option.
  void WalkConstantsAttribute(const ProtoReader& message, uint32_t value_field, const Site& site) {
    if (value_field == attribute_field::kStrings) AddStringLengths(message, value_field, site);
    const Attribute* held = model_.FindAttribute(node_, site.key);
    const OpSchema* schema = model_.op(node_).schema;
    const AttributeSchema* declared = schema ? schema->FindAttribute(site.key) : nullptr;
    if (!held || !declared || declared->kind != held->kind || declared->is_list != held->is_list) {
      collector_.Add(site, Sort::kOption, "not the op's");
    }
  }

  static bool IsValueField(uint32_t field) { return std::ranges::find(kValueFields, field) != std::end(kValueFields); }

  // A value that another field overrides.
  void AddUnused(const ProtoReader& part, const Field& field, const Site& site) {
    if (!part.is_bytes()) return WalkAs(Use::kCompared, part, field, site);
    if (part.Range().size > 0) collector_.Add(site.In(field.rule->name), Sort::kOther, image_, part.Range());
  }

  void WalkTensor(const ProtoReader& message, const Site& site) {
    uint32_t decoded = 0;  // As the reader chooses: external data, or else raw data, or else the last.
    bool is_external = false, has_strings = false;
    for (ProtoReader part = message; part.Next();) {
      if (part.field() == tensor_field::kDataLocation) is_external = part.Int() == 1;
      has_strings |= part.field() == tensor_field::kStringData;
      const bool holds_some = HoldsElements(part.field()) && (!part.is_bytes() || part.Range().size > 0);
      if (holds_some && decoded != tensor_field::kRawData) decoded = part.field();
    }
    if (has_strings) AddStringLengths(message, tensor_field::kStringData, site);
    for (ProtoReader part = message; part.Next();) {
      const bool is_unused = HoldsElements(part.field()) && (is_external || part.field() != decoded);
      is_unused ? AddUnused(part, tensor_[part.field()], site) : WalkField(part, tensor_[part.field()], site);
    }
  }

  void WalkInitializer(const ProtoReader& part, const Field& field, GraphId graph) {
    const bool is_sparse = field.message != &tensor_;
    const ProtoReader tensor =
        is_sparse ? Find(part.Message(), sparse_tensor_field::kValues).value_or(part).Message() : part.Message();
    const ValueId value = values_.Find(graph, TextIn(tensor, tensor_field::kName));
    const Site site{value == kNoValue ? Place(graph) : Place(value)};
    if (value == kNoValue || model_[value].constant == kNoConstant) {  // A parameter of the same name overrides it.
      return collector_.Add(site.In("initializer"), Sort::kOther, image_, part.Range());
    }
    is_sparse ? Walk(part.Message(), *field.message, site) : WalkTensor(tensor, site);
  }

  ValueId PortAt(Slice<ValueId> ports, uint32_t position) const {
    return position < ports.count ? model_[ports][position] : kNoValue;
  }

  void WalkInput(const ProtoReader& message, GraphId graph, uint32_t& position) {
    const string_view name = TextIn(message, value_info_field::kName);
    ValueId value = PortAt(model_[graph].inputs, position);
    if (value != kNoValue && model_[model_[value].name] == name) {
      ++position;
      return WalkPort(message, {value}, value);
    }
    // The main graph's inputs leave out those with an initializer, which a caller may yet override.
    value = values_.Find(graph, name);
    if (value == kNoValue) Collector::ThrowOutOfStep();
    collector_.Add(Site{value}.In("listed as an input"), Sort::kOther, "yes");
    WalkPort(message, {value}, value);
  }

  // Inference may have made more of a type than the file states.
  void WalkPort(const ProtoReader& message, const Site& site, ValueId value) {
    Walk(message, value_info_, site);
    const std::optional<ProtoReader> type = Find(message, value_info_field::kType);
    const TypeId held = value == kNoValue ? kUnknownType : model_[value].type;
    if (type ? types_.Agreement(type->Message(), held) == Likeness::kEqual : held == kUnknownType) return;
    AddStatedType(type, site);
  }

  // Tools add and strip these freely, so one counts only if it is not what the IR holds, nor less.
  void WalkValueInfo(const ProtoReader& message, GraphId graph) {
    const ValueId value = values_.Find(graph, TextIn(message, value_info_field::kName));
    const Site site{value == kNoValue ? Place(graph) : Place(value)};
    Walk(message, value_info_, site);
    const std::optional<ProtoReader> type = Find(message, value_info_field::kType);
    if (value != kNoValue && type && types_.Agreement(type->Message(), model_[value].type) == Likeness::kOther)
      AddStatedType(type, site);
  }

  void AddStatedType(const std::optional<ProtoReader>& type, const Site& site) {
    const Site stated = site.In("stated type");
    const std::string text = type ? types_.Text(type->Message()) : "unknown";
    text.empty() ? collector_.Add(stated, Sort::kType, image_, type->Range())
                 : collector_.Add(stated, Sort::kType, text);
  }

  const Message &graph_ = OnnxSchema()["Graph"], &function_ = OnnxSchema()["Function"],
                &node_schema_ = OnnxSchema()["Node"], &attribute_ = OnnxSchema()["Attribute"],
                &tensor_ = OnnxSchema()["Tensor"], &value_info_ = OnnxSchema()["ValueInfo"];
  const ElementCodes elements_{model_.dialect()};
  const StatedTypes types_{model_};
  ValueFinder values_{model_};
  std::vector<Waiting> waiting_;
  uint32_t function_index_ = 0;
  NodeId node_ = kNoNode;  // The one being walked.
};

}  // namespace

void WalkOnnx(FileImage& image, Collector& collector) { OnnxWalker(image, collector).WalkModel(); }

}  // namespace oplens::remainder
