#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/search/node_filter.h"
#include "core/summary/listing.h"
#include "core/summary/summary.h"
#include "oplens/v1/node.pb.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/costs.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"

namespace oplens::handlers {
namespace {

// More would not fit in a reply, so they are not even built.
constexpr int kMostOperands = 50'000;

absl::StatusOr<std::shared_ptr<const SymbolTable>> Symbols(const Call& call, const LoadedModel& loaded) {
  return loaded.Derived<SymbolTable>("", call.interrupt(), [&] { return SymbolTable(loaded.model()); });
}

// Of the graph that the request's backend runs.
absl::StatusOr<std::shared_ptr<const SymbolTable>> RewrittenSymbols(Call& call, const LoadedModel& loaded,
                                                                    const v1::DumpModelRequest& request) {
  OPLENS_TRY(stack, ChooseBackend(call, request.backend(), request.profile()));
  OPLENS_TRY(verdicts, JudgeForGraph(call, loaded, stack));
  using SymbolsAndOwner = std::pair<std::shared_ptr<const Verdicts>, SymbolTable>;  // The verdicts own that graph.
  const auto make = [&] {
    return SymbolsAndOwner(verdicts, SymbolTable(*verdicts->report.first_run().placement().graph.model));
  };
  OPLENS_TRY(kept, DerivedFrom<SymbolsAndOwner>(call, loaded, *verdicts, make));
  return std::shared_ptr<const SymbolTable>(kept, &kept->second);
}

v1::NodeKind KindOf(EntryKind kind) {
  switch (kind) {
    case EntryKind::kOperator:
      return v1::NODE_KIND_OPERATOR;
    case EntryKind::kInput:
      return v1::NODE_KIND_INPUT;
    case EntryKind::kConstant:
    case EntryKind::kMadeUpConstant:
      return v1::NODE_KIND_CONSTANT;
    case EntryKind::kVariable:
      return v1::NODE_KIND_VARIABLE;
    case EntryKind::kOmitted:
      return v1::NODE_KIND_OMITTED;
    case EntryKind::kResult:
      return v1::NODE_KIND_RESULT;
    case EntryKind::kOutput:
      return v1::NODE_KIND_OUTPUT;
  }
  return v1::NODE_KIND_UNSPECIFIED;
}

void AddField(Repeated<v1::Field>& fields, string_view name, string_view value) {
  v1::Field& field = *fields.Add();
  SetText(field.mutable_name(), name);
  SetText(field.mutable_value(), value);
}

void DescribeOperands(const Model& model, NodeId node, Side side, Detail detail, v1::Node& out) {
  Repeated<v1::Value>& operands = side == Side::kInputs ? *out.mutable_inputs() : *out.mutable_outputs();
  for (const OperandGroup& group : GroupOperands(model, node, side)) {
    for (const ValueId value : group.values) {
      if (operands.size() == kMostOperands) return out.set_truncated(true);
      v1::Value& operand = *operands.Add();
      Describe(model, value, detail, operand);
      if (group.schema) SetText(operand.mutable_label(), group.schema->name);
    }
  }
}

void DescribeBasics(const Model& model, const Entry& entry, Detail detail, v1::Node& out) {
  out.set_kind(KindOf(entry.kind));
  out.set_state(v1::STATE_COMPLETE);
  if (entry.kind == EntryKind::kOperator) {
    Identify(model, entry.node, out);
    DescribeOperands(model, entry.node, Side::kOutputs, detail, out);
    if (const string_view gap = Gap(model, entry.node); !gap.empty()) {
      out.set_state(v1::STATE_PARTIAL);
      SetText(out.add_comments(), gap);
    }
    return;
  }
  out.set_graph(static_cast<int32_t>(entry.graph));
  out.set_index(-1);
  SetText(out.mutable_op(), OpName(model, entry));
  if (entry.value == kNoValue) return;
  SetText(out.mutable_name(), model[model[entry.value].name]);
  Describe(model, entry.value, detail, entry.kind == EntryKind::kOutput ? *out.add_inputs() : *out.add_outputs());
}

void DescribeInFull(const SymbolTable& symbols, const Provenance& provenance, EntryId id, Detail detail,
                    v1::Node& out) {
  const Model& model = symbols.model();
  const Entry& entry = symbols[id];
  DescribeBasics(model, entry, detail, out);
  out.set_symbol(symbols.Symbol(id, entry.graph));
  SetText(out.mutable_qualified_op(), QualifiedOpName(model, entry));
  ForEachArg(symbols, id, [&](string_view label, string_view value) {
    out.args_size() == kMostOperands ? out.set_truncated(true) : AddField(*out.mutable_args(), label, value);
  });
  if (entry.kind != EntryKind::kOperator) return;

  const NodeId node = entry.node;
  if (const StringId domain = model.op(node).domain; domain != kEmptyString)
    SetText(out.mutable_domain(), model[domain]);
  out.set_version(model.op(node).version);
  DescribeOperands(model, node, Side::kInputs, detail, out);
  for (const NodeId control : model[model[node].control_inputs])
    SetText(out.add_control_inputs(), model[model[control].name]);
  ForEachAttribute(model, node, [&](const Attribute& attribute) {
    AddField(*out.mutable_attributes(), model[attribute.name], AttributeText(model, attribute));
  });
  for (const string_view name : ClassesOf(model, node)) SetText(out.add_classes(), name);
  provenance.Describe(node, *out.mutable_origins());
}

NodeQuery FromProto(const v1::NodeFilter& filter) {
  const auto list = [](const Repeated<std::string>& items) { return std::vector(items.begin(), items.end()); };
  return {.ops = list(filter.ops()),
          .classes = list(filter.classes()),
          .name_pattern = filter.name_pattern(),
          .scope = filter.scope(),
          .element_types = list(filter.element_types()),
          .origin = filter.origin(),
          .graph = filter.graph()};
}

// Null if the filter asks for no verdict.
absl::StatusOr<std::shared_ptr<const Verdicts>> VerdictsFor(Call& call, const LoadedModel& loaded,
                                                            const v1::NodeFilter& filter) {
  const bool has_backend = !filter.backend().empty() || filter.has_profile();
  if (has_backend == filter.verdicts().empty()) {
    return absl::InvalidArgumentError("to filter by verdict, give both a verdict and a backend");
  }
  if (!has_backend) return nullptr;
  OPLENS_TRY(profile, ChooseBackend(call, filter.backend(), filter.profile()));
  return Judge(call, loaded, profile);
}

}  // namespace

absl::Status GetNode(Call& call, const v1::GetNodeRequest& request, v1::Node& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  OPLENS_TRY(node, loaded->model().FindNode(request.node()));
  OPLENS_TRY(symbols, Symbols(call, *loaded));
  DescribeInFull(*symbols, Provenance(loaded->model()), symbols->Of(node), Detail::kWhole, reply);
  OPLENS_TRY(costed, CostedModel::Open(call, request, *loaded));
  OPLENS_TRY(costs, costed.ByNode(call));
  Describe((*costs)[node], *reply.mutable_cost());
  Describe(costed.model(), costs->GapsOf(costed.model(), node), *reply.mutable_cost());
  reply.mutable_cost()->set_assumed_shapes(costed.AssumedText());
  FitInReply(reply);
  return absl::OkStatus();
}

absl::Status ListNodes(Call& call, const v1::ListNodesRequest& request, v1::ListNodesResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  OPLENS_TRY(symbols, Symbols(call, *loaded));
  const Provenance provenance(loaded->model());
  OPLENS_TRY(filter, loaded->Derived<NodeFilter>(request.filter().SerializeAsString(), call.interrupt(),
                                                 [&] { return NodeFilter::Make(model, FromProto(request.filter())); }));
  OPLENS_TRY(verdicts, VerdictsFor(call, *loaded, request.filter()));
  const auto is_wanted = [&](const Entry& entry) {
    if (entry.kind != EntryKind::kOperator) {
      return request.include_virtual() && !verdicts && filter->Matches(entry.graph, entry.value);
    }
    return filter->Matches(entry.node) &&
           (!verdicts ||
            std::ranges::count(request.filter().verdicts(), ToProto(verdicts->report.verdict(entry.node))));
  };
  v1::Node out;
  const auto add = [&](uint32_t index) {
    const EntryId id{index};
    const Entry& entry = (*symbols)[id];
    if (!is_wanted(entry)) return kSkipped;
    if (request.view() == v1::NODE_VIEW_BASIC) {
      DescribeBasics(model, entry, Detail::kInList, out);
    } else {
      DescribeInFull(*symbols, provenance, id, Detail::kInList, out);
    }
    return MoveToList(out, call);
  };
  return FillPage({request, loaded->version()}, symbols->size(), add, *reply.mutable_next_page_token());
}

absl::Status DumpModel(Call& call, const v1::DumpModelRequest& request, v1::DumpModelResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const bool has_backend = !request.backend().empty() || request.has_profile();
  OPLENS_TRY(symbols, has_backend ? RewrittenSymbols(call, *loaded, request) : Symbols(call, *loaded));
  const auto add = [&](uint32_t index) {
    size_t bytes = 0;
    ListEntry(*symbols, EntryId{index}, request.types(), [&](string_view line) {
      SetText(reply.add_lines(), line);
      bytes += line.size();
    });
    return bytes;
  };
  OPLENS_RETURN_IF_ERROR(
      FillPage({request, loaded->version()}, symbols->size(), add, *reply.mutable_next_page_token()));
  FitInReply(reply);
  return absl::OkStatus();
}

}  // namespace oplens::handlers
