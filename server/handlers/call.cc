#include "server/handlers/call.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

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

absl::Status Call::RunInTurn(absl::FunctionRef<std::vector<Location>()> models,
                             absl::FunctionRef<absl::Status()> work) {
  const Interrupt outer = interrupt_;
  const auto run = [&](const Interrupt& in_turn) {
    const absl::Cleanup let_go = [&] {
      opened_.clear();
      interrupt_ = outer;
    };
    interrupt_ = in_turn;
    listed_ = {};
    absl::Status status = CatchStatus(work);
    // What was read from a file that has changed may not fit the rest.
    const auto is_spoiled = [](const auto& loaded) { return loaded->model().files()->ChangedUnderARead(); };
    return std::ranges::any_of(opened_, is_spoiled) ? FileChangedError() : status;
  };
  ModelCache& cache = resources_.models;
  return cache.queue().Run({run, [&] { return cache.Estimate(models()); }, [&] { return opened_.size(); }}, outer);
}

std::vector<Location> Call::Locate(std::span<const std::string> names) const {
  std::vector<Location> locations;
  for (const std::string& name : names) {
    if (auto location = resources_.models.locator().Find(name); location.ok())
      locations.push_back(*std::move(location));
  }
  return locations;
}

}  // namespace oplens
