#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <ranges>

#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"
#include "client/cli/output/compiled_phrases.h"
#include "client/cli/output/origin_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/verdict_phrases.h"
#include "client/cli/reports/arena_report.h"

namespace oplens::cli {
namespace {

constexpr int kPartitionsShown = 8;
constexpr int kPartitionsFetched = 500;  // To count those of each graph.
constexpr int kMendsShown = 3;

// "3 GATHER, 1 CAST".
std::string OpsText(const google::protobuf::RepeatedPtrField<v1::OpCount>& ops) {
  constexpr int kMostNamed = 8;
  std::string text;
  for (int i = 0; i < std::min(ops.size(), kMostNamed); ++i) {
    absl::StrAppend(&text, i ? ", " : "", Number(ops[i].count()), " ", ops[i].op());
  }
  if (ops.size() > kMostNamed) absl::StrAppend(&text, " and ", Count(ops.size() - kMostNamed, "other op"));
  return text;
}

// What the node's one reason saw, unless that only repeats its op.
std::string SeenText(const v1::NodeVerdict& node) {
  if (node.reasons().empty()) return "";
  const v1::Reason& reason = node.reasons(0);
  return reason.rule() == "op-listed" && absl::EndsWith(reason.seen(), "." + node.op()) ? "" : reason.seen();
}

void PrintCause(Terminal& out, const v1::SupportSummary& summary, const v1::Cause& cause) {
  const Cell effect = EffectCell(cause.effect());
  const bool is_first = absl::StartsWith(summary.backend(), cause.backend());
  out.EndLine().Write(effect.text, effect.style).Write(": " + OpsText(cause.ops()), Style::kBold);
  if (cause.follower_count() > 0) out.Write(", and " + Count(cause.follower_count(), "node") + " with them");
  out.Line(absl::StrCat("  [", is_first ? "" : cause.backend() + " ", cause.rule().id(), "]"), Style::kFaint);
  out.Line("  " + cause.rule().says());
  {
    Table table(out, "  ");
    for (const v1::NodeVerdict& node : cause.examples()) {
      const std::string address = Address(node);
      // A chain shows which of its steps the rule is about; a single step tells nothing.
      const std::string chain = node.becomes_size() > 1 ? ChainText(node.op(), node.becomes()) : node.op();
      const std::string from = "from " + OriginsText(node.origins());
      const std::string seen = SeenText(node);
      table.Add({address, {chain, Style::kBold}, seen.empty() ? Cell(from, Style::kFaint) : Cell(seen)});
      if (!seen.empty()) table.Add({"", "", {from, Style::kFaint}});
    }
  }
  if (const int more = cause.node_count() - cause.examples_size(); more > 0) {
    out.Line(absl::StrCat("  and ", Number(more), " more; --all lists every node"), Style::kFaint);
  }
  if (!cause.rule().hint().empty()) out.Line("  hint: " + cause.rule().hint());
}

std::string CrossingText(const v1::Crossing& crossing) {
  return absl::StrCat(Count(crossing.value_count(), "tensor"), ", ",
                      crossing.has_bytes() ? Bytes(crossing.bytes()) : "? B");
}

// "0:5..14", or "0:16" for one node.
std::string RangeText(const v1::Partition& partition) {
  const std::string first = absl::StrCat(partition.graph(), ":", partition.first_node());
  return partition.node_count() == 1 ? first : absl::StrCat(first, "..", partition.last_node());
}

void PrintPartitions(Terminal& out, const v1::CheckSupportResponse& reply) {
  const v1::SupportSummary& summary = reply.summary();
  if (summary.partition_count() == 0 || summary.outcome() == v1::OUTCOME_RUNS) return;
  out.EndLine().Write("Partitions", Style::kBold);
  out.Line(summary.has_crossing_bytes() ? absl::StrCat("  ", Bytes(summary.crossing_bytes()), " cross their borders")
                                        : "");
  const int shown = std::min({summary.partition_count(), reply.partitions_size(), kPartitionsShown});
  {
    Table table(out, "  ", "r r");
    for (const v1::Partition& partition : reply.partitions() | std::views::take(shown)) {
      table.Add({absl::StrCat(partition.index()), RangeText(partition), Count(partition.node_count(), "node"),
                 "in: " + CrossingText(partition.inputs()), "out: " + CrossingText(partition.outputs())});
    }
  }
  if (const int more = summary.partition_count() - shown; more > 0) {
    out.Line(absl::StrCat("  and ", Number(more), " more; --json lists all"), Style::kFaint);
  }
}

// "move 12 nodes and 3,100 MACs to the backend, and leave 2 partitions".
std::string GainText(const v1::SupportSummary& summary, const v1::Mend& mend) {
  std::string text = "move " + Count(mend.nodes_gained(), "node");
  if (mend.macs_gained() > 0) absl::StrAppend(&text, " and ", Number(mend.macs_gained()), " MACs");
  absl::StrAppend(&text, " to the backend");
  if (mend.partitions_saved() <= 0) return text;
  return absl::StrCat(text, ", and leave ", Count(summary.partition_count() - mend.partitions_saved(), "partition"));
}

void PrintMends(Terminal& out, const v1::SupportSummary& summary) {
  if (summary.mends().empty()) return;
  out.EndLine().Line("What to mend first", Style::kBold);
  for (const v1::Mend& mend : summary.mends() | std::views::take(kMendsShown)) {
    out.Write(absl::StrCat("  Mending ", OpsText(mend.ops()), " would ", GainText(summary, mend)))
        .Line("  [" + absl::StrJoin(mend.rules(), ", ") + "]", Style::kFaint);
    std::vector<std::string> layers;
    for (const v1::NodeVerdict& node : mend.examples()) {
      std::string layer = LayersText(node);
      if (!layer.empty() && std::ranges::count(layers, layer) == 0) layers.push_back(std::move(layer));
    }
    if (layers.empty()) continue;
    out.Line(
        absl::StrCat("    in ", absl::StrJoin(layers, "; "), mend.node_count() > mend.examples_size() ? "; ..." : ""),
        Style::kFaint);
  }
}

void PrintBlame(Terminal& out, const v1::SupportSummary& summary) {
  if (summary.splitters().empty()) return;
  out.EndLine().Line("Layers that each split a partition in two", Style::kBold);
  {
    Table table(out, "  ");
    for (const v1::NodeVerdict& node : summary.splitters()) {
      table.Add(
          {Address(node), {node.op(), Style::kBold}, node.origins().empty() ? "an unknown layer" : LayersText(node)});
    }
  }
  if (const int more = summary.splitter_count() - summary.splitters_size(); more > 0) {
    out.Line(absl::StrCat("  and ", Number(more), " more; --all marks every such node"), Style::kFaint);
  }
}

// "8 partitions, and 5 more in graphs that it calls". One total if the reply does not list them all.
std::string PartitionsText(const v1::CheckSupportResponse& reply, const v1::SignatureSupport& signature) {
  const int all = reply.summary().partition_count();
  const int64_t own =
      std::ranges::count(reply.partitions() | std::views::take(all), signature.graph(), &v1::Partition::graph);
  if (reply.partitions_size() < all || own == 0 || own >= signature.partition_count())
    return Count(signature.partition_count(), "partition");
  return absl::StrCat(Count(own, "partition"), ", and ", Number(signature.partition_count() - own),
                      " more in graphs that it calls");
}

// The conclusion comes first: "Does not run on tflite-micro@2026.10: EXP (0:7, in attention/softmax)".
void PrintHeadline(Terminal& out, const v1::CheckSupportResponse& reply) {
  const v1::SupportSummary& summary = reply.summary();
  const Cell outcome = OutcomeCell(summary);
  std::string words(outcome.text);
  words[0] = absl::ascii_toupper(words[0]);
  out.Write(words, outcome.style).Write(" on ").Write(BackendText(summary), Style::kBold).Write(": ");
  if (summary.outcome() < v1::OUTCOME_FALLS_BACK) {
    out.Line(WorstCauseText(summary));
  } else {
    const bool names_fallback = summary.outcome() == v1::OUTCOME_FALLS_BACK && !summary.fallbacks().empty();
    out.Line(absl::StrCat("it takes ", TakenText(summary),
                          names_fallback ? "; the rest falls back to " + summary.fallbacks(0) : ""));
  }
  PrintCompiled(
      out, summary.compiled(),
      summary.supported_count() + summary.unsupported_count() + summary.unknown_count() + summary.never_run_count());
  if (summary.never_run_count() > 0) {
    out.Line("Not counted: " + Count(summary.never_run_count(), "node") + " in graphs that never run", Style::kFaint);
  }
  if (summary.signatures_size() < 2) return;
  Table table(out, "  ");
  for (const v1::SignatureSupport& signature : summary.signatures()) {
    std::string taken =
        absl::StrCat(Number(signature.supported_count()), " of ", Count(signature.node_count(), "node"));
    if (signature.partition_count() > 0) absl::StrAppend(&taken, ", in ", PartitionsText(reply, signature));
    table.Add({{signature.name(), Style::kBold},
               OutcomeCell(signature.outcome()),
               signature.outcome() == v1::OUTCOME_FAILS ? "" : taken});
  }
}

void PrintModelReasons(Terminal& out, const v1::SupportSummary& summary) {
  if (summary.model_reasons().empty()) return;
  PrintReasons(out.EndLine().Line("The model as a whole", Style::kBold), summary.model_reasons());
}

void PrintNode(Terminal& out, const v1::NodeVerdict& node) {
  const Cell verdict = VerdictCell(node.verdict());
  out.Write(Address(node) + "  ").Write(verdict.text, verdict.style).Write("  ");
  out.Write(ChainText(node.op(), node.becomes()), Style::kBold);
  if (node.has_partition()) out.Write(absl::StrCat("  in partition ", node.partition()), Style::kFaint);
  if (node.never_runs()) out.Write("  never runs", Style::kFaint);
  if (node.splits_partitions()) out.Write("  splits two partitions", Style::kWarning);
  out.EndLine();
  PrintReasons(out, node.reasons());
  if (node.verdict() != v1::VERDICT_SUPPORTED) out.Line("  from " + OriginsText(node.origins()), Style::kFaint);
}

void PrintComparison(Terminal& out, const v1::CompareBackendsResponse& reply, bool by_op) {
  {
    Table table(out);
    for (const v1::SupportSummary& backend : reply.backends()) {
      const bool runs = backend.outcome() >= v1::OUTCOME_FALLS_BACK;
      const std::string cause = WorstCauseText(backend);
      table.Add({{backend.backend(), Style::kBold},
                 {backend.describes(), Style::kFaint},
                 OutcomeCell(backend),
                 absl::StrCat(runs ? TakenText(backend) : "", runs && !cause.empty() ? "; not " : "", cause)});
    }
  }
  if (!by_op) return;
  const std::string alignment = " " + std::string(reply.backends_size() + 1, 'r');
  Table table(out.EndLine(), "", alignment);
  std::vector<Cell> row = {{"op", Style::kFaint}, {"nodes", Style::kFaint}};
  for (const v1::SupportSummary& backend : reply.backends()) row.emplace_back(backend.backend(), Style::kFaint);
  table.Add(row);
  for (const v1::ComparedOp& op : reply.ops()) {
    const std::string count = Number(op.op().count());
    std::vector<std::string> texts(reply.backends_size());
    row = {op.op().op(), count};
    for (int i = 0; i < reply.backends_size(); ++i) {
      const int taken = op.supported_counts(i);
      const int unknown = op.unknown_counts(i);
      const bool all = taken == op.op().count();
      texts[i] = all ? "all" : taken > 0 ? Number(taken) : unknown > 0 ? "" : "none";
      if (unknown > 0) absl::StrAppend(&texts[i], taken > 0 ? ", " : "", Number(unknown), " unknown");
      row.emplace_back(texts[i], all ? Style::kGood : taken + unknown > 0 ? Style::kWarning : Style::kBad);
    }
    table.Add(row);
  }
}

class SupportCommand final : public Command {
  Usage Describe() override {
    return {
        "support",
        "Will a model run on a backend; if not, why not?",
        {model_.Path(),
         {"NODE", "", "Only this node: GRAPH:INDEX, or a name", &node_},
         {"--backend", "NAME|FILE", "A profile, a .json of your own, or a stack A+B. Several, or none, give a table",
          &backends_},
         {"--all", "", "List every node with its verdict, not just the causes; in a table, every op", &all_},
         model_.Sources(),
         model_.Shapes()},
        {"support net.tflite --backend xnnpack", "support net.tflite 0:17 --backend my_npu.json", "support net.onnx"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    return Answered(backends_.size() == 1 ? Check(session) : Compare(session));
  }

  absl::Status Check(Session& session) {
    OPLENS_TRY(request, model_.NewRequest<v1::CheckSupportRequest>(session));
    OPLENS_RETURN_IF_ERROR(SetBackend(backends_[0], request));
    request.set_node(node_);
    Terminal& out = session.out();
    if (session.json() || all_ || !node_.empty()) {
      return session.ShowPages(request, [&](const v1::CheckSupportResponse& page) {
        if (page.has_summary() && node_.empty()) {
          PrintHeadline(out, page);
          PrintModelReasons(out, page.summary());
          PrintArena(out, page.summary());
          out.EndLine();
        }
        for (const v1::NodeVerdict& node : page.nodes()) PrintNode(out, node);
      });
    }
    request.set_omit_nodes(true);
    request.set_page_size(kPartitionsFetched);
    return session.Show(request, [&](const v1::CheckSupportResponse& reply) {
      PrintHeadline(out, reply);
      PrintModelReasons(out, reply.summary());
      // Once a node stops the model, how it would be split is beside the point.
      const bool fails = !reply.summary().causes().empty() && reply.summary().causes(0).effect() == v1::OUTCOME_FAILS;
      for (const v1::Cause& cause : reply.summary().causes()) {
        if (!fails || cause.effect() != v1::OUTCOME_FALLS_BACK) PrintCause(out, reply.summary(), cause);
      }
      PrintArena(out, reply.summary());
      if (fails) return;
      PrintPartitions(out, reply);
      PrintMends(out, reply.summary());
      PrintBlame(out, reply.summary());
    });
  }

  absl::Status Compare(Session& session) {
    if (!node_.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("\"", node_, "\" is taken as a NODE, which needs exactly one --backend NAME"));
    }
    if (model_.has_sources()) return absl::InvalidArgumentError("--source needs exactly one --backend");
    OPLENS_TRY(request, model_.NewRequest<v1::CompareBackendsRequest>(session));
    OPLENS_RETURN_IF_ERROR(AddBackends(backends_, request));
    if (session.json()) return session.WritePages(request).status();
    request.set_omit_nodes(true);
    OPLENS_TRY(reply, session.client().CallAll(request));
    PrintComparison(session.out(), reply, all_ || !backends_.empty());
    return absl::OkStatus();
  }

  ModelArgument model_;
  std::string node_;
  std::vector<std::string> backends_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSupportCommand() { return std::make_unique<SupportCommand>(); }

}  // namespace oplens::cli
