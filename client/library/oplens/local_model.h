#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace oplens {

// A model's files on this machine, ready for Client::Upload.
class LocalModel {
 public:
  struct Range {
    uint64_t offset = 0;
    uint64_t bytes = 0;
  };
  struct Part {
    uint64_t bytes_to_send() const;

    std::string path;  // From the main file's folder.
    uint64_t bytes = 0;
    std::vector<Range> gaps;  // Neither read nor sent. The server stores zeros there.
  };
  using Visitor = absl::FunctionRef<bool(absl::string_view)>;

  // Reads the files through, for their digest. Side files are named from the main file's folder.
  static absl::StatusOr<LocalModel> Read(const std::filesystem::path& main_file,
                                         const std::set<std::string>& side_files = {});

  // The same for only these ranges of each side file, which must ascend and lie inside it.
  static absl::StatusOr<LocalModel> ReadRanges(const std::filesystem::path& main_file,
                                               const std::map<std::string, std::vector<Range>>& side_files);

  // The main file first.
  const std::vector<Part>& parts() const { return parts_; }
  const std::string& digest() const { return digest_; }
  uint64_t bytes() const;
  uint64_t bytes_to_send() const;

  // Shows the bytes that are to be sent to `take`, piece by piece, for as long as that returns true.
  absl::Status Stream(const Part& part, Visitor take) const;

 private:
  // `skip` is told the size of each gap.
  absl::Status Stream(const Part& part, Visitor take, absl::FunctionRef<void(uint64_t)> skip) const;
  // Null `ranges` stand for the whole file.
  absl::Status AddPart(const std::string& path, const std::vector<Range>* ranges);
  absl::Status ComputeDigest();

  std::filesystem::path folder_;
  std::vector<Part> parts_;
  std::string digest_;
};

}  // namespace oplens
