#include "core/readers/tflite/operators.h"

#include "core/ir/fault_kinds.h"

namespace oplens::tflite {
namespace {

// The code was first one byte. It is now also in a wider field, with 127 in the byte if it does not fit there.
int32_t BuiltinCode(const Table& code, const Flavor& flavor) {
  const int32_t narrow = code.Get<int8_t>(code_field::kByteCode);  // NOLINT(bugprone-signed-char-misuse)
  const int32_t wide = code.Get<int32_t>(code_field::kCode);
  if (flavor.has_negative_opcodes) return narrow == INT8_MAX ? wide : narrow;
  return std::max(narrow, wide);
}

}  // namespace

OperatorReader::OperatorReader(const ModelFile& file, const DialectEncoding& dialect, const TensorReader& tensors)
    : file_(file),
      builder_(file.builder),
      dialect_(dialect),
      tensors_(tensors),
      codes_(file.root.Children(model_field::kOperatorCodes)) {
  builder_.Spend(uint64_t{codes_.size()} * sizeof(void*));
  by_code_index_.resize(codes_.size());
}

void OperatorReader::Read(const Table& op, GraphId graph) {
  KnownOp& known = OpAt(op.Get<uint32_t>(operator_field::kCodeIndex));
  if (!known.options && builder_[known.id].schema) {
    constexpr uint64_t kBytesOfOptionsReader = 2048;
    builder_.Spend(kBytesOfOptionsReader);
    known.options.emplace(file_, dialect_, known.id);
  }
  Node node{.op = known.id, .graph = graph};
  const bool lacks_options = known.options && !known.options->Read(op, node);
  NoteStrayOptions(op, builder_[known.id]);
  node.inputs = ReadOperands(op, operator_field::kInputs, node);
  node.outputs = ReadOperands(op, operator_field::kOutputs, node);
  if (!operands_.empty() && operands_.front() != kNoValue) node.name = builder_[operands_.front()].name;
  builder_.AddNode(node);
  if (lacks_options) builder_.NoteLackOfOptions();
  if (op.Has(operator_field::kIntermediates)) ReadIntermediates(op, graph);
}

// An op has either a table or custom options, and keeps the wrong ones if a tool changes only its code.
void OperatorReader::NoteStrayOptions(const Table& op, const Op& kind) {
  const auto note = [&](string_view what) {
    builder_.NoteFault(MakeFault(faults::kForeignOptions, NextNode(), kNoValue, "it has ", what, ", which ",
                                 builder_.model()[kind.name], " does not take"));
  };
  if (kind.schema && kind.domain == kEmptyString) {
    if (op.Range(operator_field::kCustomOptions).size > 0) note("custom options");
    return;
  }
  const uint8_t member = op.Get<uint8_t>(operator_field::kOptionsMember);
  if (member == 0 || dialect_.empty_tables[0][member]) return;
  if (const string_view name = dialect_.TableName(1, member); !name.empty()) note(name);
}

void OperatorReader::AddUnusedCodes() {
  for (uint32_t i = 0; i < codes_.size(); ++i) file_.ReadOrWarn("an unused operator code", [&] { OpAt(i); });
}

OperatorReader::KnownOp& OperatorReader::OpAt(uint32_t code_index) {
  if (code_index >= codes_.size()) {
    builder_.NoteFault(MakeFault(faults::kDanglingOperatorCode, NextNode(), kNoValue, "operator code ", code_index,
                                 " does not exist: there are ", codes_.size()));
    return Known({.name = builder_.Intern("NO_OPCODE"), .gap = builder_.Intern("its operator code does not exist")});
  }
  KnownOp*& known = by_code_index_[code_index];
  if (!known) known = &Known(Describe(codes_[code_index]));
  return *known;
}

OperatorReader::KnownOp& OperatorReader::Known(const Op& op) {
  KnownOp*& known = by_identity_[{op.domain, op.name, op.version}];
  if (!known) {
    builder_.Spend(sizeof(KnownOp));
    known = &ops_.emplace_back();
    known->id = builder_.AddOp(op);
  }
  return *known;
}

Op OperatorReader::Describe(const Table& code) const {
  const Dialect& dialect = builder_.model().dialect();
  const int32_t number = BuiltinCode(code, file_.flavor);
  Op op{.version = code.Get<int32_t>(code_field::kVersion, 1), .schema = dialect.FindOp(number)};
  if (!op.schema) {
    op.name = builder_.Intern(absl::StrCat("OPCODE_", number));
    op.gap = builder_.Intern(absl::StrCat("opcode ", number, " is not in the catalog, so its options are not read"));
  } else if (op.schema->name == "CUSTOM") {
    const string_view custom_code = code.Bytes(code_field::kCustomCode);
    op.domain = builder_.Intern(kCustomDomain);
    op.name = builder_.Intern(custom_code);
    if (const OpSchema* own = dialect.FindOp(kCustomDomain, custom_code)) op.schema = own;
  } else {
    op.name = builder_.Intern(op.schema->name);
  }
  return op;
}

Slice<ValueId> OperatorReader::ReadOperands(const Table& op, FieldId field, Node& node) {
  const Scalars<int32_t> indices = op.Vector<int32_t>(field);
  const TensorRun& run = file_.tensors[Index(node.graph)];
  operands_.clear();
  for (uint32_t i = 0; i < indices.size(); ++i) {
    const int32_t index = indices[i];
    const bool exists = static_cast<uint32_t>(index) < run.count;
    operands_.push_back(exists ? ValueId{run.first + index} : kNoValue);
    if (!exists && index != -1) {
      builder_.NoteFault(MakeFault(faults::kDanglingTensor, NextNode(), kNoValue, "tensor ", index,
                                   " does not exist: there are ", run.count));
      node.gap = builder_.Intern("it refers to a tensor that does not exist");
    }
    if (node.gap == kEmptyString) node.gap = tensors_.Gap(operands_.back());
  }
  return builder_.AddOperands(operands_);
}

// Few ops read these, so a tool that renumbers tensors may leave them dangling in a model that still runs.
void OperatorReader::ReadIntermediates(const Table& op, GraphId graph) {
  const Scalars<int32_t> indices = op.Vector<int32_t>(operator_field::kIntermediates);
  if (indices.empty()) return;
  const TensorRun& run = file_.tensors[Index(graph)];
  operands_.clear();
  for (uint32_t i = 0; i < indices.size(); ++i) {
    operands_.push_back(static_cast<uint32_t>(indices[i]) < run.count ? run.At(indices[i]) : kNoValue);
  }
  builder_.AddIntermediates(operands_);
}

}  // namespace oplens::tflite
