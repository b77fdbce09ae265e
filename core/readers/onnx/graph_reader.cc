#include "core/readers/onnx/graph_reader.h"

#include "core/inference/type_algebra.h"
#include "core/ir/fault_kinds.h"
#include "core/ir/ir_text.h"

namespace oplens::onnx {
namespace {

// What the reader holds for each graph, beside the model's record of it.
constexpr uint64_t kCostOfGraph = 512;
// The first version of the format in which an initializer need not be a graph input.
constexpr int64_t kIrVersionWithConstants = 4;

// Whether a TypeProto has a tensor's element type, or any other kind of type.
bool StatesType(ProtoReader message) {
  while (message.Next()) {
    if (message.field() != type_field::kTensor) return true;
    for (ProtoReader part = message.Message(); part.Next();) {
      if (part.field() == type_part_field::kElement && part.Int() != 0) return true;
    }
  }
  return false;
}

}  // namespace

GraphReader::GraphReader(ModelBuilder& builder, Opsets& model_opsets)
    : builder_(builder),
      window_(builder.files().main()),
      model_opsets_(model_opsets),
      tensors_(builder),
      attributes_(builder, tensors_, [this](ProtoReader message) { return DeclareNested(message); }),
      ops_(builder),
      origins_(builder) {}

GraphId GraphReader::Declare(const Graph& graph, const Declared& declared) {
  builder_.Spend(kCostOfGraph);
  declared_.push_back(declared);
  return builder_.AddGraph(graph);
}

void GraphReader::DeclareMainGraph(ProtoReader message) { Declare({}, {message, &model_opsets_}); }

GraphId GraphReader::DeclareNested(ProtoReader message) {
  // The default of a function's attribute belongs to no node.
  if (!scope_) return Declare({.kind = GraphKind::kFunction}, {message, opsets_});
  const uint32_t depth = declared_[Index(graph_)].depth + 1;
  if (depth > builder_.limits().nesting) {
    throw StatusError(absl::ResourceExhaustedError(
        absl::StrCat("the model passes the limit of ", builder_.limits().nesting, " levels of nested graphs")));
  }
  return Declare({.kind = GraphKind::kNested, .parent = NodeId{builder_.model().node_count()}},
                 {.message = message, .opsets = opsets_, .outer = scope_, .depth = depth});
}

void GraphReader::DeclareFunction(ProtoReader message) {
  opsets_ = &function_opsets_.emplace_back(Opsets{.fallback = &model_opsets_});
  const GraphId body = Declare({.kind = GraphKind::kFunction}, {message, opsets_, true});
  OpName name;
  OpSchema schema{.has_signature = true};
  std::vector<Attribute> defaults;
  while (message.Next()) {
    const uint32_t field = message.field();
    if (field == function_field::kNode || field == function_field::kValueInfo) continue;
    builder_.Spend(sizeof(OperandSchema));
    if (field == function_field::kName) name.name = message.String();
    if (field == function_field::kDomain) name.domain = NormalDomain(message.String());
    if (field == function_field::kOverload) name.overload = message.String();
    if (field == function_field::kOpsetImport) opsets_->Import(message.Message());
    // A call may leave out any operand.
    if (field == function_field::kInput) schema.inputs.push_back({std::string(message.String()), Arity::kOptional});
    if (field == function_field::kOutput) schema.outputs.push_back({std::string(message.String()), Arity::kOptional});
    if (field == function_field::kAttribute) schema.attributes.push_back({std::string(message.String())});
    if (field != function_field::kAttributeWithDefault) continue;
    if (const std::optional<Attribute> attribute = attributes_.Read(message.Message())) {
      defaults.push_back(*attribute);
      schema.attributes.push_back({.name = std::string(builder_.model()[attribute->name]),
                                   .kind = attribute->kind,
                                   .is_list = attribute->is_list});
    }
  }
  schema.domain = std::string(name.domain);
  schema.name = std::string(name.name);
  builder_[body].name = builder_.AddString(absl::StrCat(name.name, name.overload.empty() ? "" : ":", name.overload));
  ops_.Define(name, {body, builder_.AddSchema(std::move(schema)), builder_.AddAttributes(defaults)});
}

void GraphReader::ReadAll() {
  for (uint32_t index = 0; index < declared_.size(); ++index) {
    const Declared& declared = declared_[index];
    graph_ = GraphId{index};
    opsets_ = declared.opsets;
    scope_ = &scopes_.emplace_back(builder_, graph_, declared.outer);
    missing_.clear();
    Ports ports;
    for (ProtoReader part = declared.message.In(window_); part.Next(); window_.Recycle()) {
      declared.is_function ? ReadFunctionField(part, ports) : ReadGraphField(part, ports);
    }
    scope_->UpdateIndex();
    ConnectInputs(ports.inputs);
    scope_->NoteShadowedNames();
    ConnectOperands();
    ConnectOutputs(ports.outputs);
    for (const ProtoReader& message : ports.value_infos) {
      window_.Recycle();
      const Port port = ReadPort(message);
      Record(scope_->FindHere(port.name, Scope::Hash(port.name)), port.type);
    }
    if (graph_ == kMainGraph && builder_.metadata().format_version < kIrVersionWithConstants) CheckListed(ports);
  }
}

// In the oldest versions an initializer is only the default of an input, and does not declare a value.
void GraphReader::CheckListed(const Ports& ports) {
  const Model& model = builder_.model();
  std::vector<bool> is_named(model.value_count());
  const auto mark = [&](ValueId value) {
    if (value != kNoValue) is_named[Index(value)] = true;
  };
  const auto mark_port = [&](const Port& port) { mark(scope_->FindHere(port.name, Scope::Hash(port.name))); };
  std::ranges::for_each(ports.inputs, mark_port);
  std::ranges::for_each(ports.outputs, mark_port);
  for (const ProtoReader& message : ports.value_infos) {
    window_.Recycle();
    mark_port(ReadPort(message));
  }
  for (const NodeId node : model.nodes()) std::ranges::for_each(model.inputs(node), mark);
  for (const ValueId value : model.values()) {
    if (is_named[Index(value)] || model[value].constant == kNoConstant || model[value].producer != kNoNode) continue;
    if (scope_->FindHere(model[model[value].name], Scope::Hash(model[model[value].name])) != value) continue;
    builder_.NoteFault(MakeFault(faults::kUnlistedInitializer, kNoNode, value, "the initializer ",
                                 Quoted(model[model[value].name]), " is not among the graph's inputs"));
  }
}

void GraphReader::ReadGraphField(const ProtoReader& part, Ports& ports) {
  switch (part.field()) {
    case graph_field::kNode:
      return ReadNode(part.Message());
    case graph_field::kName:
      builder_[graph_].name = builder_.AddString(part.String());
      return;
    case graph_field::kInitializer:
      return AddInitializer(tensors_.ReadTensor(part.Message()));
    case graph_field::kSparseInitializer:
      return AddInitializer(tensors_.ReadSparseTensor(part.Message()));
    case graph_field::kInput:
      return AddPort(ports.inputs, ReadPort(part.Message()));
    case graph_field::kOutput:
      return AddPort(ports.outputs, ReadPort(part.Message()));
    case graph_field::kValueInfo:
      builder_.Spend(sizeof part);
      return ports.value_infos.push_back(part.Message());
    default:
      return;
  }
}

void GraphReader::ReadFunctionField(const ProtoReader& part, Ports& ports) {
  if (part.field() == function_field::kNode) ReadNode(part.Message());
  if (part.field() == function_field::kInput) AddPort(ports.inputs, {std::string(part.String())});
  if (part.field() == function_field::kOutput) AddPort(ports.outputs, {std::string(part.String())});
  if (part.field() == function_field::kValueInfo) {
    builder_.Spend(sizeof part);
    ports.value_infos.push_back(part.Message());
  }
}

GraphReader::Port GraphReader::ReadPort(ProtoReader message) {
  Port port;
  while (message.Next()) {
    if (message.field() == value_info_field::kName) port.name = std::string(message.String());
    if (message.field() != value_info_field::kType) continue;
    port.type = tensors_.ReadType(message.Message());
    port.states_type = builder_.model()[port.type].element != ElementType::kUnknown || StatesType(message.Message());
  }
  return port;
}

void GraphReader::AddPort(std::vector<Port>& ports, Port port) {
  builder_.Spend(sizeof port + port.name.size());
  ports.push_back(std::move(port));
}

void GraphReader::AddInitializer(const NamedConstant& tensor) {
  SetConstant(scope_->Define(tensor.name), tensor.constant);
}

void GraphReader::SetConstant(ValueId value, ConstantId constant) {
  if (value == kNoValue || constant == kNoConstant) return;
  builder_[value].constant = constant;
  builder_[value].type = builder_[constant].type;
}

// Layers repeat, and the analyses tell alike nodes by their sharing one run of attributes.
Slice<Attribute> GraphReader::SharedAttributes(OpId op) {
  if (Index(op) >= last_attributes_.size()) last_attributes_.resize(Index(op) + 1);
  Slice<Attribute>& last = last_attributes_[Index(op)];
  const Model& model = builder_.model();
  const auto is_same = [&](const Attribute& a, const Attribute& b) {
    return a.name == b.name && a.kind == b.kind && a.is_list == b.is_list &&
           std::ranges::equal(model.items(a), model.items(b));
  };
  if (!std::ranges::equal(node_attributes_, model[last], is_same)) last = builder_.AddAttributes(node_attributes_);
  return last;
}

void GraphReader::ReadNode(ProtoReader message) {
  Node node{.graph = graph_};
  OpName op;
  TorchProperties properties;
  input_names_.clear();
  output_names_.clear();
  node_attributes_.clear();
  while (message.Next()) {
    switch (message.field()) {
      case node_field::kInput:
        builder_.Spend(sizeof(string_view));
        input_names_.push_back(message.String());
        break;
      case node_field::kOutput:
        builder_.Spend(sizeof(string_view));
        output_names_.push_back(message.String());
        break;
      case node_field::kName:
        node.name = builder_.AddString(message.String());
        break;
      case node_field::kOpType:
        op.name = message.String();
        break;
      case node_field::kDomain:
        op.domain = NormalDomain(message.String());
        break;
      case node_field::kOverload:
        op.overload = message.String();
        break;
      case node_field::kAttribute:
        if (const std::optional<Attribute> attribute = attributes_.Read(message.Message())) {
          node_attributes_.push_back(*attribute);
        } else {
          constexpr char kNoValueOfKnownType[] = "an attribute has no value of a known type";
          node.gap = builder_.Intern(kNoValueOfKnownType);
          builder_.NoteFault(
              MakeFault(faults::kAttributeType, NodeId{builder_.model().node_count()}, kNoValue, kNoValueOfKnownType));
        }
        break;
      case node_field::kMetadata:
        properties.Note(Entry(message.Message()));
        break;
      default:
        break;
    }
  }
  node.op = ops_.Find(op, *opsets_);
  node.inputs = AddInputs();
  node.outputs = AddOutputs();
  node.attributes = SharedAttributes(node.op);
  if (!properties.name_scopes.empty()) node.origin = origins_.Find(properties);
  for (const ValueId output : builder_[node.outputs]) {
    if (node.name == kEmptyString && output != kNoValue) node.name = builder_[output].name;
  }
  if (ops_.IsConstant(node.op) && node_attributes_.size() == 1 && node.outputs.count == 1) {
    SetConstant(builder_[node.outputs].front(), tensors_.ConstantOf(node_attributes_.front()));
  }
  builder_.AddNode(node);
}

Slice<ValueId> GraphReader::AddInputs() {
  const Model& model = builder_.model();
  values_.clear();
  for (const string_view name : input_names_) {
    const auto position = static_cast<uint32_t>(values_.size());
    values_.push_back(name.empty() ? kNoValue : scope_->FindRecent(name));
    if (name.empty() || values_.back() != kNoValue) continue;
    builder_.Spend(sizeof(Operand) + name.size());
    unresolved_.Add({unresolved_names_.AddAll(name), Scope::Hash(name), position, NodeId{model.node_count()},
                     ValueId{model.value_count()}});
  }
  return builder_.AddOperands(values_);
}

Slice<ValueId> GraphReader::AddOutputs() {
  values_.clear();
  for (const string_view name : output_names_) values_.push_back(name.empty() ? kNoValue : scope_->Define(name));
  return builder_.AddOperands(values_);
}

void GraphReader::ConnectInputs(std::span<const Port> inputs) {
  values_.clear();
  for (const Port& input : inputs) {
    ValueId value = scope_->FindHere(input.name, Scope::Hash(input.name));
    if (value == kNoValue || builder_[value].producer != kNoNode) {
      value = scope_->Define(input.name);
      if (graph_ == kMainGraph && !input.states_type) {
        builder_.NoteFault(
            MakeFault(faults::kUntypedValue, kNoNode, value, "the input ", Quoted(input.name), " has no element type"));
      }
    } else if (graph_ == kMainGraph) {
      CheckInitializer(value, input.type);
      continue;  // Old exporters list every weight as an input too, but no caller has to supply those.
    } else {
      builder_[value].constant = kNoConstant;  // The node that runs the graph overrides the initializer.
    }
    builder_[value].type = input.type;
    values_.push_back(value);
  }
  builder_[graph_].inputs = builder_.AddOperands(values_);
  scope_->UpdateIndex();
}

void GraphReader::CheckInitializer(ValueId value, TypeId declared) {
  const Model& model = builder_.model();
  const TypeId stored = model[value].type;
  if (model[declared].kind == TypeKind::kSparseTensor) return;
  const bool elements_clash = inference::ElementsClash(model, stored, declared);
  if (!elements_clash && !inference::ShapesClash(model, stored, declared)) return;
  builder_.NoteFault(MakeFault(elements_clash ? faults::kInitializerType : faults::kInitializerShape, kNoNode, value,
                               "the initializer ", Quoted(model[model[value].name]), " is ", TypeText(model, stored),
                               ", but the input of that name is ", TypeText(model, declared)));
}

void GraphReader::ConnectOperands() {
  for (; resolved_ < unresolved_.size(); ++resolved_) {
    if (resolved_ + Scope::kLookAhead < unresolved_.size()) {
      scope_->Prefetch(unresolved_[resolved_ + Scope::kLookAhead].hash);
    }
    const Operand& operand = unresolved_[resolved_];
    const string_view name(unresolved_names_[operand.name].data(), operand.name.count);
    ValueId value = scope_->Find(name, operand.hash, operand.before);
    if (value == kNoValue) {
      value = DefineMissing(name);
      builder_[operand.node].gap = builder_.Intern("it reads a value that nothing defines");
    }
    builder_[builder_[operand.node].inputs][operand.position] = value;
  }
}

void GraphReader::ConnectOutputs(std::span<const Port> outputs) {
  values_.clear();
  for (const Port& output : outputs) {
    ValueId value = scope_->Find(output.name, Scope::Hash(output.name));
    if (value == kNoValue && !output.name.empty()) value = DefineMissing(output.name);
    values_.push_back(value);
    Record(value, output.type);
  }
  builder_[graph_].outputs = builder_.AddOperands(values_);
}

// Stays out of the scope's index, so that each node that reads it gets a gap.
ValueId GraphReader::DefineMissing(string_view name) {
  const auto [entry, is_new] = missing_.try_emplace(name);
  if (is_new) entry->second = builder_.AddValue({.name = builder_.AddString(name), .graph = graph_});
  return entry->second;
}

// A value's type may be stated as an input, as an output and in `value_info`, which is the likeliest to be stale. So
// the first statement stands, unless it lacks a shape.
void GraphReader::Record(ValueId value, TypeId type) {
  if (value == kNoValue || builder_[value].graph != graph_) return;
  const Model& model = builder_.model();
  TypeId& recorded = builder_[value].type;
  const bool is_result = model[value].producer != kNoNode;
  if (recorded != kUnknownType && model[type].kind != TypeKind::kSparseTensor &&
      (inference::ElementsClash(model, recorded, type) || inference::ShapesClash(model, recorded, type))) {
    return builder_.NoteFault(MakeFault(faults::kConflictingRecords, model[value].producer, value,
                                        Quoted(model[model[value].name]), " is ", TypeText(model, recorded),
                                        ", and is also recorded as ", TypeText(model, type)));
  }
  if (recorded == kUnknownType || (is_result && !model[recorded].has_rank && model[type].has_rank)) recorded = type;
}

}  // namespace oplens::onnx
