#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/base/file.h"
#include "oplens/digest.h"
#include "server/store/disk.h"

namespace oplens {

// In a model's folder, beside its side files. No side file may have a name like these.
inline constexpr char kMainFileName[] = ".oplens-model";
inline constexpr char kRecordFileName[] = ".oplens-record";

struct AnnouncedFile {
  std::string path;  // From the main file's folder. The main file's own is only a label.
  uint64_t bytes = 0;
  std::vector<ByteRange> gaps;  // Not sent, and stored as zeros.
};

// What the store knows of a model without reading it: one line of text.
struct StoreRecord {
  // Checks what a client announces: the main file, then its side files.
  static absl::StatusOr<StoreRecord> Of(const std::vector<AnnouncedFile>& files, uint64_t most_bytes);
  static absl::StatusOr<StoreRecord> Read(const std::filesystem::path& folder);

  uint64_t bytes = 0;
  uint32_t file_count = 0;
  std::string file_name;
};

// A model on its way into the store, in a folder of its own that is removed unless the store takes it.
class Upload {
 public:
  static absl::StatusOr<std::unique_ptr<Upload>> Start(const std::filesystem::path& folder,
                                                       std::vector<AnnouncedFile> files, const StoreRecord& record);
  // Whether a live process is uploading to this folder.
  static bool IsRunning(const std::filesystem::path& folder);
  ~Upload();

  // The next bytes of the files, in their announced order and without their gaps.
  absl::Status Append(string_view bytes);
  // Makes the whole folder durable, and returns the model's digest.
  absl::StatusOr<std::string> Finish();

  const std::filesystem::path& folder() const { return folder_; }

 private:
  Upload(std::filesystem::path folder, std::vector<AnnouncedFile> files)
      : folder_(std::move(folder)), files_(std::move(files)) {}
  absl::Status OpenNext();
  absl::Status FillGap();
  absl::Status CloseCurrent();

  const std::filesystem::path folder_;
  const std::vector<AnnouncedFile> files_;
  std::optional<Descriptor> record_;  // Locked while the upload runs.
  size_t position_ = 0;               // In `files_`.
  std::optional<Descriptor> current_;
  uint64_t offset_ = 0;  // In the current file.
  std::span<const ByteRange> gaps_ahead_;
  Sha256 hash_;
  std::string head_;  // The first bytes of all.
  std::string main_hash_;
  std::map<std::string, std::string> side_hashes_;
};

}  // namespace oplens
