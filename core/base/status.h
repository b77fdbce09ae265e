#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>

#include <exception>
#include <utility>

// Declares `name` as the value of a StatusOr, or returns its error.
#define OPLENS_TRY(name, ...)                     \
  auto name##_or = (__VA_ARGS__);                 \
  if (!name##_or.ok()) return name##_or.status(); \
  auto& name = *name##_or

#define OPLENS_RETURN_IF_ERROR(...) \
  if (absl::Status oplens_status = (__VA_ARGS__); !oplens_status.ok()) return oplens_status

namespace oplens {

// Carries an error out of a parser, where nearly every read can fail. It never crosses a library's interface: the
// entry point turns it back into a status with `CatchStatus`.
struct StatusError : std::exception {
  explicit StatusError(absl::Status error) : status(std::move(error)) {}
  absl::Status status;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void ThrowMalformed(const Parts&... parts) {
  throw StatusError(absl::InvalidArgumentError(absl::StrCat(parts...)));
}

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw StatusError(result.status());
  return *std::move(result);
}

// Runs `work`, which returns a Status or a StatusOr.
template <typename Work>
auto CatchStatus(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const StatusError& error) {
    return error.status;
  }
}

// The same error, said of `subject`: "subject: message".
inline absl::Status About(absl::string_view subject, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status about(status.code(), absl::StrCat(subject, ": ", status.message()));
  status.ForEachPayload([&](absl::string_view type, const absl::Cord& payload) { about.SetPayload(type, payload); });
  return about;
}

}  // namespace oplens
