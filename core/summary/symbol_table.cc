#include "core/summary/symbol_table.h"

#include <nlohmann/json.hpp>

namespace oplens {
namespace {

bool CanHaveSeveralResults(const Model& model, NodeId node) {
  const OpSchema* schema = model.op(node).schema;
  const auto is_variadic = [](const OperandSchema& output) { return output.arity == Arity::kVariadic; };
  return model.outputs(node).size() > 1 || (schema && std::ranges::any_of(schema->outputs, is_variadic));
}

std::vector<string_view> MadeUpOptions(const Model& model) {
  std::vector<string_view> options(model.op_count());
  const nlohmann::json* by_op = model.dialect().Setting("option_for_last_operand");
  for (const OpId op : model.ops()) {
    if (!by_op || !model[op].schema) continue;
    const auto option = by_op->find(model[op].schema->name);
    if (option != by_op->end()) options[Index(op)] = option->get_ref<const std::string&>();
  }
  return options;
}

}  // namespace

SymbolTable::SymbolTable(const Model& model)
    : model_(model),
      of_node_(model.node_count()),
      of_value_(model.value_count(), kNoEntry),
      made_up_options_(MadeUpOptions(model)) {
  std::vector<std::vector<ValueId>> stored(model.graph_count());
  for (const ValueId id : model.values()) {
    const Value& value = model[id];
    if (value.producer == kNoNode && (value.constant != kNoConstant || value.is_variable)) {
      stored[Index(value.graph)].push_back(id);
    }
  }
  for (const GraphId graph : model.graphs()) {
    graph_starts_.push_back(entries_.size());
    for (uint32_t port = 0; const ValueId input : model[model[graph].inputs]) {
      // TensorFlow's inputs are operators of their own.
      if (input != kNoValue && model[input].producer == kNoNode)
        AddValue({EntryKind::kInput, graph, kNoNode, input, port});
      ++port;
    }
    for (const ValueId value : stored[Index(graph)]) {
      AddValue(
          {model[value].constant != kNoConstant ? EntryKind::kConstant : EntryKind::kVariable, graph, kNoNode, value});
    }
    for (const NodeId node : model.nodes(graph)) AddOperator(node);
    for (uint32_t port = 0; const ValueId output : model[model[graph].outputs]) {
      entries_.Add({EntryKind::kOutput, graph, kNoNode, output, port++});
    }
  }
}

void SymbolTable::AddValue(const Entry& entry) {
  if (EntryId& id = of_value_[Index(entry.value)]; id == kNoEntry) id = EntryId{entries_.Add(entry)};
}

void SymbolTable::AddOperator(NodeId node) {
  const GraphId graph = model_[node].graph;
  uint32_t port = 0;
  for (const ValueId input : model_.inputs(node)) {
    if (input == kNoValue) entries_.Add({EntryKind::kOmitted, graph, node, kNoValue, port});
    ++port;
  }
  if (MadeUpOperand(node)) entries_.Add({EntryKind::kMadeUpConstant, graph, node, kNoValue, port});
  const EntryId self = of_node_[Index(node)] = EntryId{entries_.Add({EntryKind::kOperator, graph, node})};

  const bool several = CanHaveSeveralResults(model_, node);
  for (port = 0; const ValueId output : model_.outputs(node)) {
    if (output != kNoValue) {
      const EntryId supplier = several ? EntryId{entries_.Add({EntryKind::kResult, graph, node, output, port})} : self;
      if (model_[output].producer == node) of_value_[Index(output)] = supplier;
    }
    ++port;
  }
}

const Attribute* SymbolTable::MadeUpOperand(NodeId node) const {
  const string_view option = made_up_options_[Index(model_[node].op)];
  if (option.empty() || model_.inputs(node).size() + 1 != model_.op(node).schema->inputs.size()) return nullptr;
  return model_.FindAttribute(node, option);
}

std::string SymbolTable::Symbol(EntryId id, GraphId seen_from) const {
  if (id == kNoEntry) return "(null)";
  const GraphId graph = (*this)[id].graph;
  const uint32_t number = Index(id) - Index(first(graph));
  return graph == seen_from ? absl::StrCat("%", number) : absl::StrCat("%", Index(graph), ":", number);
}

}  // namespace oplens
