#include "core/support/loading/op_names.h"

#include <absl/strings/match.h>

namespace oplens {

absl::StatusOr<NamedOp> FindNamedOp(const Dialect& dialect, string_view op) {
  constexpr string_view kCustom = "custom.";  // A custom code may have dots of its own.
  const size_t dot = absl::StartsWith(op, kCustom) ? kCustom.size() - 1 : op.rfind('.');
  NamedOp found{&dialect, dot == string_view::npos ? "" : op.substr(0, dot), op.substr(dot + 1)};
  found.versions = dialect.Versions(found.domain, found.name);
  if (!found.versions.empty() || absl::StartsWith(op, kCustom)) return found;

  std::vector<string_view> names;
  for (const auto& [domain, name] : dialect.OpNames()) {
    if (domain == found.domain) names.push_back(name);
  }
  // Anyone may add a domain, except to a format that numbers its ops.
  if (names.empty() && !found.domain.empty() && dialect.FindOp(0) == nullptr) return found;
  return absl::NotFoundError(absl::StrCat(dialect.name(), " has no op \"", op, "\"", DidYouMean(found.name, names)));
}

absl::StatusOr<NamedOp> FindQualifiedOp(string_view op) {
  OPLENS_TRY(dialect, Dialect::Find(op.substr(0, op.find('.'))));
  return FindNamedOp(*dialect, op.substr(op.find('.') + 1));
}

}  // namespace oplens
