#pragma once

#include <string>

// What is generated from the commands' own descriptions, and so cannot fall behind them.
namespace oplens::cli {

inline constexpr char kPurpose[] = "What is this node, where did it come from, and will it run on that backend?";
inline constexpr char kExitStatuses[] = "0 for an answer, 1 for a finding, 2 for an error.";

std::string ManPage();
std::string BashCompletion();

}  // namespace oplens::cli
