#include "tests/support/scratch.h"

#include <absl/strings/match.h>

#include <fstream>
#include <sstream>

#include "core/readers/open_model.h"

namespace oplens::test {

namespace fs = std::filesystem;

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "oplens-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot make a temporary folder");
  path_ = fs::canonical(name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::Write(const fs::path& name, string_view bytes) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::string ReadFile(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

absl::StatusOr<std::shared_ptr<const Model>> OpenBytes(string_view bytes) {
  const Scratch scratch;  // The model keeps the file open, so its constants stay readable.
  return OpenModel(scratch.Write("model", bytes));
}

testing::AssertionResult Fails(const absl::Status& status, absl::StatusCode code, string_view part) {
  if (status.code() == code && absl::StrContains(status.message(), part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected " << code << " with \"" << part << "\", got " << status;
}

}  // namespace oplens::test
