#pragma once

#include <absl/functional/function_ref.h>

#include "core/support/profile.h"

namespace oplens {

// The backends that a runtime asks about each node, in turn.
struct Stack {
  struct Backend {
    SharedProfile profile;
    bool is_default_delegate = false;  // It counts as a part of the next backend, so nothing falls back from it.

    bool operator==(const Backend&) const = default;
  };
  using Finder = absl::FunctionRef<absl::StatusOr<SharedProfile>(string_view name)>;

  // These profiles, with their default delegates and the last one's fallbacks.
  static absl::StatusOr<Stack> Of(std::span<const SharedProfile> named, Finder find);

  // The position of the backend that verdicts and partitions are about.
  size_t first() const { return backends.front().is_default_delegate ? 1 : 0; }
  const Profile& operator[](size_t position) const { return *backends[position].profile; }
  bool operator==(const Stack&) const = default;

  std::string name;  // Of those that were asked for: "ethos-u55@5.2+tflite-micro@2026.10".
  std::vector<Backend> backends;
};

}  // namespace oplens
