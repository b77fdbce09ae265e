#include "server/local/model_search.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <fstream>

#include "core/readers/open_model.h"
#include "server/models/locator.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

constexpr string_view kModelEndings[] = {".tflite", ".lite", ".tfl", ".circle", ".onnx", ".pt2", ".pte"};
constexpr string_view kBundleEndings[] = {".task", ".litertlm"};
// Files with these endings are as often something else, so their content decides.
constexpr string_view kOtherEndings[] = {".pb", ".pbtxt", ".zip", ".gz", ".bin", ".model"};

bool HasEnding(const fs::path& path, std::span<const string_view> endings) {
  return std::ranges::count(endings, absl::AsciiStrToLower(path.extension().native())) > 0;
}

// What it stands for may be a model, and must not pass unchecked.
bool IsLfsPointer(const fs::path& path) {
  constexpr string_view kOpening = "version https://git-lfs";
  std::string start(kOpening.size(), '\0');
  return std::ifstream(path).read(start.data(), std::ssize(start)) && start == kOpening;
}

// `is_meant` says that the file should be a model. If it holds none, checking it will tell why.
void AddModelsIn(const std::string& path, bool is_meant, std::vector<FoundModel>& found) {
  const absl::StatusOr<std::vector<std::string>> members = ListModelsIn(path);
  if (members.ok() && (members->size() > 1 || (members->size() == 1 && !is_meant))) {
    for (const std::string& member : *members) found.push_back({path + member});
  } else if (is_meant || !members.ok() || (fs::path(path).extension() == ".pb" && IsLfsPointer(path))) {
    found.push_back({path});
  }
}

void AddFolder(const fs::path& folder, std::vector<FoundModel>& found) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    entries.push_back(*entry);
  if (error)
    found.push_back({folder, absl::PermissionDeniedError(absl::StrCat(folder.native(), ": ", error.message()))});
  std::ranges::sort(entries, {},
                    [](const fs::directory_entry& entry) -> const std::string& { return entry.path().native(); });
  for (const fs::directory_entry& entry : entries) {
    const fs::path path = folder == "." ? entry.path().filename() : entry.path();
    if (path.filename().native().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      if (Location{path}.Exists())
        found.push_back({path});
      else if (!entry.is_symlink(error))
        AddFolder(path, found);
    } else if (HasEnding(path, kModelEndings)) {
      found.push_back({path});
    } else if (HasEnding(path, kBundleEndings) || (HasEnding(path, kOtherEndings) && entry.is_regular_file(error))) {
      AddModelsIn(path, HasEnding(path, kBundleEndings), found);
    }
  }
}

}  // namespace

bool IsFolderOfModels(const std::string& argument) {
  std::error_code ignored;
  return fs::is_directory(argument, ignored) && !Location{argument}.Exists();
}

std::vector<FoundModel> FindModels(const std::string& argument) {
  std::vector<FoundModel> found;
  if (IsFolderOfModels(argument)) {
    AddFolder(argument, found);
    if (found.empty()) found.push_back({argument, absl::NotFoundError(argument + ": a folder with no model in it")});
  } else if (HasEnding(argument, kModelEndings)) {
    found.push_back({argument});
  } else {
    AddModelsIn(argument, true, found);
  }
  return found;
}

}  // namespace oplens
