#include "client/cli/backend_argument.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "core/base/settings_file.h"

namespace oplens::cli {

absl::StatusOr<std::vector<v1::ProfileFile>> ReadProfileFiles(const std::string& argument,
                                                              const std::filesystem::path& folder) {
  std::error_code ignored;
  std::vector<std::string> members = {argument};
  if (!std::filesystem::exists(folder / argument, ignored)) members = absl::StrSplit(argument, '+');
  std::vector<v1::ProfileFile> files;
  for (const std::string& member : members) {
    if (!absl::EndsWithIgnoreCase(member, ".json") && !absl::StrContains(member, '/')) continue;
    OPLENS_TRY(contents, ReadSettingsFile(folder / member));
    files.emplace_back().set_name(member);
    files.back().set_contents(std::move(contents));
  }
  return files;
}

}  // namespace oplens::cli
