#include "server/handlers/gate.h"

namespace oplens::handlers {

absl::Status CheckModel(Call&, const v1::CheckModelRequest&, v1::CheckModelResponse&) {
  return absl::UnimplementedError("not yet");
}

}  // namespace oplens::handlers
