#include "core/base/alongside.h"
#include "core/ir/ir_text.h"
#include "core/validation/validate.h"
#include "oplens/v1/model.pb.h"
#include "server/handlers/compiled.h"
#include "server/handlers/costs.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"

namespace oplens::handlers {
namespace {

void DescribePorts(const Model& model, const std::vector<Signature::Port>& ports, Repeated<v1::Value>& out) {
  for (const Signature::Port& port : ports) {
    v1::Value& value = *out.Add();
    Describe(model, port.value, Detail::kInList, value);
    SetText(value.mutable_label(), port.name);
    if (port.type != kUnknownType) SetText(value.mutable_type(), TypeText(model, port.type));
  }
}

void DescribeMetadata(const Model& model, v1::Model& out) {
  const Metadata& metadata = model.metadata();
  SetText(out.mutable_format_version(), metadata.version);
  SetText(out.mutable_producer(), metadata.producer);
  SetText(out.mutable_description(), metadata.description);
  for (const Signature& signature : metadata.signatures) {
    v1::Signature& described = *out.add_signatures();
    SetText(described.mutable_name(), signature.name);
    described.set_graph(static_cast<int32_t>(signature.graph));
    SetText(described.mutable_graph_name(), model[model[signature.graph].name]);
    DescribePorts(model, signature.inputs, *described.mutable_inputs());
    DescribePorts(model, signature.outputs, *described.mutable_outputs());
  }
  for (const Metadata::Opset& opset : metadata.opsets) {
    v1::Opset& described = *out.add_opsets();
    SetText(described.mutable_domain(), opset.domain);
    described.set_version(opset.version);
  }
  for (const Metadata::Property& property : metadata.properties) {
    v1::Property& described = *out.add_properties();
    SetText(described.mutable_name(), property.name);
    SetText(described.mutable_text(), property.text);
    described.set_bytes(static_cast<int64_t>(property.size));
  }
  for (const std::string& warning : metadata.warnings) SetText(out.add_warnings(), warning);
}

void DescribePortNotes(const Model& model, v1::Model& out) {
  for (const Metadata::PortNote& note : model.metadata().port_notes) {
    v1::PortNote& described = *out.add_port_notes();
    SetText(described.mutable_value(), model[model[note.value].name]);
    SetText(described.mutable_name(), note.name);
    SetText(described.mutable_description(), note.description);
    SetText(described.mutable_content(), note.content);
    described.mutable_mean()->Add(note.mean.begin(), note.mean.end());
    described.mutable_deviation()->Add(note.deviation.begin(), note.deviation.end());
    SetText(described.mutable_labels_file(), note.labels_file);
    for (const std::string& label : note.labels) SetText(described.add_labels(), label);
  }
}

void DescribeFiles(const Model& model, v1::Model& out) {
  for (const File::Container& container : model.files()->main().containers()) {
    v1::Container& described = *out.add_containers();
    SetText(described.mutable_kind(), container.kind);
    SetText(described.mutable_member(), container.member);
  }
  out.set_file_bytes(static_cast<int64_t>(model.files()->main().size()));
  for (const Metadata::Attachment& attachment : model.metadata().attachments) {
    v1::RelatedFile& file = *out.add_attachments();
    SetText(file.mutable_name(), attachment.name);
    file.set_bytes(static_cast<int64_t>(attachment.size));
  }
  for (const FileSet::SideFile& side : model.files()->side_files()) {
    v1::RelatedFile& file = *out.add_external_files();
    SetText(file.mutable_name(), side.location);
    SetText(file.mutable_problem(), side.status.message());
    if (side.status.ok()) file.set_bytes(static_cast<int64_t>(side.size()));
  }
}

// Kinds come in the order of their first faults.
void DescribeFaults(const Model& model, std::span<const Fault> faults, v1::Model& out) {
  constexpr int kMostExamples = 10;
  absl::flat_hash_map<string_view, v1::FaultGroup*> groups;
  for (const Fault& fault : faults) {
    v1::FaultGroup*& group = groups[fault.kind];
    if (!group) {
      group = out.add_faults();
      SetText(group->mutable_kind(), fault.kind);
      SetText(group->mutable_says(), std::ranges::find(FaultKinds(), fault.kind, &FaultKind::name)->says);
    }
    group->set_count(group->count() + 1);
    if (group->examples_size() == kMostExamples) continue;
    v1::Fault& example = *group->add_examples();
    SetText(example.mutable_message(), fault.message);
    if (fault.value != kNoValue) SetText(example.mutable_value(), model[model[fault.value].name]);
    if (fault.node == kNoNode) continue;
    example.set_node(model.Address(fault.node));
    SetText(example.mutable_op(), model[model.op(fault.node).name]);
    SetText(example.mutable_node_name(), model[model[fault.node].name]);
  }
}

void DescribeTotals(const Overview& overview, v1::Model& out) {
  out.set_partial_node_count(static_cast<int32_t>(overview.partial_nodes));
  out.set_recorded_origin_count(static_cast<int32_t>(overview.nodes_with_recorded_origin));
  out.set_constant_count(static_cast<int32_t>(overview.constant_count));
  Describe(overview.constants, *out.mutable_constants());
  Describe(overview.op_counts, *out.mutable_op_counts());
}

absl::Status DescribeCost(Call& call, const CostedModel& costed, v1::Model& out) {
  const Model& model = costed.model();
  OPLENS_TRY(cost, costed.Totals(call));
  Describe(model, cost->whole, *out.mutable_cost());
  for (const auto& [input, dims] : costed.assumed()) {
    v1::InputShape& shape = *out.add_cost_input_shapes();
    SetText(shape.mutable_name(), input);
    shape.mutable_dims()->Add(dims.begin(), dims.end());
  }
  out.mutable_cost()->set_assumed_shapes(costed.AssumedText());
  if (cost->runs.size() > 1 && cost->whole.signature) {
    SetText(out.mutable_cost()->mutable_signature(), cost->whole.signature->name);
  }
  for (const RunCost& run : cost->runs) {
    if (!run.signature) continue;
    const auto position = static_cast<int>(run.signature - model.metadata().signatures.data());
    Describe(model, run, *out.mutable_signatures(position)->mutable_cost());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status GetModel(Call& call, const v1::GetModelRequest& request, v1::Model& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  auto validation = Alongside(model.node_count(), [&] { return FaultsOf(call, *loaded); });
  auto counting = Alongside(model.node_count(), [&] {
    return loaded->Derived<Overview>("", call.interrupt(), [&] { return Overview(model); });
  });
  reply.set_name(request.model());
  SetText(reply.mutable_format(), model.format());
  reply.set_node_count(static_cast<int32_t>(model.node_count()));
  reply.set_graph_count(static_cast<int32_t>(model.graph_count()));
  Describe(model, model[kMainGraph].inputs, *reply.mutable_inputs());
  Describe(model, model[kMainGraph].outputs, *reply.mutable_outputs());
  DescribeMetadata(model, reply);
  DescribePortNotes(model, reply);
  DescribeFiles(model, reply);
  DescribeCompiled(model, *reply.mutable_compiled());
  OPLENS_TRY(costed, CostedModel::Open(call, request, *loaded));
  OPLENS_RETURN_IF_ERROR(DescribeCost(call, costed, reply));
  OPLENS_TRY(overview, counting.get());
  DescribeTotals(*overview, reply);
  OPLENS_TRY(faults, validation.get());
  DescribeFaults(model, *faults, reply);
  FitInReply(reply);
  return absl::OkStatus();
}

absl::Status ListGraphs(Call& call, const v1::ListGraphsRequest& request, v1::ListGraphsResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  v1::Graph out;
  const auto add = [&](uint32_t index) {
    const Graph& graph = model[GraphId{index}];
    out.set_index(static_cast<int32_t>(index));
    SetText(out.mutable_name(), model[graph.name]);
    out.set_function(graph.kind == GraphKind::kFunction);
    if (graph.parent != kNoNode) out.set_parent(model.Address(graph.parent));
    out.set_node_count(static_cast<int32_t>(graph.nodes.count));
    Describe(model, graph.inputs, *out.mutable_inputs());
    Describe(model, graph.outputs, *out.mutable_outputs());
    return MoveToList(out, call);
  };
  return FillPage({request, loaded->version()}, model.graph_count(), add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
