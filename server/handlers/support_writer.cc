#include "server/handlers/support_writer.h"

#include <ranges>

#include "core/cost/macs.h"
#include "server/handlers/arena.h"
#include "server/handlers/backends.h"
#include "server/handlers/compiled.h"
#include "server/handlers/describe.h"
#include "server/handlers/paging.h"

namespace oplens {
namespace {

// By node, leaving out those of the graphs that a node runs, which are placed on their own. Empty if any is unknown.
std::vector<double> OwnMacs(const Model& costed, const SupportReport& report) {
  MacCounter counter(costed);
  std::vector<double> macs(costed.node_count());
  for (const NodeId node : costed.nodes()) {
    const auto is_placed = [&](GraphId body) { return report.runs(body); };
    if (!report.runs(costed[node].graph) || std::ranges::any_of(BodiesOf(costed, node), is_placed)) continue;
    const std::optional<uint64_t> count = counter.Of(node).amount().value();
    if (!count) return {};
    macs[Index(node)] = static_cast<double>(*count);
  }
  return macs;
}

std::optional<double> MacsShare(const SupportReport& report, std::span<const double> macs) {
  if (report.outcome() == Outcome::kRuns) return 1;
  double taken = 0;
  double all = 0;
  for (const NodeId node : IdRange<NodeId>(0, macs.size())) {
    all += macs[Index(node)];
    taken += report.verdict(node) == Verdict::kSupported ? macs[Index(node)] : 0;
  }
  return all > 0 ? std::optional(taken / all) : std::nullopt;
}

// The first `most` nodes that have as many different ops as can be, in file order.
std::vector<NodeId> PickExamples(const Model& model, std::span<const NodeId> nodes, size_t most) {
  std::vector<NodeId> examples;
  std::vector<bool> op_shown(model.op_count());
  for (const bool new_ops_only : {true, false}) {
    for (const NodeId node : nodes) {
      if (examples.size() == most) break;
      if (new_ops_only ? op_shown[Index(model[node].op)] : std::ranges::count(examples, node) > 0) continue;
      op_shown[Index(model[node].op)] = true;
      examples.push_back(node);
    }
  }
  std::ranges::sort(examples);
  return examples;
}

}  // namespace

absl::StatusOr<SupportWriter> SupportWriter::Open(Call& call, const LoadedModel& loaded, const StackHandle& stack,
                                                  const Provenance& provenance) {
  SupportWriter writer(call, loaded, provenance);
  OPLENS_TRY(verdicts, Judge(call, loaded, stack));
  OPLENS_TRY(partitions,
             DerivedFrom<Partitions>(call, loaded, *verdicts, [&] { return FormPartitions(verdicts->report); }));
  writer.verdicts_ = std::move(verdicts);
  writer.partitions_ = std::move(partitions);
  return writer;
}

absl::Status SupportWriter::FindAdvice(absl::FunctionRef<absl::StatusOr<CostedModel>()> open_costs) {
  const auto find = [&]() -> absl::StatusOr<Advice> {
    std::vector<double> macs;
    if (report().profile().partitioning != Partitioning::kNone && report().outcome() != Outcome::kRuns) {
      OPLENS_TRY(costed, open_costs());
      macs = OwnMacs(costed.model(), report());
    }
    return Advice{FindMends(report(), macs), FindBorders(report(), partitions()), MacsShare(report(), macs)};
  };
  OPLENS_TRY(advice, DerivedFrom<Advice>(*call_, *loaded_, verdicts(), find));
  advice_ = std::move(advice);
  return absl::OkStatus();
}

void SupportWriter::Headline(v1::SupportSummary& out) const {
  const Stack& stack = report().stack();
  out.set_backend(stack.name);
  out.set_describes(report().profile().describes);
  for (size_t i = stack.first() + 1; i < stack.backends.size(); ++i) {
    if (!stack.backends[i].is_default_delegate) out.add_fallbacks(stack[i].name);
  }
  out.set_outcome(ToProto(report().outcome()));
  DescribeCompiled(report().model(), *out.mutable_compiled());
  out.set_supported_count(static_cast<int32_t>(report().count(Verdict::kSupported)));
  out.set_unsupported_count(static_cast<int32_t>(report().count(Verdict::kUnsupported)));
  out.set_unknown_count(static_cast<int32_t>(report().count(Verdict::kUnknown)));
  out.set_never_run_count(static_cast<int32_t>(report().model().node_count()) - out.supported_count() -
                          out.unsupported_count() - out.unknown_count());
  if (report().profile().partitioning != Partitioning::kNone) {
    out.set_partition_count(static_cast<int32_t>(partitions().running_count));
  }
}

absl::Status SupportWriter::Brief(v1::SupportSummary& out) const {
  Headline(out);
  const auto write = [&] { return Causes(1, 1); };
  OPLENS_TRY(causes, DerivedFrom<v1::SupportSummary>(*call_, *loaded_, verdicts(), write, "brief"));
  out.MergeFrom(*causes);
  return absl::OkStatus();
}

absl::Status SupportWriter::Summary(v1::SupportSummary& out) const {
  constexpr size_t kExamples = 4;
  Headline(out);
  const auto write = [&] {
    v1::SupportSummary details = Causes(SIZE_MAX, kExamples);
    Signatures(details);
    Advise(details);
    DescribeArena(report(), *provenance_, details);
    FitInReply(details, kHeaderBytes);
    return details;
  };
  OPLENS_TRY(details, DerivedFrom<v1::SupportSummary>(*call_, *loaded_, verdicts(), write, provenance_->cache_key()));
  out.MergeFrom(*details);
  return absl::OkStatus();
}

void SupportWriter::Node(NodeId node, v1::NodeVerdict& out, const Rule* only) const {
  const Model& model = report().model();
  Identify(model, node, out);
  out.set_verdict(ToProto(report().verdict(node)));
  out.set_never_runs(!report().runs(model[node].graph));
  if (const Profile* backend = report().RunsOn(node); backend && !out.never_runs()) out.set_runs_on(backend->name);
  for (const string_view name : report().Becomes(node)) SetText(out.add_becomes(), name);
  if (const uint32_t partition = partitions().of_node[Index(node)]; partition != kNoPartition) {
    out.set_partition(static_cast<int32_t>(partition));
  }
  if (report().verdict(node) == Verdict::kSupported) return;
  for (const Reason& reason : report().Explain(node)) {
    if (!only || reason.rule == only) Describe(reason, *out.add_reasons());
  }
  provenance_->Describe(node, *out.mutable_origins());
  out.set_splits_partitions(advice_ && std::ranges::binary_search(advice_->mends.single_nodes, node));
}

v1::SupportSummary SupportWriter::Causes(size_t most_causes, size_t most_examples) const {
  const Model& model = report().model();
  v1::SupportSummary out;
  for (const Reason& reason : report().model_reasons()) {
    if (std::cmp_equal(out.model_reasons_size(), most_causes)) break;
    v1::Reason& described = *out.add_model_reasons();
    Describe(reason, described);
    if (reason.node != kNoNode) described.set_node(model.Address(reason.node));
  }
  for (const Cause& cause : FindCauses(report())) {
    if (std::cmp_equal(out.causes_size(), most_causes)) break;
    const Profile& profile = report().stack()[cause.finding.backend];
    const Rule& rule = profile[cause.finding.rule];
    v1::Cause& described = *out.add_causes();
    Describe(profile, rule, *described.mutable_rule());
    described.set_backend(profile.name);
    described.set_verdict(ToProto(cause.finding.verdict));
    described.set_effect(ToProto(cause.finding.effect));
    described.set_node_count(static_cast<int32_t>(cause.nodes.size()));
    described.set_follower_count(static_cast<int32_t>(cause.follower_count));
    Describe(CountOps(model, cause.nodes), *described.mutable_ops());
    for (const NodeId node : PickExamples(model, cause.nodes, most_examples))
      Node(node, *described.add_examples(), &rule);
    const auto lacks_hint = [](const v1::NodeVerdict& example) { return example.reasons(0).hint().empty(); };
    if (std::ranges::any_of(described.examples(), lacks_hint)) described.mutable_rule()->clear_hint();
  }
  return out;
}

void SupportWriter::Signatures(v1::SupportSummary& out) const {
  const Model& model = report().model();
  if (model.metadata().signatures.empty()) return;
  struct Counts {
    int32_t supported = 0;
    int32_t partitions = 0;
  };
  std::vector<Counts> by_graph(model.graph_count());
  for (const NodeId node : model.nodes()) {
    by_graph[Index(model[node].graph)].supported += report().verdict(node) == Verdict::kSupported;
  }
  for (const Partition& partition : partitions().groups) ++by_graph[Index(partition.graph)].partitions;
  for (size_t i = 0; const Signature& signature : model.metadata().signatures) {
    v1::SignatureSupport& described = *out.add_signatures();
    SetText(described.mutable_name(), signature.name);
    described.set_graph(static_cast<int32_t>(signature.graph));
    described.set_outcome(ToProto(report().signature_outcomes()[i++]));
    for (const GraphId graph : report().GraphsOf(signature)) {
      described.set_node_count(described.node_count() + static_cast<int32_t>(model[graph].nodes.count));
      described.set_supported_count(described.supported_count() + by_graph[Index(graph)].supported);
      if (report().profile().partitioning == Partitioning::kNone) continue;
      described.set_partition_count(described.partition_count() + by_graph[Index(graph)].partitions);
    }
  }
}

void SupportWriter::Advise(v1::SupportSummary& out) const {
  constexpr size_t kSplitters = 8;
  constexpr size_t kExamples = 3;
  const Model& model = report().model();
  const Mends& mends = advice_->mends;
  if (advice_->macs_share) out.set_macs_share(*advice_->macs_share);
  const auto is_exact = [](const Border& border) { return border.in.is_exact && border.out.is_exact; };
  const auto borders = std::span(advice_->borders).first(partitions().running_count);
  if (!borders.empty() && std::ranges::all_of(borders, is_exact)) {
    Amount bytes;
    for (const Border& border : borders) (bytes += border.in.bytes) += border.out.bytes;
    if (const std::optional<uint64_t> known = bytes.value()) out.set_crossing_bytes(static_cast<int64_t>(*known));
  }
  out.set_splitter_count(static_cast<int32_t>(mends.single_nodes.size()));
  for (const NodeId node : mends.single_nodes | std::views::take(kSplitters)) Node(node, *out.add_splitters());
  for (const Mend& mend : mends.by_cause) {
    v1::Mend& described = *out.add_mends();
    for (const RuleId rule : mend.rules) described.add_rules(report().profile()[rule].id);
    described.set_node_count(static_cast<int32_t>(mend.nodes.size()));
    Describe(CountOps(model, mend.nodes), *described.mutable_ops());
    described.set_partitions_saved(static_cast<int32_t>(mend.partitions_saved));
    described.set_nodes_gained(static_cast<int32_t>(mend.nodes_gained));
    constexpr double kMostMacs = 0x1p62;
    if (advice_->macs_share)
      described.set_macs_gained(static_cast<int64_t>(std::clamp(mend.macs_gained, 0.0, kMostMacs)));
    for (const NodeId node : PickExamples(model, mend.nodes, kExamples)) Node(node, *described.add_examples());
  }
}

void SupportWriter::Group(uint32_t index, v1::Partition& out) const {
  constexpr size_t kMostValues = 10'000;  // About as many as fit in a reply.
  const Model& model = report().model();
  const Partition& partition = partitions().groups[index];
  const Border& border = advice_->borders[index];
  out.set_graph(static_cast<int32_t>(partition.graph));
  out.set_index(static_cast<int32_t>(index));
  out.set_node_count(static_cast<int32_t>(partition.node_count));
  out.set_first_node(static_cast<int32_t>(model.position(partition.first)));
  out.set_last_node(static_cast<int32_t>(model.position(partition.last)));
  for (const auto& [crossing, described] :
       {std::pair(&border.in, out.mutable_inputs()), {&border.out, out.mutable_outputs()}}) {
    for (const ValueId value : crossing->values | std::views::take(kMostValues)) {
      // A value that a rewrite made is only in the placed graph.
      const bool is_in_file = Index(value) < model.value_count();
      Describe(is_in_file ? model : *report().first_run().placement().graph.model, value, Detail::kInList,
               *described->add_values());
    }
    described->set_value_count(static_cast<int32_t>(crossing->values.size()));
    if (crossing->values.size() > kMostValues) out.set_truncated(true);
    if (crossing->is_exact) described->set_bytes(static_cast<int64_t>(crossing->bytes));
  }
}

}  // namespace oplens
