#include "server/handlers/tensor.h"

namespace oplens::handlers {

absl::Status GetTensor(Call&, const v1::GetTensorRequest&, v1::GetTensorResponse&) {
  return absl::UnimplementedError("not yet");
}

}  // namespace oplens::handlers
