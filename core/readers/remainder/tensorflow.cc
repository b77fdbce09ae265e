#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "core/ir/model_builder.h"
#include "core/readers/remainder/tensorflow_rules.h"
#include "core/readers/remainder/unknown_text.h"
#include "core/readers/tensorflow/conventions.h"
#include "core/readers/tensorflow/fields.h"
#include "core/readers/tensorflow/tensors.h"
#include "core/readers/tensorflow/text_format.h"

namespace oplens::remainder {
namespace {

using namespace tensorflow;

const ProtoSchema& TensorflowSchema() {
  static const ProtoSchema schema([] {
#define OPLENS_DECODED(constant, message, field, number, type) {message, field, number, type, Use::kDecoded},
#define OPLENS_COMPARED(message, field, number, type) {message, field, number, type, Use::kCompared},
    std::vector<FieldRule> rules = {OPLENS_TENSORFLOW_FIELDS(OPLENS_DECODED)
                                        OPLENS_TENSORFLOW_COMPARED_FIELDS(OPLENS_COMPARED)};
#undef OPLENS_DECODED
#undef OPLENS_COMPARED
    rules.insert(rules.end(), std::begin(kTensorflowRules), std::end(kTensorflowRules));
    return rules;
  }());
  return schema;
}

class TensorflowWalker final : public ProtoWalker {
 public:
  using ProtoWalker::ProtoWalker;

  void WalkFile(Container container) {
    const ProtoReader file(image_);
    collector_.Add(Site().In("container"), Sort::kFormat, std::string(kContainerMessages[Index(container)]));
    if (container == Container::kGraphDef) return WalkGraph(file, TensorflowSchema()["GraphDef"]);
    if (container == Container::kMetaGraph) return WalkMetaGraph(file);
    Walk(file, TensorflowSchema()["SavedModel"], {});
    if (has_saved_variables_ && model_.files()->side_files().empty()) {
      collector_.result.unread_weights = "the SavedModel's variables/ is missing";
    }
  }

 private:
  bool IsIgnoredKey(string_view key) const override { return std::ranges::count(kTensorflowIgnoredKeys, key) > 0; }

  void WalkSpecial(const ProtoReader& part, const Field& field, const Site& site, int64_t index) override {
    const string_view name = field.rule->name, type = field.rule->type;
    if (absl::StartsWith(type, "DataType")) return WalkDataTypes(part, field, site);
    if (field.message == &tensor_) return WalkTensor(part.Message(), site.In(name, index));
    if (absl::StartsWith(type, "node")) return AddNodeName(part.String(), site.In(name));
    if (absl::StartsWith(type, "function")) return AddFunctionName(part.String(), site.In(name));
    if (name == "meta_graphs") return WalkMetaGraph(part.Message());
    if (name == "graph_def") return WalkGraph(part.Message(), *field.message);
    if (name == "function") return WalkGraph(part.Message(), *field.message);
    if (name == "tags") return AddFlag(site, "tag", part.String());
    if (name == "variable") {
      has_saved_variables_ = true;
      return WalkAs(Use::kOpaque, part, field, site);
    }
    const string_view key = TextIn(part.Message(), kMapKey);
    if (name == "signature_def") {  // Some name an op for the loader to run, and are no signatures to the reader.
      return WalkAs(absl::StartsWith(key, "__saved_model_") ? Use::kCompared : Use::kDecoded, part, field, site);
    }
    // The two maps that are left say something of a node or a function, and so belong to that.
    const std::optional<ProtoReader> value = Find(part.Message(), kMapValue);
    const Place owner = !value                  ? Place()
                        : name == "control_ret" ? FindNode(graph_, value->String())
                                                : FindFunction(key);
    if (owner == Place()) return WalkAs(Use::kCompared, part, field, site);
    if (name == "control_ret") return collector_.Add(Site{OwnerOf(owner)}.In(name), Sort::kOther, "yes");
    collector_.Add(Site{owner}.In("its record in the object graph"), Sort::kUnknown, image_, value->Range());
  }

  Place OwnerOf(Place node) const { return collector_.OwnerOf(NodeId{node.index}); }

  void AddFlag(const Site& site, string_view label, string_view key) {
    Site flag = site.In(label);
    flag.key = key;
    collector_.Add(flag, Sort::kOther, "yes");
  }

  void WalkMetaGraph(const ProtoReader& message) {
    top_ = GraphId{next_graph_};
    Walk(message, TensorflowSchema()["MetaGraphDef"], {top_});
    next_graph_ = std::max(next_graph_, Index(top_) + 1);  // It may have no GraphDef.
  }

  // A GraphDef or a FunctionDef. The reader numbers them in the order in which they begin.
  void WalkGraph(ProtoReader part, const Message& schema) {
    const GraphId graph{next_graph_++};
    if (Index(graph) >= model_.graph_count()) Collector::ThrowOutOfStep();
    const Site site{graph};
    for (uint32_t nodes = 0; part.Next(); image_.Recycle()) {
      collector_.Poll();
      graph_ = graph;
      const Field& field = schema[part.field()];
      if (field.message == &node_) {
        Walk(part.Message(), node_, {collector_.OwnerOf(collector_.NodeAt(graph, nodes++))});
      } else {
        WalkField(part, field, site);
      }
    }
  }

  // The IR has no reference types.
  void WalkDataTypes(const ProtoReader& part, const Field& field, const Site& site) {
    constexpr int64_t kFirstReference = 101;
    // Inference gives a function's argument the type that its caller passes, whatever the function states.
    bool is_decoded = !site.sort && field.rule->message != "ArgDef";
    part.ForEachInt([&](int64_t code) {
      is_decoded = is_decoded && code < kFirstReference && ElementOf(code) != ElementType::kUnknown;
    });
    if (!is_decoded) WalkAs(Use::kCompared, part, field, site);
  }

  void WalkTensor(const ProtoReader& message, const Site& site) {
    if (site.sort) return Walk(message, tensor_, site);
    ElementType element = ElementType::kUnknown;
    bool has_content = false;
    for (ProtoReader part = message; part.Next();) {
      if (part.field() == kTensorType) element = ElementOf(part.Int());
      if (part.field() == kTensorContent) has_content = part.Range().size > 0;
    }
    const uint32_t decoded = has_content ? kTensorContent : TypedFieldNumber(element);
    if (decoded == kTensorStrings) AddStringLengths(message, decoded, site);
    for (ProtoReader part = message; part.Next();) {
      const Field& field = tensor_[part.field()];
      const bool is_unused = field.is_list || part.field() == kTensorFloat8s;
      is_unused&& part.field() != decoded ? WalkAs(Use::kCompared, part, field, site) : WalkField(part, field, site);
    }
  }

  // "name" or "name:1", in the top-level graph.
  void AddNodeName(string_view text, const Site& site) {
    const string_view name = text.substr(0, text.find(':'));
    const Place node = FindNode(top_, name);
    const std::string rest(node == Place() ? text : text.substr(name.size()));
    collector_.Add(site, site.sort.value_or(Sort::kOther), rest, node);
  }

  void AddFunctionName(string_view name, const Site& site) {
    const Place graph = FindFunction(name);
    collector_.Add(site, site.sort.value_or(Sort::kOther), graph == Place() ? std::string(name) : "", graph);
  }

  Place FindNode(GraphId graph, string_view name) {
    if (Index(graph) >= model_.graph_count()) return {};
    const auto [nodes, is_new] = nodes_.try_emplace(graph);
    if (is_new) {
      for (const NodeId node : model_.nodes(graph)) nodes->second.try_emplace(model_[model_[node].name], node);
    }
    const auto found = nodes->second.find(name);
    return found == nodes->second.end() ? Place() : Place(found->second);
  }

  Place FindFunction(string_view name) {
    if (functions_.empty()) {
      GraphId top = kMainGraph;
      for (const GraphId graph : model_.graphs()) {
        if (model_[graph].kind == GraphKind::kTopLevel) top = graph;
        functions_[{top, graph == top ? "" : model_[model_[graph].name]}] = graph;
      }
    }
    const auto found = name.empty() ? functions_.end() : functions_.find(std::pair(top_, name));
    return found == functions_.end() ? Place() : Place(found->second);
  }

  const Message &node_ = TensorflowSchema()["NodeDef"], &tensor_ = TensorflowSchema()["TensorProto"];
  GraphId top_ = kMainGraph, graph_ = kMainGraph;  // Those being walked.
  uint32_t next_graph_ = 0;
  bool has_saved_variables_ = false;
  absl::flat_hash_map<GraphId, absl::flat_hash_map<string_view, NodeId>> nodes_;
  absl::flat_hash_map<std::pair<GraphId, string_view>, GraphId> functions_;
};

}  // namespace

void WalkTensorflow(FileImage& image, Collector& collector) {
  if (const std::optional<Container> container = RecogniseBinary(image)) {
    return TensorflowWalker(image, collector).WalkFile(*container);
  }
  const std::optional<Container> container = RecogniseText(image);
  if (!container) Collector::ThrowOutOfStep();
  collector.result.is_text = true;
  const string_view text = absl::StripPrefix(image.Head(image.size()), "\xEF\xBB\xBF");
  const Converted converted = TextToBinary(text, *container, ModelLimits().nesting);
  FileImage binary(converted.binary);
  TensorflowWalker(binary, collector).WalkFile(*container);
  AddUnknownText(text, TensorflowSchema()[kContainerMessages[Index(*container)]], collector);
}

void WalkFlexNode(FileImage& image, ByteRange range, const Site& site, Collector& collector) {
  Site options = site;
  options.sort = Sort::kOption;
  TensorflowWalker(image, collector).Walk({image, range}, TensorflowSchema()["NodeDef"], options);
}

}  // namespace oplens::remainder
