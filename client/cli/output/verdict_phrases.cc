#include "client/cli/output/verdict_phrases.h"

#include <absl/strings/str_join.h>

#include "client/cli/output/phrases.h"

namespace oplens::cli {

Cell VerdictCell(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_SUPPORTED) return {"supported", Style::kGood};
  if (verdict == v1::VERDICT_UNSUPPORTED) return {"unsupported", Style::kBad};
  return {"unknown", Style::kWarning};
}

std::string TakenText(const v1::SupportSummary& summary) {
  const int64_t total = int64_t{summary.supported_count()} + summary.unsupported_count() + summary.unknown_count();
  std::string text = absl::StrCat(Number(summary.supported_count()), " of ", Count(total, "node"));
  if (summary.partition_count() > 0) absl::StrAppend(&text, ", in ", Count(summary.partition_count(), "partition"));
  if (summary.unknown_count() > 0) absl::StrAppend(&text, "; ", Number(summary.unknown_count()), " unknown");
  return text;
}

std::string ChainText(string_view op, const google::protobuf::RepeatedPtrField<std::string>& becomes) {
  return absl::StrCat(op, becomes.empty() ? "" : " → ", absl::StrJoin(becomes, ", "));
}

void PrintReasons(Terminal& out, const google::protobuf::RepeatedPtrField<v1::Reason>& reasons) {
  for (const v1::Reason& reason : reasons) {
    if (reason.verdict() != reasons[0].verdict()) break;
    out.Write(reason.verdict() == v1::VERDICT_UNKNOWN ? "  ? " : "  - ", VerdictCell(reason.verdict()).style)
        .Write(reason.message())
        .Line("  [" + reason.rule() + "]", Style::kFaint);
    if (!reason.hint().empty()) out.Line("    hint: " + reason.hint());
  }
}

}  // namespace oplens::cli
