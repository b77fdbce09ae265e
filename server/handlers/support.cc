#include <ranges>

#include "core/support/causes.h"
#include "core/support/place/partitions.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/backends.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"
#include "server/handlers/versions.h"

namespace oplens::handlers {
namespace {

// A model on one backend.
struct Placement {
  static absl::StatusOr<Placement> Of(Call& call, const LoadedModel& loaded, ProfileHandle profile) {
    OPLENS_TRY(verdicts, Judge(call, loaded, std::move(profile)));
    OPLENS_TRY(partitions,
               DerivedFrom<Partitions>(call, loaded, *verdicts, [&] { return FormPartitions(verdicts->report); }));
    return Placement{std::move(verdicts), std::move(partitions)};
  }

  const SupportReport& report() const { return verdicts->report; }

  std::shared_ptr<const Verdicts> verdicts;
  std::shared_ptr<const Partitions> partitions;
};

void DescribeCounts(const Placement& placement, v1::SupportSummary& out) {
  const SupportReport& report = placement.report();
  out.set_backend(report.profile().name);
  out.set_supported_count(static_cast<int32_t>(report.count(Verdict::kSupported)));
  out.set_unsupported_count(static_cast<int32_t>(report.count(Verdict::kUnsupported)));
  out.set_unknown_count(static_cast<int32_t>(report.count(Verdict::kUnknown)));
  if (report.profile().partitioning != Partitioning::kNone) {
    out.set_partition_count(static_cast<int32_t>(placement.partitions->groups.size()));
  }
}

// Writes the parts of a CheckSupport reply.
struct SupportWriter {
  // With `only`, leaves out the reasons of other rules.
  void Node(NodeId node, v1::NodeVerdict& out, const Rule* only = nullptr) const {
    const Outcome& outcome = report.outcome(node);
    Identify(report.model(), node, out);
    out.set_verdict(ToProto(outcome.verdict));
    for (const string_view name : outcome.becomes) SetText(out.add_becomes(), name);
    if (outcome.verdict == Verdict::kSupported) {
      const uint32_t partition = partitions.groups.empty() ? kNoPartition : partitions.of_node[Index(node)];
      if (partition != kNoPartition) out.set_partition(static_cast<int32_t>(partition));
      return;
    }
    for (const Reason& reason : report.Explain(node)) {
      if (!only || reason.rule == only) Describe(reason, *out.add_reasons());
    }
    provenance.Describe(node, *out.mutable_origins());
    out.set_splits_partitions(std::ranges::binary_search(mends.single_nodes, node));
  }

  v1::SupportSummary Causes() const {
    constexpr size_t kExamples = 4;
    constexpr size_t kSplitters = 8;
    v1::SupportSummary out;
    for (const Cause& cause : FindCauses(report)) {
      const Rule& rule = report.profile()[cause.finding.rule];
      v1::Cause& described = *out.add_causes();
      Describe(report.profile(), rule, *described.mutable_rule());
      described.set_verdict(ToProto(cause.finding.verdict));
      described.set_node_count(static_cast<int32_t>(cause.nodes.size()));
      Describe(CountOps(report.model(), cause.nodes), *described.mutable_ops());
      for (const NodeId node : PickExamples(report.model(), cause.nodes, kExamples)) {
        Node(node, *described.add_examples(), &rule);
      }
    }
    out.set_splitter_count(static_cast<int32_t>(mends.single_nodes.size()));
    for (const NodeId node : mends.single_nodes | std::views::take(kSplitters)) Node(node, *out.add_splitters());
    for (const Mend& mend : mends.by_cause) {
      v1::Mend& described = *out.add_mends();
      for (const RuleId rule : mend.rules) described.add_rules(report.profile()[rule].id);
      described.set_node_count(static_cast<int32_t>(mend.nodes.size()));
      Describe(CountOps(report.model(), mend.nodes), *described.mutable_ops());
      described.set_partitions_saved(static_cast<int32_t>(mend.partitions_saved));
    }
    FitInReply(out, kHeaderBytes);
    return out;
  }

  void Group(uint32_t index, const Border& border, v1::Partition& out) const {
    constexpr size_t kMostValues = 10'000;  // About as many as fit in a reply.
    const Model& model = report.model();
    const Partition& partition = partitions.groups[index];
    out.set_graph(static_cast<int32_t>(partition.graph));
    out.set_index(static_cast<int32_t>(index));
    out.set_node_count(static_cast<int32_t>(partition.node_count));
    out.set_first_node(static_cast<int32_t>(model.position(partition.first)));
    out.set_last_node(static_cast<int32_t>(model.position(partition.last)));
    for (const auto& [crossing, described] :
         {std::pair(&border.in, out.mutable_inputs()), {&border.out, out.mutable_outputs()}}) {
      for (const ValueId value : crossing->values | std::views::take(kMostValues)) {
        Describe(model, value, Detail::kInList, *described->add_values());
      }
      described->set_value_count(static_cast<int32_t>(crossing->values.size()));
      if (crossing->values.size() > kMostValues) out.set_truncated(true);
      if (crossing->is_exact) described->set_bytes(static_cast<int64_t>(crossing->bytes));
    }
  }

  const SupportReport& report;
  const Partitions& partitions;
  const Mends& mends;
  const Provenance& provenance;
};

absl::StatusOr<std::vector<Placement>> PlaceOnEach(Call& call, const LoadedModel& loaded,
                                                   std::vector<ProfileHandle> profiles) {
  const Dialect& format = loaded.model().dialect();
  if (profiles.empty()) {
    for (const ProfileInfo* info : call.backends().NewestFor(format)) {
      OPLENS_TRY(profile, call.backends().Find(info->name));
      profiles.push_back(std::move(profile));
    }
  }
  if (profiles.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("no backend takes ", format.name(), " models; describe one in a profile of your own"));
  }
  std::vector<Placement> placements;
  for (ProfileHandle& profile : profiles) {
    OPLENS_TRY(placement, Placement::Of(call, loaded, std::move(profile)));
    placements.push_back(std::move(placement));
  }
  return placements;
}

struct OpVerdicts {
  int32_t supported = 0;
  int32_t unknown = 0;
};

// By OpId.
std::vector<OpVerdicts> CountByOp(const SupportReport& report) {
  const Model& model = report.model();
  std::vector<OpVerdicts> by_op(model.op_count());
  for (const NodeId node : model.nodes()) {
    OpVerdicts& counts = by_op[Index(model[node].op)];
    counts.supported += report.verdict(node) == Verdict::kSupported;
    counts.unknown += report.verdict(node) == Verdict::kUnknown;
  }
  return by_op;
}

void AddCounts(const OpCount& op, const std::vector<OpVerdicts>& by_op, v1::ComparedOp& out) {
  OpVerdicts total;
  for (const OpId version : op.versions) {
    total.supported += by_op[Index(version)].supported;
    total.unknown += by_op[Index(version)].unknown;
  }
  out.add_supported_counts(total.supported);
  out.add_unknown_counts(total.unknown);
}

}  // namespace

absl::Status CheckSupport(Call& call, const v1::CheckSupportRequest& request, v1::CheckSupportResponse& reply) {
  OPLENS_TRY(profile, ChooseBackend(call, request.backend(), request.profile()));
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  OPLENS_TRY(placement, Placement::Of(call, *loaded, profile));
  const SupportReport& report = placement.report();
  const Partitions& partitions = *placement.partitions;
  OPLENS_TRY(mends,
             DerivedFrom<Mends>(call, *loaded, *placement.verdicts, [&] { return FindMends(report, partitions); }));
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  const SupportWriter write{report, partitions, *mends, provenance};

  if (request.page_token().empty()) DescribeCounts(placement, *reply.mutable_summary());
  if (!request.node().empty()) {
    OPLENS_TRY(node, loaded->model().FindNode(request.node()));
    write.Node(node, *reply.add_nodes());
    FitInReply(*reply.mutable_nodes(0));
    return absl::OkStatus();
  }
  if (request.page_token().empty()) {
    OPLENS_TRY(causes, DerivedFrom<v1::SupportSummary>(
                           call, *loaded, *placement.verdicts, [&] { return write.Causes(); }, provenance.cache_key()));
    reply.mutable_summary()->MergeFrom(*causes);
  }
  OPLENS_TRY(borders, DerivedFrom<std::vector<Border>>(call, *loaded, *placement.verdicts,
                                                       [&] { return FindBorders(report, partitions); }));
  const uint32_t nodes = request.omit_nodes() ? 0 : loaded->model().node_count();
  v1::NodeVerdict out;
  const auto add = [&](uint32_t index) {
    if (index < nodes) {
      write.Node(NodeId{index}, out);
      return MoveToList(out, call);
    }
    v1::Partition& partition = *reply.add_partitions();
    write.Group(index - nodes, (*borders)[index - nodes], partition);
    return FitInReply(partition);
  };
  return FillPage({request, CombineVersions(provenance.version(), loaded->version())}, nodes + partitions.groups.size(),
                  add, *reply.mutable_next_page_token());
}

absl::Status CompareBackends(Call& call, const v1::CompareBackendsRequest& request,
                             v1::CompareBackendsResponse& reply) {
  OPLENS_TRY(profiles, ChooseBackends(call, request.backends(), request.profiles()));
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  OPLENS_TRY(placements, PlaceOnEach(call, *loaded, profiles));
  OPLENS_TRY(overview, loaded->Derived<Overview>("", call.interrupt(), [&] { return Overview(model); }));
  if (request.page_token().empty()) {
    for (const Placement& placement : placements) DescribeCounts(placement, *reply.add_backends());
  }

  const uint32_t nodes = request.omit_nodes() ? 0 : model.node_count();
  std::vector<std::shared_ptr<const std::vector<OpVerdicts>>> counts;
  for (const Placement& placement : placements) {
    OPLENS_TRY(by_op, DerivedFrom<std::vector<OpVerdicts>>(call, *loaded, *placement.verdicts,
                                                           [&] { return CountByOp(placement.report()); }));
    counts.push_back(std::move(by_op));
  }
  v1::ComparedNode out;
  const auto add = [&](uint32_t index) {
    if (index < nodes) {
      Identify(model, NodeId{index}, out);
      for (const Placement& placement : placements) {
        out.add_verdicts(ToProto(placement.report().verdict(NodeId{index})));
      }
      return MoveToList(out, call);
    }
    v1::ComparedOp& op = *reply.add_ops();
    Describe(overview->op_counts[index - nodes], *op.mutable_op());
    for (const auto& by_op : counts) AddCounts(overview->op_counts[index - nodes], *by_op, op);
    return FitInReply(op);
  };
  return FillPage({request, loaded->version()}, nodes + overview->op_counts.size(), add,
                  *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
