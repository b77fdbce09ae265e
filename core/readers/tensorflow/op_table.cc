#include "core/readers/tensorflow/op_table.h"

#include "core/ir/fault_kinds.h"
#include "core/readers/tensorflow/conventions.h"
#include "core/readers/tensorflow/op_def.h"

namespace oplens::tensorflow {

void OpTable::StartMetaGraph(const ProtoReader& op_list) {
  in_scope_.clear();
  op_defs_.clear();
  functions_.clear();
  ForEach(op_list, kOpListOp,
          [&](const ProtoReader& op) { op_defs_.insert_or_assign(StringIn(op.Message(), kOpName), op.Message()); });
}

void OpTable::AddFunction(string_view name, GraphId body, const ProtoReader& signature) {
  if (!functions_.emplace(name, body).second) {
    return context_.builder.NoteFault(MakeFault(faults::kDuplicateFunction, kNoNode, kNoValue,
                                                "two functions are named ", Quoted(name), "; calls lead to the first"));
  }
  op_defs_.insert_or_assign(name, signature);
}

const OpInfo& OpTable::Resolve(string_view name) {
  ModelBuilder& builder = context_.builder;
  Op op{.name = builder.Intern(name), .schema = context_.model.dialect().FindOp("", name)};
  const auto op_def = op_defs_.find(name);
  const bool in_file = op_def != op_defs_.end();

  if (const auto function = functions_.find(name); function != functions_.end()) {
    OpSchema schema = ReadOpDef(context_, op_def->second);
    schema.classes = {"control_flow"};
    op.schema = builder.AddSchema(std::move(schema));
    op.body = function->second;
  } else if (op.schema && op.schema->has_signature) {
    if (in_file) op.schema = WithNewerAttributes(*op.schema, op_def->second);
    const OpInfo*& shared = by_schema_[op.schema];
    if (!shared) shared = &Add(op);
    return *shared;
  } else if (in_file) {
    OpSchema schema = ReadOpDef(context_, op_def->second);
    if (op.schema) schema.classes = op.schema->classes;
    op.schema = builder.AddSchema(std::move(schema));
    op.gap = builder.Intern("the op is not one of TensorFlow's own; only the file's op list describes it");
  } else {
    op.gap = builder.Intern("neither the catalog nor the file describes the op");
  }
  return Add(op);
}

// A release newer than the catalog may have given an op more attributes, and stripped them from its nodes.
const OpSchema* OpTable::WithNewerAttributes(const OpSchema& known, const ProtoReader& op_def) {
  bool has_newer = false;
  ForEach(op_def, kOpAttribute, [&](const ProtoReader& attribute) {
    has_newer = has_newer || !known.FindAttribute(StringIn(attribute.Message(), kAttrDefName));
  });
  if (!has_newer) return &known;
  OpSchema merged = known;
  for (const AttributeSchema& attribute : ReadOpDef(context_, op_def).attributes) {
    if (!known.FindAttribute(attribute.name)) merged.attributes.push_back(attribute);
  }
  return context_.builder.AddSchema(std::move(merged));
}

const OpInfo& OpTable::Add(const Op& op) {
  ModelBuilder& builder = context_.builder;
  builder.Spend(sizeof(OpInfo));
  OpInfo& info = infos_.emplace_back(OpInfo{.id = builder.AddOp(op)});
  if (!op.schema || !op.schema->has_signature) return info;
  info.schema = op.schema;
  for (const OperandSchema& operand : op.schema->outputs) {
    const std::optional<ElementType> element = ParseElementType(operand.type);
    info.outputs.push_back({.element = element.value_or(ElementType::kUnknown),
                            .type = element ? kEmptyString : builder.Intern(operand.type),
                            .count = builder.Intern(operand.count)});
  }
  const OpConventions conventions = ConventionsOf(*op.schema);
  info.value = builder.Intern(conventions.value);
  info.shape = builder.Intern(conventions.shape);
  info.scalar_since = conventions.scalar_since;
  info.is_variable = conventions.is_variable;
  return info;
}

}  // namespace oplens::tensorflow
