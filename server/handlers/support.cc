#include "server/handlers/support.h"

namespace oplens::handlers {

absl::Status CheckSupport(Call&, const v1::CheckSupportRequest&, v1::CheckSupportResponse&) {
  return absl::UnimplementedError("not yet");
}
absl::Status CompareBackends(Call&, const v1::CompareBackendsRequest&, v1::CompareBackendsResponse&) {
  return absl::UnimplementedError("not yet");
}
absl::Status CheckOpSupport(Call&, const v1::CheckOpSupportRequest&, v1::CheckOpSupportResponse&) {
  return absl::UnimplementedError("not yet");
}
absl::Status ListBackends(Call&, const v1::ListBackendsRequest&, v1::ListBackendsResponse&) {
  return absl::UnimplementedError("not yet");
}
absl::Status ListRules(Call&, const v1::ListRulesRequest&, v1::ListRulesResponse&) {
  return absl::UnimplementedError("not yet");
}

}  // namespace oplens::handlers
