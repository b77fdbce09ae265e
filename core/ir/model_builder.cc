#include "core/ir/model_builder.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "core/ir/check_model.h"
#include "core/ir/ir_text.h"

namespace oplens {
namespace {

[[noreturn]] void ThrowPastLimit(uint64_t limit, string_view what) {
  throw StatusError(absl::ResourceExhaustedError(absl::StrCat("the model passes the limit of ", limit, " ", what)));
}

}  // namespace

ModelBuilder::ModelBuilder(const Dialect& dialect, std::unique_ptr<FileSet> files, ModelLimits limits,
                           Interrupt interrupt)
    : model_(new Model(dialect)),
      files_(files.get()),
      limits_(limits),
      interrupt_(std::move(interrupt)),
      allowance_(limits.bytes) {
  if (files) {
    const uint64_t size = std::min(files->main().size(), limits.bytes);
    allowance_ = std::min(allowance_, limits.bytes_for_any_file + size * limits.bytes_per_file_byte);
  }
  model_->files_ = std::move(files);
  InternType({}, {});  // kUnknownType.
}

ModelBuilder::ModelBuilder(const Model& original, Interrupt interrupt)
    : model_(new Model(original)), files_(nullptr), interrupt_(std::move(interrupt)), allowance_(limits_.bytes) {
  model_->types_ = {};
  for (const Type& type : original.types_.all()) InternType(type, original[type.dims]);
}

void ModelBuilder::CheckSpending(uint64_t bytes) {
  constexpr uint64_t kBytesBetweenChecks = 1 << 20;
  spent_ -= until_check_;
  until_check_ = 0;
  if (bytes > allowance_ - spent_) ThrowPastLimit(allowance_ >> 20, "MiB in memory for a file of its size");
  if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
  until_check_ = std::min(kBytesBetweenChecks, allowance_ - spent_ - bytes);
  spent_ += bytes + until_check_;
}

TypeId ModelBuilder::InternType(Type type, std::span<const Dim> dims) {
  if (dims.size() > limits_.rank) ThrowPastLimit(limits_.rank, "dimensions in a shape");
  const auto head = [](const Type& t) {
    return uint64_t{Index(t.member)} << 32 | Index(t.kind) << 16 | Index(t.element) << 8 | uint32_t{t.has_rank};
  };
  const auto matches = [&](TypeId id) {
    const Type& other = model()[id];
    return head(other) == head(type) && std::ranges::equal(model()[other.dims], dims);
  };
  const string_view dim_bytes(reinterpret_cast<const char*>(dims.data()), dims.size_bytes());
  return types_.FindOrAdd(types_.Hash(std::pair(head(type), dim_bytes)), matches, [&] {
    uint32_t depth = 0;
    for (TypeId inner = type.member; inner != kUnknownType; inner = model()[inner].member) {
      if (++depth > limits_.nesting) ThrowPastLimit(limits_.nesting, "levels of nesting in a type");
    }
    type.dims = AddAll(model_->dims_, dims);
    return TypeId{Add(model_->types_, type)};
  });
}

std::optional<TypeId> ModelBuilder::ParseType(string_view text) {
  text = absl::StripAsciiWhitespace(text);
  Type type;
  for (const auto& [kind, opening] : kContainerOpenings) {
    if (!absl::ConsumePrefix(&text, opening)) continue;
    if (!absl::ConsumeSuffix(&text, ">") || std::ranges::count(text, '<') > limits_.nesting) return std::nullopt;
    type.kind = kind;
    if (kind == TypeKind::kSparseTensor) break;
    if (kind == TypeKind::kMap) {
      const std::pair<string_view, string_view> halves = absl::StrSplit(text, absl::MaxSplits(',', 1));
      const std::optional<ElementType> key = ParseElementType(halves.first);
      if (!key) return std::nullopt;
      type.element = *key;
      text = halves.second;
    }
    const std::optional<TypeId> member = ParseType(text);
    if (!member) return std::nullopt;
    type.member = *member;
    return InternType(type, {});
  }

  const string_view element = text.substr(0, text.find('['));
  if (!element.empty()) {
    const std::optional<ElementType> parsed = ParseElementType(element);
    if (!parsed) return std::nullopt;
    type.element = *parsed;
  }
  text.remove_prefix(element.size());
  type.has_rank = absl::ConsumePrefix(&text, "[");
  if (type.has_rank && !absl::ConsumeSuffix(&text, "]")) return std::nullopt;
  absl::InlinedVector<Dim, 8> dims;
  for (string_view dim : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    dim = absl::StripAsciiWhitespace(dim);
    int64_t size = -1;
    dims.push_back(dim == "?" || absl::SimpleAtoi(dim, &size) ? Dim::Number(size) : Dim::Named(Intern(dim)));
  }
  return InternType(type, dims);
}

Slice<Attribute> ModelBuilder::AddDefaults(const OpSchema& schema) {
  std::vector<Attribute> defaults;
  std::vector<Word> words;
  for (const AttributeSchema& attribute : schema.attributes) {
    if (!attribute.default_items) continue;
    words.clear();
    for (const AttributeSchema::Item& item : *attribute.default_items) {
      if (const auto* text = std::get_if<std::string>(&item)) {
        const bool is_type = attribute.kind == AttributeKind::kType;
        words.push_back(is_type ? ToWord(ParseType(*text).value_or(kUnknownType)) : ToWord(Intern(*text)));
      } else if (const auto* number = std::get_if<double>(&item)) {
        words.push_back(ToWord(attribute.kind == AttributeKind::kFloat ? static_cast<float>(*number) : *number));
      } else {
        words.push_back(std::get<int64_t>(item));
      }
    }
    // The catalog has no tensors or graphs, so it describes such a default in text.
    const bool is_text = attribute.kind == AttributeKind::kTensor || attribute.kind == AttributeKind::kGraph;
    const AttributeKind kind = is_text ? AttributeKind::kString : attribute.kind;
    const StringId name = Intern(attribute.name);
    if (attribute.is_list) {
      defaults.push_back(ListAttribute(name, kind, words));
    } else if (!words.empty()) {
      defaults.push_back({name, kind, false, words.front()});
    }
  }
  return AddAttributes(defaults);
}

OpId ModelBuilder::AddOp(Op op) {
  if (op.schema) op.defaults = AddDefaults(*op.schema);
  return OpId{Add(model_->ops_, op)};
}

NodeId ModelBuilder::AddNode(const Node& node) {
  if (model().node_count() >= limits_.nodes) ThrowPastLimit(limits_.nodes, "nodes");
  const NodeId id{Add(model_->nodes_, node)};
  LinkNode(id);
  return id;
}

void ModelBuilder::LinkNode(NodeId id) {
  const Node& node = model()[id];
  Slice<Node>& run = (*this)[node.graph].nodes;
  if (run.count++ == 0) run.first = Index(id);
  for (const ValueId output : (*this)[node.outputs]) {
    // A TFLite operator may write a tensor that an earlier one wrote; the first stays its producer.
    if (Index(output) < model().value_count() && (*this)[output].producer == kNoNode) (*this)[output].producer = id;
  }
}

void ModelBuilder::ReplaceNodes(Pool<Node> nodes, std::span<const NodeId> former) {
  std::vector<NodeId> successors(model().node_count(), kNoNode);
  Pool<Model::Intermediates> intermediates;
  Pool<NodeId> lacking_options;
  for (const NodeId node : IdRange<NodeId>(0, former.size())) {
    const NodeId old = former[Index(node)];
    if (old == kNoNode) continue;
    successors[Index(old)] = node;
    if (const auto values = model().intermediates(old); !values.empty()) intermediates.Add({node, AddOperands(values)});
    if (model().lacks_options(old)) lacking_options.Add(node);
  }
  if (nodes.size() == 0) {
    nodes = std::move(model_->nodes_);
    for (size_t i = 0; i < former.size(); ++i) nodes[i] = nodes[Index(former[i])];
    nodes.Truncate(former.size());
  }
  model_->nodes_ = std::move(nodes);
  model_->intermediates_ = std::move(intermediates);
  model_->lacking_options_ = std::move(lacking_options);
  std::destroy_at(&model_->topology_);  // A once_flag cannot be assigned.
  std::construct_at(&model_->topology_);

  for (const GraphId graph : model().graphs()) {
    (*this)[graph].nodes = {};
    (*this)[graph].parent = kNoNode;
  }
  for (const ValueId value : model().values()) (*this)[value].producer = kNoNode;
  std::vector<NodeId> controls;
  for (const NodeId node : model().nodes()) {
    LinkNode(node);
    controls.clear();
    for (const NodeId old : model()[model()[node].control_inputs]) {
      if (successors[Index(old)] != kNoNode) controls.push_back(successors[Index(old)]);
    }
    (*this)[node].control_inputs = AddControlInputs(controls);
    for (const Attribute& attribute : model()[model()[node].attributes]) {
      if (attribute.kind != AttributeKind::kGraph) continue;
      for (const Word graph : model().items(attribute)) {
        if (Graph& inner = (*this)[GraphId(graph)]; inner.kind == GraphKind::kNested) inner.parent = node;
      }
    }
  }
}

SparsityId ModelBuilder::AddSparsity(Sparsity sparsity) {
  Spend(sizeof sparsity + sparsity.levels.size() * sizeof(Sparsity::Level) +
        (sparsity.traversal_order.size() + sparsity.block_map.size()) * sizeof(int32_t));
  model_->sparsities_.push_back(std::move(sparsity));
  return SparsityId(model_->sparsities_.size() - 1);
}

ByteRange ModelBuilder::AddBytes(std::span<const char> bytes) {
  const Slice<char> run = AddAll(model_->bytes_, bytes);
  return {run.first, run.count};
}

absl::StatusOr<std::shared_ptr<const Model>> ModelBuilder::Finish() && {
  OPLENS_RETURN_IF_ERROR(CheckModel(*model_, limits_));
  return std::move(model_);
}

}  // namespace oplens
