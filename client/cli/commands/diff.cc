#include <absl/strings/str_join.h>

#include "client/cli/backend_argument.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"
#include "client/cli/session.h"

namespace oplens::cli {
namespace {

std::string ChangeText(const v1::Change& change) {
  const auto or_none = [](const std::string& value) { return value.empty() ? "none" : value; };
  std::string text = change.subject() + (change.aspect() == v1::Change::ASPECT_QUANTIZATION ? " quantization: " : ": ");
  if (change.old_value() != change.new_value()) {
    absl::StrAppend(&text, or_none(change.old_value()), " -> ", or_none(change.new_value()),
                    change.note().empty() ? "" : ": ");
  }
  return text + change.note();
}

std::string CountsText(const v1::DiffSummary& summary) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : {std::pair(summary.added_count(), " added"),
                                    {summary.removed_count(), " removed"},
                                    {summary.changed_count(), " changed"}}) {
    if (count > 0) parts.push_back((parts.empty() ? Count(count, "node") : Number(count)) + what);
  }
  if (!parts.empty()) return absl::StrJoin(parts, ", ");
  return summary.different() ? "no node differs" : "no differences";
}

std::string CoverageText(const v1::Coverage& coverage) {
  std::string text = absl::StrCat(Number(coverage.supported_count()), " of ", Count(coverage.node_count(), "node"));
  if (coverage.has_partition_count()) absl::StrAppend(&text, " in ", Count(coverage.partition_count(), "partition"));
  return text;
}

void PrintSummary(Terminal& out, const v1::DiffSummary& summary) {
  out.Line(CountsText(summary), Style::kBold);
  if (summary.has_new_coverage()) {
    const std::string was = CoverageText(summary.old_coverage()), is = CoverageText(summary.new_coverage());
    out.Line(
        absl::StrCat(summary.new_coverage().backend(), " takes ", is, was == is ? ", as before" : "; before, " + was));
  }
  for (const v1::Change& change : summary.changes()) out.Line(ChangeText(change));
  for (const std::string& warning : summary.warnings()) out.Line("warning: " + warning, Style::kWarning);
  if (summary.added_count() + summary.removed_count() + summary.changed_count() > 0) out.EndLine();
}

// A removed node has its address in the old model, and any other its address in the new.
void AddRows(Table& table, const v1::NodeDifference& difference) {
  const v1::DiffedNode& node = difference.has_new_node() ? difference.new_node() : difference.old_node();
  const Cell mark = !difference.has_old_node()   ? Cell("+", Style::kGood)
                    : !difference.has_new_node() ? Cell("-", Style::kBad)
                                                 : Cell("~", Style::kWarning);
  table.Add({mark, {Address(node), Style::kFaint}, {node.op(), Style::kBold}, node.name()});
  for (const v1::Change& change : difference.changes()) table.Add({"", "", "", "  " + ChangeText(change)});
}

class DiffCommand final : public Command {
  Usage Describe() override {
    return {"diff",
            "What changed between two models; exits 1 if anything did",
            {{"OLD", "", "The earlier model", &old_, Parameter::kRequired},
             {"NEW", "", "The later model", &new_, Parameter::kRequired},
             {"--backend", "NAME|FILE", "Also compare this backend's verdicts and partitions", &backend_}},
            {"diff v1.tflite v2.tflite", "diff float.tflite int8.tflite --backend xnnpack"}};
  }

  absl::StatusOr<Outcome> Run(Session& session) override {
    v1::DiffModelsRequest request;
    OPLENS_TRY(old_name, session.ModelName(old_));
    OPLENS_TRY(new_name, session.ModelName(new_));
    request.set_baseline(old_name);
    request.set_model(new_name);
    if (!backend_.empty()) OPLENS_RETURN_IF_ERROR(SetBackend(backend_, request));
    if (session.json()) {
      OPLENS_TRY(reply, session.WritePages(request));
      return reply.summary().different() ? Outcome::kFinding : Outcome::kAnswer;
    }
    bool different = false;
    Table table(session.out());
    OPLENS_RETURN_IF_ERROR(session.ShowPages(request, [&](const v1::DiffModelsResponse& page) {
      different |= page.summary().different();
      if (page.has_summary()) PrintSummary(session.out(), page.summary());
      for (const v1::NodeDifference& difference : page.nodes()) AddRows(table, difference);
    }));
    return different ? Outcome::kFinding : Outcome::kAnswer;
  }

  std::string old_, new_, backend_;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() { return std::make_unique<DiffCommand>(); }

}  // namespace oplens::cli
