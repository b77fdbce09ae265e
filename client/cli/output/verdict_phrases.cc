#include "client/cli/output/verdict_phrases.h"

#include <absl/strings/str_join.h>

#include "client/cli/output/phrases.h"

namespace oplens::cli {

Cell VerdictCell(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_SUPPORTED) return {"supported", Style::kGood};
  if (verdict == v1::VERDICT_UNSUPPORTED) return {"unsupported", Style::kBad};
  return {"unknown", Style::kWarning};
}

Cell OutcomeCell(v1::Outcome outcome) {
  switch (outcome) {
    case v1::OUTCOME_RUNS:
      return {"runs", Style::kGood};
    case v1::OUTCOME_FALLS_BACK:
      return {"runs in part", Style::kWarning};
    case v1::OUTCOME_WRONG_RESULTS:
      return {"gives wrong results", Style::kBad};
    case v1::OUTCOME_FAILS:
      return {"does not run", Style::kBad};
    default:
      return {"is not known to run", Style::kWarning};
  }
}

Cell OutcomeCell(const v1::SupportSummary& summary) {
  const auto is_open = [](const auto& finding) { return finding.effect() == v1::OUTCOME_UNKNOWN; };
  if (summary.outcome() == v1::OUTCOME_WRONG_RESULTS &&
      (std::ranges::any_of(summary.causes(), is_open) || std::ranges::any_of(summary.model_reasons(), is_open))) {
    return {"gives wrong results, or does not run", Style::kBad};
  }
  return OutcomeCell(summary.outcome());
}

Cell EffectCell(v1::Outcome effect) {
  switch (effect) {
    case v1::OUTCOME_RUNS:
      return {"No effect", Style::kFaint};
    case v1::OUTCOME_FALLS_BACK:
      return {"Falls back", Style::kWarning};
    case v1::OUTCOME_WRONG_RESULTS:
      return {"Wrong results", Style::kBad};
    case v1::OUTCOME_FAILS:
      return {"Stops the model", Style::kBad};
    default:
      return {"Unknown", Style::kWarning};
  }
}

std::string BackendText(const v1::SupportSummary& summary) {
  return summary.describes().empty() ? summary.backend()
                                     : absl::StrCat(summary.backend(), " (", summary.describes(), ")");
}

std::string TakenText(const v1::SupportSummary& summary) {
  const int64_t total = int64_t{summary.supported_count()} + summary.unsupported_count() + summary.unknown_count();
  std::string text = absl::StrCat(Number(summary.supported_count()), " of ", Count(total, "node"));
  if (summary.has_macs_share() && summary.supported_count() < total) {
    // Rounded down, so that 100% means all.
    absl::StrAppend(&text, " and ", static_cast<int>(summary.macs_share() * 100), "% of the MACs");
  }
  if (summary.partition_count() > 0) absl::StrAppend(&text, ", in ", Count(summary.partition_count(), "partition"));
  if (summary.unknown_count() > 0) absl::StrAppend(&text, "; ", Number(summary.unknown_count()), " unknown");
  return text;
}

std::string LayersText(const v1::NodeVerdict& node) {
  constexpr size_t kMostNamed = 3;
  std::vector<string_view> layers;
  for (const v1::Origin& origin : node.origins()) {
    const string_view layer = origin.module().empty() ? origin.name() : origin.module();
    if (std::ranges::count(layers, layer) > 0) continue;
    if (layers.size() == kMostNamed) return absl::StrJoin(layers, ", ") + " and more";
    layers.push_back(layer);
  }
  return absl::StrJoin(layers, ", ");
}

std::string WorstCauseText(const v1::SupportSummary& summary) {
  // The worse an outcome, the lower its number.
  if (!summary.model_reasons().empty() &&
      (summary.causes().empty() || summary.model_reasons(0).effect() <= summary.causes(0).effect())) {
    const v1::Reason& reason = summary.model_reasons(0);
    return absl::StrCat(reason.seen().empty() ? reason.message() : reason.seen(), " [", reason.rule(), "]");
  }
  if (summary.causes().empty() || summary.causes(0).examples().empty()) return "";
  const v1::Cause& cause = summary.causes(0);
  const v1::NodeVerdict& node = cause.examples(0);
  const std::string layers = LayersText(node);
  return absl::StrCat(node.op(), " (", Address(node), layers.empty() ? "" : ", in ", layers, ")",
                      cause.node_count() > 1 ? " and " + Count(cause.node_count() - 1, "more node") : "", " [",
                      cause.rule().id(), "]");
}

std::string ChainText(string_view op, const google::protobuf::RepeatedPtrField<std::string>& becomes) {
  return absl::StrCat(op, becomes.empty() ? "" : " → ", absl::StrJoin(becomes, ", "));
}

void PrintReasons(Terminal& out, const google::protobuf::RepeatedPtrField<v1::Reason>& reasons) {
  for (const v1::Reason& reason : reasons) {
    if (reason.verdict() != reasons[0].verdict() && reason.effect() == v1::OUTCOME_RUNS) continue;
    const Cell effect = EffectCell(reason.effect());
    out.Write("  ")
        .Write(effect.text, effect.style)
        .Write(": ")
        .Write(reason.message())
        .Line(absl::StrCat("  [", reason.backend(), " ", reason.rule(), "]"), Style::kFaint);
    if (!reason.hint().empty()) out.Line("    hint: " + reason.hint());
  }
}

}  // namespace oplens::cli
