#include "client/cli/backend_argument.h"

#include <absl/strings/match.h>

#include <fstream>

namespace oplens::cli {

bool IsProfilePath(string_view argument) {
  return absl::EndsWithIgnoreCase(argument, ".json") || absl::StrContains(argument, '/');
}

absl::StatusOr<std::string> ReadSettingsFile(const std::string& path) {
  constexpr size_t kMostBytes = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char chunk[16 << 10]; text.size() <= kMostBytes && file.read(chunk, sizeof chunk).gcount() > 0;) {
    text.append(chunk, file.gcount());
  }
  if (text.size() > kMostBytes)
    return absl::InvalidArgumentError(absl::StrCat(path, ": larger than the limit of 1 MiB"));
  if (!file.eof()) return absl::NotFoundError(absl::StrCat(path, ": ", std::generic_category().message(errno)));
  if (text.empty()) return absl::InvalidArgumentError(absl::StrCat(path, ": the file is empty"));
  return text;
}

absl::Status ReadProfileFile(const std::string& path, v1::ProfileFile& file) {
  OPLENS_TRY(contents, ReadSettingsFile(path));
  file.set_name(ToUtf8(path));
  file.set_contents(std::move(contents));
  return absl::OkStatus();
}

}  // namespace oplens::cli
