#include "core/readers/tensorflow/nodes.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/match.h>

namespace oplens::tensorflow {

NodeReader::NodeReader(Context& context, OpTable& ops, OriginReader& origins, int64_t version)
    : context_(context),
      ops_(ops),
      origins_(origins),
      version_(version),
      attribute_reader_(context, ops.functions()),
      output_shapes_(context.builder.Intern("_output_shapes")) {}

void NodeReader::ReadAll(const ProtoReader& owner, uint32_t field, GraphId graph, string_view function,
                         Linker& linker) {
  latest_.clear();
  ForEach(owner.In(context_.window), field, [&](const ProtoReader& node) {
    Read(node.Range(), graph, function, linker);
    if (!linker.holds_views()) context_.window.Recycle();
  });
  linker.LinkInputs();
}

void NodeReader::Read(ByteRange node_def, GraphId graph, string_view function, Linker& linker) {
  ModelBuilder& builder = context_.builder;
  const Head head = ReadFields(node_def);
  if (head.op.empty()) {
    ThrowMalformed("node ", Index(graph), ":", context_.model[graph].nodes.count, " (\"", head.name, "\") has no op");
  }
  const OpInfo& op = ops_.Find(head.op);
  const Traits& traits = FindTraits(head, op, graph);
  operands_.assign(inputs_.size(), kNoValue);
  Node node{.op = op.id,
            .name = builder.AddString(head.name),
            .graph = graph,
            .origin = origins_.Read(head.name, function, head.origins),
            .gap = traits.gap,
            .inputs = builder.AddOperands(operands_),
            .attributes = traits.attributes};
  node.outputs = AddOutputs(node, op, traits);

  const NodeId id = builder.AddNode(node);
  if (!traits.has_all_outputs) linker.LeaveOpen(id);
  for (const string_view control : controls_) linker.AddControlInput(id, control);
  linker.AddNode(id, head.name, inputs_);
}

// Flattened, so that the cursor stays in registers.
[[gnu::flatten]] NodeReader::Head NodeReader::ReadFields(ByteRange node_def) {
  Head head;
  inputs_.clear();
  controls_.clear();
  uint64_t start = node_def.offset;  // Of the field, or of a newer release's numbers before it.
  for (ProtoReader field(context_.window, node_def); field.Next();) {
    if (field.field() > kNodeFullType && !field.is_bytes()) continue;
    const ByteRange range = field.Range();
    switch (field.field()) {
      case kNodeName:
        head.name = field.String();
        break;
      case kNodeOp:
        head.op = field.String();
        break;
      case kNodeInput: {
        const string_view input = field.String();
        absl::StartsWith(input, "^") ? controls_.push_back(input.substr(1)) : inputs_.push_back(input);
        break;
      }
      case kNodeDevice:
        head.device = field.String();
        break;
      case kNodeAttribute:
        if (head.attributes.size == 0) head.attributes.offset = start;
        head.attributes.size = range.offset + range.size - head.attributes.offset;
        break;
      case kNodeOrigins:
        head.origins = range;
        break;
      default:
        break;
    }
    start = range.offset + range.size;
  }
  return head;
}

const NodeReader::Traits& NodeReader::FindTraits(const Head& head, const OpInfo& op, GraphId graph) {
  constexpr uint64_t kLongestSharedAttributes = 1024;  // Longer ones may hold weights.
  ModelBuilder& builder = context_.builder;
  Traits& traits = latest_[op.id];
  std::optional<std::pair<string_view, string_view>> bytes;
  if (head.attributes.size <= kLongestSharedAttributes)
    bytes.emplace(head.device, context_.window.Bytes(head.attributes));
  if (const auto& known = traits.device_and_attributes;
      known && bytes && bytes->first == known->first && bytes->second == known->second) {
    return traits;
  }

  const uint32_t constants_before = context_.model.constant_count();
  ReadAttributes(head, op);
  traits.attributes = builder.AddAttributes(attributes_);
  traits.has_all_outputs = FindOutputTypes(op);
  // A function refers to outputs by name, and nothing says to which of an unknown op's names a shape belongs.
  AddShapes(op, !traits.has_all_outputs && context_.model[graph].kind != GraphKind::kFunction);
  traits.types.swap(types_);
  const Attribute* tensor = FindAttribute(op, op.value, AttributeKind::kTensor);
  traits.constant = tensor && !tensor->is_list ? ConstantId(tensor->word) : kNoConstant;
  traits.gap = attribute_reader_.TakeGap();
  if (op.schema && !traits.has_all_outputs)
    traits.gap = builder.Intern("the node does not state its number of outputs");
  // Equal tensors are still stored apart, and each counts towards the model's size.
  traits.device_and_attributes.reset();
  if (bytes && context_.model.constant_count() == constants_before) traits.device_and_attributes.emplace(*bytes);
  return traits;
}

void NodeReader::ReadAttributes(const Head& head, const OpInfo& op) {
  ModelBuilder& builder = context_.builder;
  attributes_.clear();
  ForEach({context_.window, head.attributes}, kNodeAttribute, [&](const ProtoReader& entry) {
    if (const auto attribute = attribute_reader_.ReadEntry(entry.Message(), op.schema))
      attributes_.push_back(*attribute);
  });
  if (!head.device.empty()) {
    attributes_.push_back(
        {builder.Intern("_device"), AttributeKind::kString, false, ToWord(builder.Intern(head.device))});
  }
  // A protobuf map is written in any order, and the last entry for a key wins.
  const auto name = [&](const Attribute& attribute) { return context_.model[attribute.name]; };
  if (std::ranges::adjacent_find(attributes_, std::greater_equal<>(), name) == attributes_.end()) return;
  std::ranges::reverse(attributes_);
  std::ranges::stable_sort(attributes_, std::less<>(), name);
  attributes_.erase(std::ranges::unique(attributes_, {}, &Attribute::name).begin(), attributes_.end());
}

// The node's own attribute or the op's default, if it is of this kind.
const Attribute* NodeReader::FindAttribute(const OpInfo& op, StringId name, AttributeKind kind) {
  if (name == kEmptyString) return nullptr;
  const Model& model = context_.model;
  for (const auto attributes : {std::span<const Attribute>(attributes_), model[model[op.id].defaults]}) {
    context_.builder.Spend(attributes.size());
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    if (found != attributes.end()) return found->kind == kind ? &*found : nullptr;
  }
  return nullptr;
}

bool NodeReader::FindOutputTypes(const OpInfo& op) {
  types_.clear();
  for (const OpInfo::Output& output : op.outputs) {
    context_.builder.Spend(sizeof output);
    const Attribute* stated = FindAttribute(op, output.type, AttributeKind::kType);
    if (output.count != kEmptyString && output.count == output.type) {
      if (!stated || !stated->is_list) return false;
      context_.builder.Spend(context_.model.items(*stated).size_bytes());
      for (const Word type : context_.model.items(*stated)) types_.push_back(TypeId(type));
      continue;
    }
    int64_t count = 1;
    if (output.count != kEmptyString) {
      const Attribute* number = FindAttribute(op, output.count, AttributeKind::kInt);
      if (!number || number->is_list || number->word < 0) return false;
      count = std::min<int64_t>(number->word, UINT32_MAX);
      context_.builder.Spend(count * sizeof(Value));
    }
    const TypeId type = stated && !stated->is_list ? TypeId(stated->word) : context_.Unranked(output.element);
    types_.insert(types_.end(), count, type);
  }
  return op.schema != nullptr;
}

void NodeReader::AddShapes(const OpInfo& op, bool may_add_outputs) {
  const Model& model = context_.model;
  if (const Attribute* shapes = FindAttribute(op, output_shapes_, AttributeKind::kType)) {
    const std::span<const Word> items = model.items(*shapes);
    if (may_add_outputs && items.size() > types_.size()) types_.resize(items.size(), kUnknownType);
    for (size_t port = 0; port < std::min(items.size(), types_.size()); ++port) {
      types_[port] = Refine(types_[port], TypeId(items[port]));
    }
  }
  if (types_.empty()) return;
  if (const Attribute* value = FindAttribute(op, op.value, AttributeKind::kTensor); value && !value->is_list) {
    const TypeId stored = model[ConstantId(value->word)].type;
    if (model[stored].element != ElementType::kUnknown) types_[0] = stored;
  }
  if (const Attribute* shape = FindAttribute(op, op.shape, AttributeKind::kType); shape && !shape->is_list) {
    const auto stated = TypeId(shape->word);
    if (model[stated].dims.count > 0 || version_ >= op.scalar_since) types_[0] = Refine(types_[0], stated);
  }
}

// Fills in what `type` leaves unknown from `shape`.
TypeId NodeReader::Refine(TypeId type, TypeId shape) {
  const Model& model = context_.model;
  if (!model[type].has_rank) return context_.WithElement(shape, model[type].element);
  const std::span<const Dim> known = model[model[type].dims], stated = model[model[shape].dims];
  if (known.size() != stated.size()) return type;
  absl::InlinedVector<Dim, 8> dims;
  for (size_t i = 0; i < known.size(); ++i) dims.push_back(known[i].is_unknown() ? stated[i] : known[i]);
  return context_.builder.TensorType(model[type].element, dims);
}

Slice<ValueId> NodeReader::AddOutputs(const Node& node, const OpInfo& op, const Traits& traits) {
  ModelBuilder& builder = context_.builder;
  operands_.clear();
  for (const TypeId type : traits.types) {
    operands_.push_back(builder.AddValue({.name = OutputName(builder, node.name, operands_.size()),
                                          .type = type,
                                          .graph = node.graph,
                                          .constant = traits.constant,
                                          .is_variable = op.is_variable}));
  }
  return builder.AddOperands(operands_);
}

}  // namespace oplens::tensorflow
