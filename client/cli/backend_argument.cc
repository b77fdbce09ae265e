#include "client/cli/backend_argument.h"

#include <absl/strings/match.h>

#include "core/base/settings_file.h"

namespace oplens::cli {

bool IsProfilePath(string_view argument) {
  return absl::EndsWithIgnoreCase(argument, ".json") || absl::StrContains(argument, '/');
}

absl::Status ReadProfileFile(const std::string& path, v1::ProfileFile& file) {
  OPLENS_TRY(contents, ReadSettingsFile(path));
  file.set_name(path);
  file.set_contents(std::move(contents));
  return absl::OkStatus();
}

}  // namespace oplens::cli
