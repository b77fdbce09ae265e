#include "client/cli/output/compiled_phrases.h"

#include <absl/strings/str_cat.h>

#include "client/cli/output/phrases.h"

namespace oplens::cli {

void PrintCompiled(Terminal& out, const google::protobuf::RepeatedPtrField<v1::CompiledPart>& parts,
                   int64_t node_count) {
  if (parts.empty()) return;
  std::string targets;
  int64_t opaque = 0;
  for (const v1::CompiledPart& part : parts) {
    absl::StrAppend(&targets, targets.empty() ? "" : ", and", " for ", part.target(), " by ", part.compiler());
    opaque += part.node_count();
  }
  out.Write("Already compiled" + targets, Style::kBold);
  out.Line(absl::StrCat(": ", Count(opaque, "opaque node"), ", and ",
                        opaque >= node_count ? "nothing" : Count(node_count - opaque, "node"), " left"));
  out.Line("`oplens origins --source FILE` says which layers went into each.", Style::kFaint);
}

}  // namespace oplens::cli
