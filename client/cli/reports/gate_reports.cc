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
  if (reply.checks_size() == 1 && reply.checks(0).name() == kNotChecked) return "could not be checked";
  return reply.passed() ? "passed" : "failed, with " + Count(FailedCount(reply), "finding");
}

// "runs, with 2 of 63 nodes falling back (1 finding in the baseline too, 1 accepted)".
std::string CheckText(const v1::Check& check) {
  std::vector<std::string> excused;
  if (check.baseline_count() > 0) excused.push_back(Count(check.baseline_count(), "finding") + " in the baseline too");
  if (check.accepted_count() > 0) excused.push_back(Number(check.accepted_count()) + " accepted");
  return excused.empty() ? check.summary() : absl::StrCat(check.summary(), " (", absl::StrJoin(excused, ", "), ")");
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
  const char* element = finding.rule() == kNotChecked ? "error" : "failure";
  return absl::StrCat("<", element, " type=\"", Xml(finding.rule()), "\" message=\"", Xml(MessageText(finding)), "\">",
                      Xml(DetailsText(finding)), "</", element, ">");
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

// "12 models: 9 passed, 2 failed, 1 could not be checked; 3 skipped by the policy".
std::string Tally(const v1::CheckReport& report) {
  const auto& models = report.models();
  const int64_t passed = std::ranges::count_if(models, [](const auto& model) { return model.result().passed(); });
  const int64_t unchecked = std::ranges::count_if(models, &v1::CheckedModel::has_error);
  std::string text = absl::StrCat(Count(models.size(), "model"), ": ", Number(passed), " passed");
  if (passed + unchecked < models.size())
    absl::StrAppend(&text, ", ", Number(models.size() - passed - unchecked), " failed");
  if (unchecked > 0) absl::StrAppend(&text, ", ", Number(unchecked), " could not be checked");
  if (!report.skipped_models().empty())
    absl::StrAppend(&text, "; ", Number(report.skipped_models_size()), " skipped by the policy");
  return text;
}

constexpr char kOtherFormat[] = "it does not read this format";

void WriteTextOf(Terminal& out, const v1::CheckedModel& model) {
  const v1::CheckModelResponse& reply = model.result();
  out.Write(model.model() + ": ", Style::kBold).Line(Headline(reply), reply.passed() ? Style::kGood : Style::kBad);
  if (model.has_error()) return static_cast<void>(out.Line("  " + model.error().message()));
  {
    Table table(out, "  ");
    for (const v1::Check& check : reply.checks()) {
      table.Add({check.failed_count() > 0 ? Cell("FAIL", Style::kBad) : Cell("ok", Style::kGood), check.name(),
                 CheckText(check)});
    }
    for (const std::string& name : reply.skipped_backends()) table.Add({{"skip", Style::kFaint}, name, kOtherFormat});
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
}

void WriteSuitesOf(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply) {
  for (const v1::Check& check : reply.checks()) {
    // One case for each finding, and one that passes for a check that nothing fails.
    const int skipped = check.baseline_count() + check.accepted_count();
    const int errors = check.name() == kNotChecked;
    const std::string suite = Xml(absl::StrCat(model, ": ", check.name()));
    out.Line(absl::StrCat("  <testsuite name=\"", suite, "\" tests=\"", std::max(check.failed_count(), 1) + skipped,
                          "\" failures=\"", check.failed_count() - errors, "\" errors=\"", errors, "\" skipped=\"",
                          skipped, "\">"));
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
}

void WriteMarkdownOf(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply) {
  out.Line(absl::StrCat("### ", Markdown(model), " ", Headline(reply))).EndLine();
  out.Line("| Check | Result | Found |").Line("|---|---|---|");
  for (const v1::Check& check : reply.checks()) {
    out.Line(absl::StrCat("| ", Markdown(check.name()), " | ", check.failed_count() > 0 ? "**failed**" : "passed",
                          " | ", Markdown(CheckText(check)), " |"));
  }
  for (const std::string& name : reply.skipped_backends()) {
    out.Line(absl::StrCat("| ", Markdown(name), " | skipped | ", kOtherFormat, " |"));
  }
  const int failed = FailedCount(reply);
  if (failed == 0) return;
  out.EndLine().Line("| Node | Rule | Finding | From | Hint |").Line("|---|---|---|---|---|");
  for (int i = 0; i < ShownCount(reply); ++i) {
    const v1::Finding& finding = reply.findings(i);
    out.Line(absl::StrCat("| ", Markdown(NodeText(finding)), " | ", Markdown(finding.rule()), " | ",
                          Markdown(MessageText(finding)), " | ", Markdown(Blame(finding)), " | ",
                          Markdown(finding.hint()), " |"));
  }
  if (failed > ShownCount(reply)) {
    out.EndLine().Line(absl::StrCat("And ", Number(failed - ShownCount(reply)), " more."));
  }
}

}  // namespace

std::string NodeText(const v1::Finding& finding) {
  return finding.node().empty() ? "the model" : absl::StrCat(finding.node(), " ", finding.op());
}

std::string DetailsText(const v1::Finding& finding) {
  std::string details = MessageText(finding);
  if (!finding.node().empty()) absl::StrAppend(&details, " From ", Blame(finding), ".");
  if (!finding.hint().empty()) absl::StrAppend(&details, " ", finding.hint());
  return details;
}

void WriteTextReport(Terminal& out, const v1::CheckReport& report, bool is_of_one) {
  for (const v1::CheckedModel& model : report.models()) {
    if (!is_of_one && model.result().passed()) continue;
    WriteTextOf(out, model);
    if (!is_of_one) out.EndLine();
  }
  for (const std::string& unused : report.unused_exceptions()) out.Line("unused " + unused, Style::kWarning);
  if (!is_of_one) out.Line(Tally(report), report.passed() ? Style::kGood : Style::kBad);
}

void WriteJunitReport(Terminal& out, const v1::CheckReport& report, bool is_of_one) {
  out.Line(R"(<?xml version="1.0" encoding="UTF-8"?>)");
  out.Line(absl::StrCat("<testsuites name=\"", is_of_one ? Xml(report.models(0).model()) : "oplens check", "\">"));
  for (const v1::CheckedModel& model : report.models()) WriteSuitesOf(out, model.model(), model.result());
  out.Line("</testsuites>");
}

void WriteMarkdownReport(Terminal& out, const v1::CheckReport& report, bool is_of_one) {
  if (!is_of_one) out.Line("## " + Tally(report));
  for (const v1::CheckedModel& model : report.models()) {
    if (!is_of_one && model.result().passed()) continue;
    WriteMarkdownOf(is_of_one ? out : out.EndLine(), model.model(), model.result());
  }
  for (const std::string& unused : report.unused_exceptions()) out.EndLine().Line("Unused: " + Markdown(unused));
}

}  // namespace oplens::cli
