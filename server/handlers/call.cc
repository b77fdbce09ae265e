#include "server/handlers/call.h"

namespace oplens {

absl::StatusOr<const LoadedModel*> Call::Open(const std::string& name, const Repeated<v1::InputShape>& input_shapes) {
  subject_ = name;
  InputShapes shapes;
  for (const v1::InputShape& shape : input_shapes) {
    if (!shapes.try_emplace(shape.name(), shape.dims().begin(), shape.dims().end()).second) {
      return absl::InvalidArgumentError(absl::StrCat("input \"", shape.name(), "\" is given two shapes"));
    }
  }
  OPLENS_TRY(loaded, resources_.models.Open(name, shapes, interrupt_));
  return opened_.emplace_back(std::move(loaded)).get();
}

bool Call::SawAChange() const {
  return std::ranges::any_of(opened_, [](const auto& loaded) { return loaded->model().files()->ChangedUnderARead(); });
}

}  // namespace oplens
