#include "client/cli/reports/diff_report.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "client/cli/output/phrases.h"
#include "client/cli/output/verdict_phrases.h"

namespace oplens::cli {
namespace {

constexpr int64_t kShortList = 10;

std::string ChangeText(const v1::Change& change) {
  const auto or_none = [](const std::string& value) { return value.empty() ? "none" : value; };
  std::string text = change.subject() + (change.aspect() == v1::Change::ASPECT_QUANTIZATION ? " quantization: " : ": ");
  if (change.old_value() != change.new_value()) {
    absl::StrAppend(&text, or_none(change.old_value()), " -> ", or_none(change.new_value()),
                    change.note().empty() ? "" : ": ");
  }
  return text + change.note();
}

// "1 node added, 2 changed"; without a noun, "1 added, 2 changed".
template <typename Counts>
std::string CountsText(const Counts& counts, string_view noun) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : {std::pair(counts.added_count(), " added"),
                                    {counts.removed_count(), " removed"},
                                    {counts.changed_count(), " changed"}}) {
    if (count > 0) parts.push_back((parts.empty() && !noun.empty() ? Count(count, noun) : Number(count)) + what);
  }
  return absl::StrJoin(parts, ", ");
}

std::string AspectsText(const google::protobuf::RepeatedField<int>& aspects) {
  return absl::StrJoin(aspects, ", ", [](std::string* out, int aspect) {
    absl::StrAppend(out, AspectWord(static_cast<v1::Change::Aspect>(aspect)));
  });
}

bool DiffersOnlyInWeights(const v1::LayerDifference& layer) {
  return layer.added_count() + layer.removed_count() == 0 && layer.aspects_size() == 1 &&
         layer.aspects(0) == v1::Change::ASPECT_WEIGHTS;
}

// A converter joins the names of all that it fused.
string_view ShortName(const v1::DiffedNode& node) { return string_view(node.name()).substr(0, node.name().find(';')); }

std::string CoverageText(const v1::Coverage& coverage) {
  std::string text = absl::StrCat(Number(coverage.supported_count()), " of ", Count(coverage.node_count(), "node"));
  if (coverage.has_partition_count()) absl::StrAppend(&text, " in ", Count(coverage.partition_count(), "partition"));
  return text;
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

}  // namespace

std::string AspectWord(v1::Change::Aspect aspect) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Change::Aspect_Name(aspect), "ASPECT_"));
}

int64_t DiffReport::Shown(int64_t count) const { return lists_all_ ? count : std::min(count, kShortList); }

void DiffReport::PrintHeading(string_view heading) { out_.EndLine().Line(heading, Style::kBold); }

void DiffReport::PrintRest(int64_t count, string_view noun) {
  if (count <= 0) return;
  out_.Line(absl::StrCat("  and ", Count(count, absl::StrCat("more ", noun)), lists_all_ ? "" : " (--all)"),
            Style::kFaint);
}

void DiffReport::PrintSummary(const v1::DiffSummary& summary) {
  std::string headline = CountsText(summary, "node");
  if (headline.empty()) headline = summary.different() ? "no node differs" : "no differences";
  if (const int32_t count = summary.weights_only_count(); count > 0) {
    absl::StrAppend(&headline, " (", count == summary.changed_count() ? "" : Number(count) + " ", "only in weights)");
  }
  if (!request_.ignored_aspects().empty()) {
    absl::StrAppend(&headline, ", leaving out ", AspectsText(request_.ignored_aspects()));
  }
  out_.Line(headline, Style::kBold);
  if (summary.has_new_coverage()) {
    const Cell before = OutcomeCell(summary.old_coverage().outcome()),
               now = OutcomeCell(summary.new_coverage().outcome());
    out_.Write(absl::StrCat("On ", summary.new_coverage().backend(), " the new model ")).Write(now.text, now.style);
    out_.Line(before.text == now.text ? ", as before" : absl::StrCat("; the old one ", before.text));
    const std::string was = CoverageText(summary.old_coverage()), is = CoverageText(summary.new_coverage());
    out_.Line(
        absl::StrCat(summary.new_coverage().backend(), " takes ", is, was == is ? ", as before" : "; before, " + was));
  }
  std::vector<std::string> kinds;
  for (const v1::AspectCount& count : summary.aspects()) {
    if (count.node_count() > 0)
      kinds.push_back(absl::StrCat(AspectWord(count.aspect()), " ", Number(count.node_count())));
  }
  if (summary.changed_count() > 1) out_.Line("nodes by kind of change: " + absl::StrJoin(kinds, ", "));
  for (const std::string& warning : summary.warnings()) out_.Line("warning: " + warning, Style::kWarning);
  is_quantized_ = summary.has_quantization();
  is_quantized_ ? PrintQuantization(summary.quantization()) : PrintLayers(summary);
  if (!summary.changes().empty()) PrintHeading("Model");
  for (const v1::Change& change : summary.changes()) out_.Line("  " + ChangeText(change));
}

void DiffReport::PrintLayers(const v1::DiffSummary& summary) {
  if (summary.layer_count() < 2) return;
  PrintHeading("Layers");
  // Those that differ only in weights come last, and would bury the others.
  int count = summary.layers_size();
  while (count > 0 && !lists_all_ && DiffersOnlyInWeights(summary.layers(count - 1))) --count;
  const int64_t shown = Shown(count > 0 ? count : summary.layers_size());
  Table table(out_, "  ");
  for (int i = 0; i < shown; ++i) {
    const v1::LayerDifference& layer = summary.layers(i);
    const std::string aspects = AspectsText(layer.aspects());
    table.Add({layer.name().empty() ? "(top level)" : layer.name(),
               absl::StrCat(CountsText(layer, ""), aspects.empty() ? "" : ": ", aspects)});
  }
  table.Flush();
  PrintRest(summary.layer_count() - shown, "layer");
}

void DiffReport::PrintQuantization(const v1::QuantizationReport& report) {
  PrintHeading(absl::StrCat("Of the nodes that compute, quantized: ", Number(report.quantized_count()),
                            ", only their weights: ", Number(report.weights_only_count()),
                            ", still float: ", Number(report.float_count())));
  const auto op_text = [](std::string* out, const v1::FloatOp& op) {
    absl::StrAppend(out, op.op(), op.count() == 1 ? " at " + Address(op.first()) : " x" + Number(op.count()));
  };
  if (report.float_count() > 0) out_.Line("  float: " + absl::StrJoin(report.float_ops(), ", ", op_text));

  if (report.float_weights_count() > 0) PrintHeading("Weights that stayed float");
  Table floats(out_, "  ", "r");
  for (int i = 0; i < Shown(report.float_weights_size()); ++i) {
    const v1::FloatWeights& weights = report.float_weights(i);
    floats.Add({Bytes(weights.bytes()),
                weights.type(),
                {Address(weights.node()), Style::kFaint},
                {weights.node().op(), Style::kBold},
                ShortName(weights.node())});
  }
  floats.Flush();
  PrintRest(report.float_weights_count() - Shown(report.float_weights_size()), "tensor");

  const auto& errors = report.weight_errors();
  if (errors.empty() || std::ranges::count(request_.ignored_aspects(), v1::Change::ASPECT_WEIGHTS) > 0) return;
  PrintHeading("Weight error after dequantizing, the worst first");
  Table table(out_, "  ", "rr");
  table.Add({{"relative", Style::kFaint}, {"largest", Style::kFaint}});
  const int64_t measured = std::ranges::count_if(errors, &v1::WeightError::has_relative_error);
  // Those that were not measured come last, and may be the worst.
  for (int i = 0; i < errors.size(); ++i) {
    if (i < measured ? i >= Shown(measured) : i - measured >= Shown(errors.size() - measured)) continue;
    const v1::WeightError& error = errors[i];
    table.Add({i < measured ? absl::StrFormat("%.2f%%", 100 * error.relative_error()) : "?",
               i < measured ? absl::StrFormat("%.3g", error.largest_error()) : "?",
               error.type(),
               {Address(error.node()), Style::kFaint},
               {error.node().op(), Style::kBold},
               absl::StrCat(ShortName(error.node()), error.note().empty() ? "" : ": ", error.note())});
  }
  table.Flush();
  PrintRest(report.quantized_weights_count() - Shown(measured) - Shown(errors.size() - measured), "tensor");
}

void DiffReport::Add(const v1::DiffModelsResponse& page) {
  if (page.has_summary()) PrintSummary(page.summary());
  for (const v1::NodeDifference& difference : page.nodes()) {
    // An older server has no groups.
    const bool is_minor = difference.group() == v1::NodeDifference::GROUP_QUANTIZATION ||
                          difference.group() == v1::NodeDifference::GROUP_WEIGHTS;
    Section& section = sections_[is_minor ? difference.group() : v1::NodeDifference::GROUP_STRUCTURE];
    ++section.count;
    const bool fits = section.count == Shown(section.count);
    if (is_minor && fits) section.held.push_back(difference);
    if (is_minor || (is_quantized_ && !fits)) continue;
    if (!structure_) {
      PrintHeading("Structure");
      structure_.emplace(out_);
    }
    AddRows(*structure_, difference);
  }
}

void DiffReport::Finish() {
  structure_.reset();
  const int64_t structural = sections_[v1::NodeDifference::GROUP_STRUCTURE].count;
  if (is_quantized_) PrintRest(structural - Shown(structural), "node");
  for (const auto& [group, heading] : {std::pair(v1::NodeDifference::GROUP_QUANTIZATION, "Quantization"),
                                       {v1::NodeDifference::GROUP_WEIGHTS, "Weights"}}) {
    const Section& section = sections_[group];
    if (section.count == 0) continue;
    PrintHeading(heading);
    Table table(out_);
    for (const v1::NodeDifference& difference : section.held) AddRows(table, difference);
    table.Flush();
    PrintRest(section.count - std::ssize(section.held), "node");
  }
}

}  // namespace oplens::cli
