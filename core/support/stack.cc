#include "core/support/stack.h"

namespace oplens {

absl::StatusOr<Stack> Stack::Of(std::span<const SharedProfile> named, Finder find) {
  constexpr size_t kMostBackends = 8;
  Stack stack;
  std::vector<Backend>& backends = stack.backends;
  for (const SharedProfile& profile : named) {
    if (!backends.empty() && backends.back().profile->partitioning == Partitioning::kNone) {
      return absl::InvalidArgumentError(
          absl::StrCat("nothing falls back from ", backends.back().profile->name, ", so it must come last in a stack"));
    }
    absl::StrAppend(&stack.name, stack.name.empty() ? "" : "+", profile->name);
    if (!profile->default_delegate.empty()) {
      OPLENS_TRY(delegate, find(profile->default_delegate));
      const auto is_same = [&](const Backend& other) { return other.profile->backend() == delegate->backend(); };
      if (std::ranges::none_of(backends, is_same)) backends.push_back({delegate, true});
    }
    backends.push_back({profile});
  }
  while (backends.size() <= kMostBackends && !backends.back().profile->fallback.empty()) {
    const Profile& last = *backends.back().profile;
    const absl::StatusOr<SharedProfile> fallback = find(last.fallback);
    OPLENS_RETURN_IF_ERROR(About(absl::StrCat("the fallback of ", last.name), fallback.status()));
    backends.push_back({*fallback});
  }
  if (backends.size() > kMostBackends) {
    return absl::InvalidArgumentError(
        absl::StrCat(stack.name, " has more than ", kMostBackends, " backends, counting fallbacks"));
  }
  return stack;
}

}  // namespace oplens
