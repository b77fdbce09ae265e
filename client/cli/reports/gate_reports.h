#pragma once

#include "client/cli/output/terminal.h"
#include "oplens/v1/gate.pb.h"

// The gate's outcome for each kind of reader. JUnit and SARIF need all of each model's pages; the others, the first.
// `is_of_one` says that the user named one model, rather than several, a folder or an archive.
namespace oplens::cli {

// A log or a comment is read by a person; the other formats have every finding.
inline constexpr int kMostFindingsShown = 50;
// The check and the rule of the one finding that a model has if it could not be checked.
inline constexpr char kNotChecked[] = "not-checked";

void WriteTextReport(Terminal& out, const v1::CheckReport& report, bool is_of_one);
void WriteJunitReport(Terminal& out, const v1::CheckReport& report, bool is_of_one);
// For a comment on a pull request.
void WriteMarkdownReport(Terminal& out, const v1::CheckReport& report, bool is_of_one);
// For code scanning. In sarif_report.cc.
void WriteSarifReport(Terminal& out, const v1::CheckReport& report, bool is_of_one);

// "0:17 ADD", or "the model".
std::string NodeText(const v1::Finding& finding);
// The effect and the message, then the layer to blame and the hint, where there are any.
std::string DetailsText(const v1::Finding& finding);

}  // namespace oplens::cli
