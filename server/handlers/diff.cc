#include "server/handlers/diff.h"

namespace oplens::handlers {

absl::Status DiffModels(Call&, const v1::DiffModelsRequest&, v1::DiffModelsResponse&) {
  return absl::UnimplementedError("not yet");
}

}  // namespace oplens::handlers
