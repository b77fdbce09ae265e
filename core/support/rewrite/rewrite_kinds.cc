#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {

std::span<const RewriteKind> RewriteKinds() {
  static constexpr RewriteKind kKinds[] = {
      {"inline", Inline, ""},
      {"take_branch", TakeBranch, ""},
      {"fold", FoldConstants, "inputs"},
      {"bypass", Bypass, ""},
      {"drop_inputs", DropInputs, ""},
      {"drop_unused", DropUnused, ""},
      {"fuse", Fuse, "before after into attributes"},
      {"group_quantized", GroupQuantized, "into"},
      {"cast", InsertCasts, "from! to! into!"},
      {"infer_shapes", InferShapes, ""},
      {"retype", Retype, "to type_of"},
  };
  return kKinds;
}

}  // namespace oplens
