#include "server/models/backend_library.h"

#include <absl/strings/str_join.h>

#include <set>

#include "core/support/load_profile.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

string_view BackendOf(const ProfileInfo& profile) {
  return string_view(profile.name).substr(0, profile.name.find('@'));
}

absl::StatusOr<BackendLibrary::Handle> ReadProfile(const fs::path& path) {
  const auto file = File::Open(path, {"/"});
  OPLENS_RETURN_IF_ERROR(About(path.native(), file.status()));
  std::string text(std::min<uint64_t>((*file)->size(), kMostProfileBytes + 1), '\0');
  OPLENS_RETURN_IF_ERROR(About(path.native(), (*file)->Read(0, text)));
  return ParseProfile(text, path.native());
}

}  // namespace

absl::Status BackendLibrary::AddFolder(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") paths.insert(entry.path());
  }
  if (error) return absl::NotFoundError(absl::StrCat(folder.native(), ": ", error.message()));
  for (const fs::path& path : paths) {
    OPLENS_TRY(profile, ReadProfile(path));
    if (std::ranges::count(All(), profile->name, &ProfileInfo::name) > 0) {
      return absl::AlreadyExistsError(
          absl::StrCat(path.native(), ": there is already a profile \"", profile->name, "\""));
    }
    added_.push_back(std::move(profile));
  }
  return absl::OkStatus();
}

std::vector<const ProfileInfo*> BackendLibrary::All() const {
  std::vector<const ProfileInfo*> all;
  for (const ProfileInfo& profile : BuiltinProfiles()) all.push_back(&profile);
  for (const Handle& profile : added_) all.push_back(profile.get());
  std::ranges::stable_sort(all, [](const ProfileInfo* a, const ProfileInfo* b) {
    return BackendOf(*a) != BackendOf(*b) ? BackendOf(*a) < BackendOf(*b) : a->released > b->released;
  });
  return all;
}

std::vector<const ProfileInfo*> BackendLibrary::NewestFor(const Dialect& format) const {
  std::vector<const ProfileInfo*> newest;
  for (const ProfileInfo* profile : All()) {
    if (profile->Takes(format) && (newest.empty() || BackendOf(*newest.back()) != BackendOf(*profile))) {
      newest.push_back(profile);
    }
  }
  return newest;
}

absl::StatusOr<BackendLibrary::Handle> BackendLibrary::Find(string_view name) const {
  std::vector<string_view> names;
  std::vector<string_view> spellings;
  for (const ProfileInfo* profile : All()) {
    if (profile->name == name || BackendOf(*profile) == name) {
      const auto added = std::ranges::find(added_, profile->name, &Profile::name);
      return added == added_.end() ? FindBuiltinProfile(profile->name) : *added;
    }
    names.emplace_back(profile->name);
    spellings.insert(spellings.end(), {BackendOf(*profile), profile->name});
  }
  const std::string problem = name.empty() ? "no backend is named" : absl::StrCat("no backend \"", name, "\"");
  return absl::Status(name.empty() ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kNotFound,
                      absl::StrCat(problem, "; there are ", absl::StrJoin(names, ", "), DidYouMean(name, spellings)));
}

absl::StatusOr<BackendLibrary::Handle> BackendLibrary::Parse(string_view text, string_view file,
                                                             const Interrupt& interrupt) {
  const auto parse = [&]() -> absl::StatusOr<OnceCache::Value> { return ParseProfile(text, file); };
  OPLENS_TRY(profile, parsed_.Get(std::string(text), [](const void*) { return true; }, parse, interrupt));
  return std::static_pointer_cast<const Profile>(std::move(profile));
}

}  // namespace oplens
