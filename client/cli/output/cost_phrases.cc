#include "client/cli/output/cost_phrases.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "client/cli/output/phrases.h"

namespace oplens::cli {
namespace {

std::string FormulaText(const std::string& formula) {
  if (int64_t number = 0; absl::SimpleAtoi(formula, &number)) return Number(number);
  // Each summand starts with its coefficient.
  return absl::StrJoin(absl::StrSplit(formula, ' '), " ", [](std::string* text, string_view summand) {
    const string_view digits = summand.substr(0, summand.find('*'));
    int64_t coefficient = 0;
    if (!absl::SimpleAtoi(digits, &coefficient) || coefficient < 1'000'000) return absl::StrAppend(text, summand);
    const bool is_billions = coefficient >= 999'500'000;
    absl::StrAppendFormat(text, "%.4g%s%s", static_cast<double>(coefficient) / (is_billions ? 1e9 : 1e6),
                          is_billions ? "G" : "M", summand.substr(digits.size()));
  });
}

}  // namespace

std::string ParametersText(const v1::Cost& cost) {
  if (cost.has_parameters()) return Number(cost.parameters());
  return cost.parameters_at_least() > 0 ? "at least " + Number(cost.parameters_at_least()) : "unknown";
}

std::string MacsText(const v1::Cost& cost) {
  if (cost.has_macs()) return Number(cost.macs());
  if (!cost.macs_formula().empty()) return FormulaText(cost.macs_formula());
  return cost.macs_at_least().empty() ? "unknown" : "at least " + FormulaText(cost.macs_at_least());
}

std::string ActivationsText(const v1::Cost& cost) {
  if (cost.has_peak_activation_bytes()) return Bytes(cost.peak_activation_bytes());
  const int64_t least = cost.peak_activation_bytes_at_least();
  return least > 0 ? "at least " + Bytes(least) : "unknown";
}

std::string ScopeText(const v1::Cost& cost) {
  return absl::StrCat(cost.signature().empty() ? "" : ", in ", cost.signature(),
                      cost.assumed_shapes().empty() ? "" : ", for ", cost.assumed_shapes());
}

std::vector<std::string> GapLines(const v1::Cost& cost, v1::Figure figure) {
  std::vector<std::string> lines;
  for (const v1::CostGap& gap : cost.gaps()) {
    if (gap.figure() != figure) continue;
    const std::string node = gap.node().empty() ? "" : absl::StrCat(gap.node(), " ", gap.op(), ": ");
    const std::string count = gap.count() > 1 ? absl::StrCat(" (", Count(gap.count(), "node"), " left out)") : "";
    lines.push_back(absl::StrCat(node, gap.reason(), count));
    if (!gap.remedy().empty()) lines.push_back(gap.remedy());
  }
  return lines;
}

}  // namespace oplens::cli
