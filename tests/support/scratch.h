#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "core/ir/model.h"

namespace oplens::test {

// A temporary folder, removed with its contents at the end of the test.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  // Creates the folders on the way.
  std::filesystem::path Write(const std::filesystem::path& name, string_view bytes) const;

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);

// Opens a model from its bytes, through a temporary file.
absl::StatusOr<std::shared_ptr<const Model>> OpenBytes(string_view bytes);

// The value, or an exception that fails the test with the error's message.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// Passes if `status` has this code and its message holds `part`.
testing::AssertionResult Fails(const absl::Status& status, absl::StatusCode code, string_view part);

}  // namespace oplens::test
