#include "server/handlers/call.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "oplens/errors.h"
#include "server/models/loan.h"

namespace oplens {

std::string Call::OpenedKey() const {
  std::string key;
  for (const auto& loaded : opened_) absl::StrAppend(&key, loaded->cache_key(), " ");
  return key;
}

bool Call::IsLent(const std::string& name) const { return loan_ && loan_->Find(name); }

void Call::NoteModels(std::span<const std::string> names) {
  may_read_weights_ |=
      std::ranges::all_of(names, [&](const std::string& name) { return name.empty() || IsLent(name); });
}

absl::Status Call::CheckMayReadWeights(string_view what) const {
  if (may_read_weights_) return absl::OkStatus();
  return WithReason(
      absl::PermissionDeniedError(absl::StrCat(what, ", and these credentials may not read the server's weights")),
      v1::ERROR_REASON_WEIGHTS_FORBIDDEN);
}

absl::StatusOr<const LoadedModel*> Call::Open(const std::string& name, const Repeated<v1::InputShape>& input_shapes) {
  subject_ = name;
  InputShapes shapes;
  for (const v1::InputShape& shape : input_shapes) {
    if (!shapes.try_emplace(shape.name(), shape.dims().begin(), shape.dims().end()).second) {
      return absl::InvalidArgumentError(absl::StrCat("input \"", shape.name(), "\" is given two shapes"));
    }
  }
  auto loaded = IsLent(name) ? loan_->Open(name, shapes, interrupt_) : resources_.models.Open(name, shapes, interrupt_);
  if (!loaded.ok()) return name.empty() ? loaded.status() : WithModelReason(loaded.status());
  has_opened_ = true;
  return opened_.emplace_back(*std::move(loaded)).get();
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
    const auto is_stale = [](const auto& loaded) { return loaded->model().files()->ChangedUnderARead(); };
    return std::ranges::any_of(opened_, is_stale) ? FileChangedError() : status;
  };
  ModelCache& cache = resources_.models;
  return cache.queue().Run({run, [&] { return cache.Estimate(models()); }, [&] { return opened_.size(); }}, outer);
}

std::vector<Location> Call::Locate(std::span<const std::string> names) const {
  std::vector<Location> locations;
  for (const std::string& name : names) {
    absl::StatusOr<Location> location = IsLent(name) ? *loan_->Find(name) : resources_.models.locator().Find(name);
    if (location.ok()) locations.push_back(*std::move(location));
  }
  return locations;
}

}  // namespace oplens
