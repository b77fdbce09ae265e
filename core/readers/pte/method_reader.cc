#include "core/readers/pte/method_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

namespace oplens::pte {
namespace {

namespace plan_field {
constexpr FieldId kName = 0, kValues = 2, kInputs = 3, kOutputs = 4, kChains = 5, kOperators = 6, kDelegates = 7;
}
constexpr FieldId kChainInstructions = 2;
enum InstructionKind : uint8_t { kKernelCall = 1, kDelegateCall, kMoveCall, kJumpFalseCall, kFreeCall };
constexpr string_view kInstructionDomain = "executorch";

// As "copy_" and "index_put_.default" do.
bool WorksInPlace(string_view op) {
  op = op.substr(0, op.find('.'));
  return absl::EndsWith(op, "_") && !absl::EndsWith(op, "__");
}

}  // namespace

OpId Program::FindOp(string_view domain, string_view name) {
  const auto [entry, is_new] = ops.try_emplace(std::pair(std::string(domain), std::string(name)));
  if (!is_new) return entry->second;
  const Dialect& dialect = builder.model().dialect();
  const OpSchema* schema = dialect.FindOp(domain, name);
  // An out variant that fills a list returns nothing, but its operands are those of the plain op.
  if (schema && schema->outputs.empty()) schema = dialect.FindOp(domain, name.substr(0, name.find('.')));
  builder.Spend(domain.size() + name.size());
  return entry->second = builder.AddOp({.domain = builder.Intern(domain),
                                        .name = builder.Intern(name),
                                        .schema = schema,
                                        .gap = builder.Intern(schema ? "" : "the op is not in the catalog")});
}

MethodReader::MethodReader(Program& program, const Table& plan)
    : program_(program),
      builder_(program.builder),
      plan_(plan),
      graph_(builder_.AddGraph({.name = builder_.AddString(plan.Bytes(plan_field::kName))})),
      slots_(builder_, program.segments, plan.Children(plan_field::kValues), graph_) {}

void MethodReader::Read() {
  Signature signature{.name = std::string(plan_.Bytes(plan_field::kName)), .graph = graph_};
  const auto add_ports = [&](FieldId field, bool are_inputs, std::vector<Signature::Port>& ports) {
    std::vector<ValueId> values;
    for (const int32_t slot : plan_.Vector<int32_t>(field).Copy()) {
      builder_.Spend(sizeof(Signature::Port));
      const ValueId value = are_inputs ? slots_.Write(slot) : slots_.Read(slot);
      if (value == kNoValue) continue;  // None, or text.
      ports.push_back({absl::StrCat(are_inputs ? "input_" : "output_", values.size()), value});
      values.push_back(value);
    }
    return builder_.AddOperands(values);
  };
  const Slice<ValueId> inputs = add_ports(plan_field::kInputs, true, signature.inputs);
  const Tables chains = plan_.Children(plan_field::kChains);
  for (uint32_t chain = 0; chain < chains.size(); ++chain) {
    builder_.Spend(sizeof(Tables));
    const Tables instructions = chains[chain].Children(kChainInstructions);
    FindStates(instructions);
    for (uint32_t i = 0; i < instructions.size(); ++i) AddNode(ReadInstruction(instructions[i]));
  }
  const Slice<ValueId> outputs = add_ports(plan_field::kOutputs, false, signature.outputs);
  builder_[graph_].inputs = inputs;
  builder_[graph_].outputs = outputs;
  builder_.Spend(sizeof signature + signature.name.size());
  builder_.metadata().signatures.push_back(std::move(signature));
}

std::vector<int32_t> MethodReader::Arguments(const Table& call) const {
  builder_.Spend(call.Range(1, sizeof(int32_t)).size);
  return call.Vector<int32_t>(1).Copy();
}

void MethodReader::FindStates(const Tables& instructions) {
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    if (instructions[i].Get<uint8_t>(0) != kKernelCall) continue;
    const Table call = instructions[i].Child(1);
    const flatbuffer::Scalars<int32_t> arguments = call.Vector<int32_t>(1);
    const Table op = plan_.Children(plan_field::kOperators).At(call.Get<int32_t>(0), "operator");
    if (!arguments.empty() && absl::EndsWith(op.Bytes(0), "_")) states_.insert(arguments[0]);
  }
}

MethodReader::Call MethodReader::ReadInstruction(const Table& instruction) {
  const Table body = instruction.Child(1);
  const auto kind = instruction.Get<uint8_t>(0);
  const auto first = [&] { return slots_.Read(body.Get<int32_t>(0)); };
  switch (kind) {
    case kKernelCall:
      return ReadKernelCall(body);
    case kDelegateCall:
      return ReadDelegateCall(body);
    case kMoveCall: {
      // Both branches of a condition move their result to one slot, so the later move may give either.
      const auto target = body.Get<int32_t>(1);
      Call call{program_.FindOp(kInstructionDomain, "move"), {first()}, {target}};
      if (slots_.IsFilled(target)) call.inputs.push_back(slots_.Read(target));
      return call;
    }
    case kJumpFalseCall:
      return {program_.FindOp(kInstructionDomain, "jump_false"),
              {first()},
              {},
              {{builder_.Intern("destination"), AttributeKind::kInt, false, body.Get<int32_t>(1)}}};
    case kFreeCall:
      return {program_.FindOp(kInstructionDomain, "free"), {first()}};
    default:
      return {program_.FindOp(kInstructionDomain, absl::StrCat("instruction_", kind))};
  }
}

// A call's last argument is what it returns. An out variant has the same tensors before that too, as its last operands.
std::vector<int32_t> MethodReader::TakeResults(string_view op, std::vector<int32_t>& arguments) const {
  if (arguments.empty()) return {};
  std::vector<int32_t> results = slots_.Members(arguments.back());
  arguments.pop_back();
  if (WorksInPlace(op) || arguments.empty()) return results;
  if (slots_.Members(arguments.back()) == results) {
    arguments.pop_back();
  } else if (arguments.size() >= results.size() &&
             std::ranges::equal(std::span(arguments).last(results.size()), results)) {
    arguments.resize(arguments.size() - results.size());
  }
  return results;
}

// Arguments have no names, and the catalog lists operands and attributes apart, so each is told by its kind. Gives each
// argument's attribute, or null for an operand; nothing unless they fit exactly.
std::optional<std::vector<const AttributeSchema*>> MethodReader::FitToSchema(const OpSchema& schema,
                                                                             std::span<const int32_t> arguments) const {
  std::vector<const AttributeSchema*> attributes, roles;
  for (const AttributeSchema& attribute : schema.attributes) {
    if (std::ranges::count(schema.inputs, attribute.name, &OperandSchema::count) == 0) attributes.push_back(&attribute);
  }
  size_t operands = 0;
  for (const int32_t slot : arguments) {
    const bool is_omitted = slots_.KindOf(slot) == Slots::Kind::kNull && operands < schema.inputs.size() &&
                            schema.inputs[operands].arity == Arity::kOptional;
    if (is_omitted || HoldsTensors(slot)) {
      ++operands;
      roles.push_back(nullptr);
    } else if (roles.size() - operands < attributes.size()) {
      roles.push_back(attributes[roles.size() - operands]);
    } else {
      return std::nullopt;
    }
  }
  if (operands != schema.inputs.size() || roles.size() - operands != attributes.size()) return std::nullopt;
  return roles;
}

MethodReader::Call MethodReader::ReadKernelCall(const Table& body) {
  const Table op = plan_.Children(plan_field::kOperators).At(body.Get<int32_t>(0), "operator");
  const string_view full_name = op.Bytes(0), overload = op.Bytes(1);
  builder_.Spend(full_name.size() + overload.size());
  std::pair<string_view, string_view> parts = absl::StrSplit(full_name, absl::MaxSplits("::", 1));
  if (parts.second.empty()) std::swap(parts.first, parts.second);
  const std::string name =
      overload.empty() || overload == "default" ? std::string(parts.second) : absl::StrCat(parts.second, ".", overload);
  Call call{program_.FindOp(parts.first == "aten" ? "" : parts.first, name)};
  std::vector<int32_t> arguments = Arguments(body);
  call.results = TakeResults(name, arguments);

  const OpSchema* schema = builder_[call.op].schema;
  const auto roles = schema ? FitToSchema(*schema, arguments) : std::nullopt;
  if (schema && !roles) call.gap = builder_.Intern("its arguments are not those that the catalog gives the op");
  for (size_t i = 0, operand = 0; i < arguments.size(); ++i) {
    const AttributeSchema* attribute = roles ? (*roles)[i] : nullptr;
    if (roles ? attribute != nullptr : !HoldsTensors(arguments[i])) {
      const StringId label = builder_.Intern(attribute ? attribute->name : absl::StrCat("arg", i));
      if (const auto read = slots_.AsAttribute(arguments[i], label, attribute, call.size_producers))
        call.attributes.push_back(*read);
      continue;
    }
    const std::vector<int32_t> members = slots_.Members(arguments[i]);
    for (const int32_t slot : members) call.inputs.push_back(slots_.Read(slot));
    if (const string_view count = roles ? schema->inputs[operand++].count : string_view(); !count.empty()) {
      call.attributes.push_back({builder_.Intern(count), AttributeKind::kInt, false, std::ssize(members)});
    }
  }
  return call;
}

MethodReader::Call MethodReader::ReadDelegateCall(const Table& body) {
  constexpr FieldId kId = 0, kCompileSpecs = 2;
  constexpr uint64_t kLongestSpec = 256;
  const Table delegate = plan_.Children(plan_field::kDelegates).At(body.Get<int32_t>(0), "delegate");
  Call call{program_.FindOp(kInstructionDomain, "call_delegate")};
  // Nothing parts the inputs from the outputs, but only the outputs are still empty.
  const std::vector<int32_t> arguments = Arguments(body);
  size_t inputs = arguments.size();
  const auto is_output = [&](int32_t slot) {
    return slots_.KindOf(slot) == Slots::Kind::kTensor && !slots_.IsFilled(slot) && !states_.contains(slot);
  };
  while (inputs > 0 && is_output(arguments[inputs - 1])) --inputs;
  // An output is a state too if a later kernel works on it in place.
  if (inputs == arguments.size() && inputs > 0 && !slots_.IsFilled(arguments.back())) --inputs;
  for (size_t i = 0; i < inputs; ++i) call.inputs.push_back(slots_.Read(arguments[i]));
  call.results.assign(arguments.begin() + static_cast<ptrdiff_t>(inputs), arguments.end());

  const ByteRange compiled = program_.segments.OfDelegate(delegate);
  AddNamedWeights(compiled, call);
  call.attributes = {
      {builder_.Intern("backend"), AttributeKind::kString, false, ToWord(builder_.Intern(delegate.Bytes(kId)))},
      {builder_.Intern("compiled_bytes"), AttributeKind::kInt, false, static_cast<Word>(compiled.size)}};
  std::vector<Word> texts;
  const Tables specs = delegate.Children(kCompileSpecs);
  for (uint32_t i = 0; i < specs.size(); ++i) {
    const uint64_t size = specs[i].Range(1).size;
    const bool is_text = size <= kLongestSpec && std::ranges::all_of(specs[i].Bytes(1), absl::ascii_isprint);
    builder_.Spend(kLongestSpec + specs[i].Range(0).size);
    texts.push_back(ToWord(builder_.Intern(absl::StrCat(
        specs[i].Bytes(0), "=", is_text ? std::string(specs[i].Bytes(1)) : absl::StrCat("(", size, " bytes)")))));
  }
  if (!texts.empty())
    call.attributes.push_back(builder_.ListAttribute(builder_.Intern("compile_specs"), AttributeKind::kString, texts));
  return call;
}

// A backend that leaves its weights in the program's store names their keys in its own data. If that is a FlatBuffer,
// as XNNPACK's and Vulkan's are, each key follows its length. Large data holds the weights itself, and is not read.
void MethodReader::AddNamedWeights(ByteRange compiled, Call& call) {
  constexpr uint64_t kLargestSearched = 1 << 20, kMostSearched = 16 << 20;
  constexpr uint32_t kShortestKey = 16, kLongestKey = 256;
  const auto& named = program_.segments.named();
  if (named.empty() || compiled.size > kLargestSearched) return;
  program_.bytes_searched += compiled.size;
  if (program_.bytes_searched > kMostSearched) return;
  const string_view data = program_.image.Bytes(compiled);
  absl::flat_hash_set<string_view> seen;
  for (uint64_t at = 0; at + sizeof(uint32_t) <= data.size(); at += sizeof(uint32_t)) {
    uint32_t length = 0;
    std::memcpy(&length, data.data() + at, sizeof length);
    if (length < kShortestKey || length > kLongestKey) continue;
    const auto found = named.find(data.substr(at + sizeof length, length));
    if (found == named.end() || !seen.insert(found->first).second) continue;
    const auto& [key, bytes] = *found;
    const auto [value, is_new] = named_values_.try_emplace(key);
    if (is_new) {
      const TypeId type =
          builder_.TensorType(ElementType::kUint8, std::array{Dim::Number(static_cast<int64_t>(bytes.size))});
      const auto [constant, is_first] = program_.named_constants.try_emplace(key);
      if (is_first) constant->second = builder_.AddConstant({.bytes = bytes, .type = type});
      value->second = builder_.AddValue(
          {.name = builder_.AddString(key), .type = type, .graph = graph_, .constant = constant->second});
    }
    call.inputs.push_back(value->second);
  }
}

void MethodReader::AddNode(Call call) {
  std::vector<ValueId> outputs;
  outputs.reserve(call.results.size());
  for (const int32_t slot : call.results) outputs.push_back(slot == -1 ? kNoValue : slots_.Write(slot));
  std::ranges::sort(call.size_producers);
  call.size_producers.erase(std::ranges::unique(call.size_producers).begin(), call.size_producers.end());
  builder_.AddNode({.op = call.op,
                    .name = outputs.empty() || outputs[0] == kNoValue ? kEmptyString : builder_[outputs[0]].name,
                    .graph = graph_,
                    .gap = call.gap,
                    .inputs = builder_.AddOperands(call.inputs),
                    .outputs = builder_.AddOperands(outputs),
                    .attributes = builder_.AddAttributes(call.attributes),
                    .control_inputs = builder_.AddControlInputs(call.size_producers)});
}

}  // namespace oplens::pte
