#pragma once

#include "core/diff/diff.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

// As DiffModels finds it without a backend, and from the same cache.
absl::StatusOr<std::shared_ptr<const Diff>> DiffOf(Call& call, const LoadedModel& before, const LoadedModel& after);

}  // namespace oplens::handlers
