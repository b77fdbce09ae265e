#include "server/handlers/picture.h"

namespace oplens::handlers {

absl::Status ExportModel(Call&, const v1::ExportModelRequest&, v1::ExportModelResponse&) {
  return absl::UnimplementedError("not yet");
}

}  // namespace oplens::handlers
