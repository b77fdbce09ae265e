#include "core/readers/tensorflow/state_files.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/readers/tensorflow/container.h"

namespace oplens::tensorflow {

namespace fs = std::filesystem;

void AddStateFiles(ModelBuilder& builder) {
  constexpr uint64_t kCostOfSideFile = 1024;
  const std::vector<std::string> state_folders = *builder.model().dialect().Setting("state_folders");
  if (const std::optional<FileSet::Neighbours>& archive = builder.files().neighbours()) {
    if (!absl::StrContains(builder.files().main().MemberSuffix(), "saved_model.")) return;
    for (const std::string& location : std::set(archive->names.begin(), archive->names.end())) {
      const bool is_state = std::ranges::count(state_folders, location.substr(0, location.find('/'))) > 0;
      if (is_state && !absl::StrContains(location, "/.")) builder.files().AddWholeSideFile(location);
    }
    return;
  }
  // Beside a renamed copy, such folders belong to something else. An upload's file has no extension.
  const fs::path& file = builder.files().main().path();
  if (file.has_extension() && (file.extension() == ".gz" ? file.stem() : file).stem() != "saved_model") return;
  const fs::path folder = file.parent_path();
  std::set<std::string> locations;
  for (const std::string& name : state_folders) {
    std::error_code error;
    builder.files().LookAt(folder / name);
    // A link may lead out of the folders that may be read, and a listing would tell what is there.
    if (fs::is_symlink(folder / name, error)) {
      locations.insert(name);
      continue;
    }
    for (fs::recursive_directory_iterator entry(folder / name, error), end; !error && entry != end;
         entry.increment(error)) {
      builder.Spend(kCostOfSideFile);
      const fs::path location = name / entry->path().lexically_relative(folder / name);
      // A file browser or an editor leaves hidden files.
      const bool is_hidden = location.filename().native().starts_with('.');
      if (std::error_code ignored; is_hidden) {
        entry.disable_recursion_pending();
      } else if (fs::is_directory(entry->symlink_status(ignored))) {
        builder.files().LookAt(entry->path());
      } else {
        locations.insert(location);
      }
    }
  }
  for (const std::string& location : locations) builder.files().AddWholeSideFile(location);
}

// A checkpoint is PREFIX.index, with PREFIX.data-00000-of-00002 and so on.
absl::Status CheckCheckpointWhole(const Model& model) {
  constexpr string_view kPrefix = "variables/variables";
  std::set<string_view> present;
  uint32_t shards = 1;
  for (const FileSet::SideFile& side : model.files()->side_files()) {
    const string_view location = side.location;
    if (!side.is_used_whole || !absl::StartsWith(location, kPrefix)) continue;
    present.insert(location);
    if (uint32_t count = 0; absl::SimpleAtoi(location.substr(location.rfind('-') + 1), &count)) shards = count;
  }
  const bool is_saved_model =
      absl::StartsWith(model.metadata().version, kContainerMessages[Index(Container::kSavedModel)]);
  const auto is_variable = [&](ValueId value) { return model[value].is_variable; };
  if (present.empty() && !(is_saved_model && std::ranges::any_of(model.values(), is_variable))) return absl::OkStatus();
  const auto require = [&](const std::string& part) {
    return present.contains(part) ? absl::OkStatus() : absl::NotFoundError(part + ": no such file");
  };
  for (uint32_t shard = 0; shard < shards; ++shard) {
    OPLENS_RETURN_IF_ERROR(require(absl::StrFormat("%s.data-%05d-of-%05d", kPrefix, shard, shards)));
  }
  return require(absl::StrCat(kPrefix, ".index"));
}

}  // namespace oplens::tensorflow
