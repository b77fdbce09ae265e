#include "core/readers/tensorflow/state_files.h"

#include <nlohmann/json.hpp>
#include <set>

namespace oplens::tensorflow {

namespace fs = std::filesystem;

void AddStateFiles(ModelBuilder& builder) {
  constexpr uint64_t kCostOfSideFile = 1024;
  // Beside a renamed copy, such folders belong to something else. An upload's file has no extension.
  const fs::path& file = builder.files().main().path();
  if (file.has_extension() && file.stem() != "saved_model") return;
  const fs::path folder = file.parent_path();
  std::set<std::string> locations;
  for (const std::string name : *builder.model().dialect().Setting("state_folders")) {
    std::error_code error;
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
      if (std::error_code ignored; !is_hidden && !fs::is_directory(entry->symlink_status(ignored))) {
        locations.insert(location);
      }
    }
  }
  for (const std::string& location : locations) builder.files().AddSideFile(location);
}

}  // namespace oplens::tensorflow
