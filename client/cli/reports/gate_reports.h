#pragma once

#include "client/cli/output/terminal.h"
#include "oplens/v1/gate.pb.h"

// The gate's outcome for each kind of reader. JUnit needs all pages joined; the others, the first.
namespace oplens::cli {

// A log or a comment is read by a person; JSON and JUnit have every finding.
inline constexpr int kMostFindingsShown = 50;

void WriteTextReport(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply);
void WriteJunitReport(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply);
// For a comment on a pull request.
void WriteMarkdownReport(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply);

}  // namespace oplens::cli
