#include "client/cli/reports/gate_reports.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <set>

#include "client/cli/output/origin_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/verdict_phrases.h"

namespace oplens::cli {
namespace {

int FailedCount(const v1::CheckModelResponse& reply) {
  int failed = 0;
  for (const v1::Check& check : reply.checks()) failed += check.failed_count();
  return failed;
}

int ShownCount(const v1::CheckModelResponse& reply) {
  return std::min({FailedCount(reply), reply.findings_size(), kMostFindingsShown});
}

std::string Headline(const v1::CheckModelResponse& reply) {
  return reply.passed() ? "passed" : "failed, with " + Count(FailedCount(reply), "finding");
}

// "runs, with 2 of 63 nodes falling back (1 finding in the baseline too, 1 accepted)".
std::string CheckText(const v1::Check& check) {
  std::vector<std::string> excused;
  if (check.baseline_count() > 0) excused.push_back(Count(check.baseline_count(), "finding") + " in the baseline too");
  if (check.accepted_count() > 0) excused.push_back(Number(check.accepted_count()) + " accepted");
  return excused.empty() ? check.summary() : absl::StrCat(check.summary(), " (", absl::StrJoin(excused, ", "), ")");
}

std::string NodeText(const v1::Finding& finding) {
  return finding.node().empty() ? "the model" : absl::StrCat(finding.node(), " ", finding.op());
}

std::string MessageText(const v1::Finding& finding) {
  if (finding.effect() == v1::OUTCOME_UNSPECIFIED) return finding.message();
  return absl::StrCat(EffectCell(finding.effect()).text, ": ", finding.message());
}

std::string Blame(const v1::Finding& finding) { return finding.node().empty() ? "" : OriginsText(finding.origins()); }

std::string Printable(string_view text) {
  std::string printable;
  AppendPrintable(printable, text);
  return printable;
}

std::string Xml(string_view text) {
  // XML cannot hold the last two at all.
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"\xEF\xBF\xBE", "\\ufffe"},
                                               {"\xEF\xBF\xBF", "\\uffff"}});
}

std::string JunitOutcome(const v1::Finding& finding) {
  if (finding.standing() != v1::STANDING_FAILED) {
    const bool accepted = finding.standing() == v1::STANDING_ACCEPTED;
    return absl::StrCat("<skipped message=\"", accepted ? Xml(finding.accepted_because()) : "in the baseline too",
                        "\"/>");
  }
  std::string details = MessageText(finding);
  if (!finding.node().empty()) absl::StrAppend(&details, " From ", Blame(finding), ".");
  if (!finding.hint().empty()) absl::StrAppend(&details, " ", finding.hint());
  return absl::StrCat("<failure type=\"", Xml(finding.rule()), "\" message=\"", Xml(MessageText(finding)), "\">",
                      Xml(details), "</failure>");
}

// A code span is the one place where a forge neither formats text, nor links it, nor notifies an @name in it.
std::string Markdown(string_view text) {
  constexpr size_t kLongest = 400;
  if (text.empty()) return "";
  std::string shown = Printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
  // A bar would end the table's cell, and a backslash before it would undo its escape.
  absl::StrReplaceAll({{"|", "\\x7c"}, {"`", "\\x60"}}, &shown);
  return absl::StrCat("`", shown, "`");
}

}  // namespace

void WriteTextReport(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply) {
  out.Write(model + ": ", Style::kBold).Line(Headline(reply), reply.passed() ? Style::kGood : Style::kBad);
  {
    Table table(out, "  ");
    for (const v1::Check& check : reply.checks()) {
      table.Add({check.failed_count() > 0 ? Cell("FAIL", Style::kBad) : Cell("ok", Style::kGood), check.name(),
                 CheckText(check)});
    }
  }
  const int failed = FailedCount(reply);
  std::set<std::string> hints;  // Each is given once.
  for (int i = 0; i < ShownCount(reply); ++i) {
    const v1::Finding& finding = reply.findings(i);
    const std::string backend = finding.check() == finding.rule() ? "" : finding.check() + " ";
    out.EndLine()
        .Write(NodeText(finding), Style::kBold)
        .Line(absl::StrCat("  [", backend, finding.rule(), "]"), Style::kFaint);
    out.Line("  " + MessageText(finding));
    if (!finding.node().empty()) out.Line("  from " + Blame(finding), Style::kFaint);
    if (!finding.hint().empty() && hints.insert(finding.hint()).second) out.Line("  hint: " + finding.hint());
  }
  if (failed > ShownCount(reply)) {
    out.EndLine().Line(absl::StrCat("and ", Number(failed - ShownCount(reply)), " more; --json lists all"),
                       Style::kFaint);
  }
  for (const std::string& unused : reply.unused_exceptions()) out.Line("unused " + unused, Style::kWarning);
}

void WriteJunitReport(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply) {
  out.Line(R"(<?xml version="1.0" encoding="UTF-8"?>)").Line(absl::StrCat("<testsuites name=\"", Xml(model), "\">"));
  for (const v1::Check& check : reply.checks()) {
    // One case for each finding, and one that passes for a check that nothing fails.
    const int skipped = check.baseline_count() + check.accepted_count();
    const std::string suite = Xml(absl::StrCat(model, ": ", check.name()));
    out.Line(absl::StrCat("  <testsuite name=\"", suite, "\" tests=\"", std::max(check.failed_count(), 1) + skipped,
                          "\" failures=\"", check.failed_count(), "\" errors=\"0\" skipped=\"", skipped, "\">"));
    const auto open_case = [&](const std::string& name) {
      return absl::StrCat("    <testcase classname=\"", suite, "\" name=\"", Xml(name), "\"");
    };
    if (check.failed_count() == 0) out.Line(open_case(check.name()) + "/>");
    for (const v1::Finding& finding : reply.findings()) {
      if (finding.check() != check.name()) continue;
      // A forge keeps one case of each name, so a finding about the whole model is named by its message.
      const std::string name =
          finding.node().empty() ? finding.message() : absl::StrCat(NodeText(finding), " [", finding.rule(), "]");
      out.Line(open_case(name) + ">").Line("      " + JunitOutcome(finding)).Line("    </testcase>");
    }
    out.Line("  </testsuite>");
  }
  out.Line("</testsuites>");
}

void WriteMarkdownReport(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply) {
  out.Line(absl::StrCat("### ", Markdown(model), " ", Headline(reply))).EndLine();
  out.Line("| Check | Result | Found |").Line("|---|---|---|");
  for (const v1::Check& check : reply.checks()) {
    out.Line(absl::StrCat("| ", Markdown(check.name()), " | ", check.failed_count() > 0 ? "**failed**" : "passed",
                          " | ", Markdown(CheckText(check)), " |"));
  }
  for (const std::string& unused : reply.unused_exceptions()) out.EndLine().Line("Unused: " + Markdown(unused));
  const int failed = FailedCount(reply);
  if (failed == 0) return;
  out.EndLine().Line("| Node | Rule | Finding | From |").Line("|---|---|---|---|");
  for (int i = 0; i < ShownCount(reply); ++i) {
    const v1::Finding& finding = reply.findings(i);
    out.Line(absl::StrCat("| ", Markdown(NodeText(finding)), " | ", Markdown(finding.rule()), " | ",
                          Markdown(MessageText(finding)), " | ", Markdown(Blame(finding)), " |"));
  }
  if (failed > ShownCount(reply)) {
    out.EndLine().Line(absl::StrCat("And ", Number(failed - ShownCount(reply)), " more."));
  }
}

}  // namespace oplens::cli
