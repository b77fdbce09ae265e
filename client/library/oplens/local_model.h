#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace oplens {

// A model's files on this machine, ready for Client::Upload.
class LocalModel {
 public:
  struct Part {
    std::string path;  // From the main file's folder.
    uint64_t bytes = 0;
  };

  // Reads the files through, for their digest. Side files are named from the main file's folder.
  static absl::StatusOr<LocalModel> Read(const std::filesystem::path& main_file,
                                         const std::set<std::string>& side_files = {});

  // The main file first.
  const std::vector<Part>& parts() const { return parts_; }
  const std::string& digest() const { return digest_; }
  uint64_t bytes() const { return bytes_; }

  // Shows a file's bytes to `take`, piece by piece, for as long as that returns true.
  absl::Status Stream(const std::string& path, absl::FunctionRef<bool(absl::string_view)> take) const;

 private:
  absl::StatusOr<std::string> AddPart(const std::string& path);

  std::filesystem::path folder_;
  std::vector<Part> parts_;
  std::string digest_;
  uint64_t bytes_ = 0;
};

}  // namespace oplens
