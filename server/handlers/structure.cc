#include "server/handlers/structure.h"

namespace oplens::handlers {

absl::Status ListScope(Call&, const v1::ListScopeRequest&, v1::ListScopeResponse&) {
  return absl::UnimplementedError("not yet");
}
absl::Status GetNeighborhood(Call&, const v1::GetNeighborhoodRequest&, v1::GetNeighborhoodResponse&) {
  return absl::UnimplementedError("not yet");
}
absl::Status GetValue(Call&, const v1::GetValueRequest&, v1::GetValueResponse&) {
  return absl::UnimplementedError("not yet");
}

}  // namespace oplens::handlers
