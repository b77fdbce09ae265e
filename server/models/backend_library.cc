#include "server/models/backend_library.h"

#include <set>

#include "core/base/settings_file.h"
#include "core/support/loading/load_profile.h"

namespace oplens {

namespace fs = std::filesystem;

absl::Status BackendLibrary::AddFolder(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") paths.insert(entry.path());
  }
  if (error) return absl::NotFoundError(absl::StrCat(folder.native(), ": ", error.message()));
  if (infos_.empty()) infos_.assign(BuiltinProfiles().begin(), BuiltinProfiles().end());
  for (const fs::path& path : paths) {
    OPLENS_TRY(text, ReadSettingsFile(path));
    OPLENS_TRY(profile, ParseProfile(text, path.native()));
    if (std::ranges::count(infos_, profile->name, &ProfileInfo::name) > 0) {
      return absl::AlreadyExistsError(
          absl::StrCat(path.native(), ": there is already a profile \"", profile->name, "\""));
    }
    infos_.push_back(static_cast<const ProfileInfo&>(*profile));
    SortProfiles(infos_);
    added_.push_back(std::move(profile));
  }
  return absl::OkStatus();
}

std::span<const ProfileInfo> BackendLibrary::infos() const {
  return infos_.empty() ? BuiltinProfiles() : std::span(infos_);
}

std::vector<const ProfileInfo*> BackendLibrary::All() const {
  std::vector<const ProfileInfo*> all;
  for (const ProfileInfo& info : infos()) all.push_back(&info);
  return all;
}

std::vector<const ProfileInfo*> BackendLibrary::NewestFor(const Dialect& format) const {
  return oplens::NewestFor(infos(), format);
}

absl::StatusOr<BackendLibrary::Handle> BackendLibrary::Find(string_view name) const {
  OPLENS_TRY(info, FindProfile(infos(), name));
  const auto added = std::ranges::find(added_, info->name, &Profile::name);
  return added == added_.end() ? FindBuiltinProfile(info->name) : *added;
}

absl::StatusOr<BackendLibrary::Handle> BackendLibrary::Parse(string_view text, string_view file,
                                                             const Interrupt& interrupt) {
  const auto parse = [&]() -> absl::StatusOr<OnceCache::Value> { return ParseProfile(text, file); };
  OPLENS_TRY(profile, parsed_.Get(std::string(text), [](const void*) { return true; }, parse, interrupt));
  return std::static_pointer_cast<const Profile>(std::move(profile));
}

}  // namespace oplens
