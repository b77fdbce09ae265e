#include "server/store/upload.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <algorithm>
#include <set>

namespace oplens {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFiles = 20'000;
constexpr size_t kMostFolders = 1000;
constexpr size_t kLongestPath = 1024;
constexpr size_t kLongestName = 255;

bool IsPlainPath(string_view path) {
  if (path.size() > kLongestPath || std::ranges::any_of(path, absl::ascii_iscntrl)) return false;
  const std::vector<string_view> parts = absl::StrSplit(path, '/');
  return parts.front() != kMainFileName && parts.front() != kRecordFileName &&
         std::ranges::none_of(parts, [](string_view part) {
           return part.empty() || part == "." || part == ".." || part.size() > kLongestName;
         });
}

// The folders that the side files lie in, from the model's own, which is "".
std::set<fs::path> FoldersOf(const std::vector<AnnouncedFile>& files) {
  std::set<fs::path> folders = {""};
  for (const AnnouncedFile& file : std::span(files).subspan(1)) {
    fs::path folder = fs::path(file.path).parent_path();
    while (folders.size() <= kMostFolders && folders.insert(folder).second) folder = folder.parent_path();
  }
  return folders;
}

absl::Status CheckSideFiles(const std::vector<AnnouncedFile>& files) {
  const std::span<const AnnouncedFile> side_files = std::span(files).subspan(1);
  for (const AnnouncedFile& file : side_files) {
    if (IsPlainPath(file.path)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("side file \"", file.path, "\" does not have a plain path inside the model's folder"));
  }
  std::set<fs::path> taken = FoldersOf(files);
  if (files.size() > kMostFiles || taken.size() > kMostFolders) {
    return absl::ResourceExhaustedError(
        absl::StrCat("an upload may have at most ", kMostFiles, " files in ", kMostFolders, " folders"));
  }
  for (const AnnouncedFile& file : side_files) {
    if (taken.insert(file.path).second) continue;
    return absl::InvalidArgumentError(absl::StrCat("the path \"", file.path, "\" is used twice"));
  }
  return absl::OkStatus();
}

absl::Status CheckGaps(const AnnouncedFile& file) {
  for (uint64_t end = 0; const ByteRange& gap : file.gaps) {
    if (gap.offset < end || !gap.Within(file.bytes)) {
      return absl::InvalidArgumentError(absl::StrCat("the gaps of \"", file.path, "\" must ascend, and lie inside it"));
    }
    end = gap.offset + gap.size;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StoreRecord> StoreRecord::Of(const std::vector<AnnouncedFile>& files, uint64_t most_bytes) {
  if (files.empty()) return absl::InvalidArgumentError("the upload's first message announces no file");
  OPLENS_RETURN_IF_ERROR(CheckSideFiles(files));
  StoreRecord record{.file_count = static_cast<uint32_t>(files.size())};
  AppendPrintable(record.file_name, files.front().path.substr(0, kLongestName));
  for (const AnnouncedFile& file : files) {
    OPLENS_RETURN_IF_ERROR(CheckGaps(file));
    if (file.bytes > most_bytes - record.bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("larger than the server's limit of ", most_bytes, " bytes for an upload"));
    }
    record.bytes += file.bytes;
  }
  return record;
}

absl::StatusOr<StoreRecord> StoreRecord::Read(const fs::path& folder) {
  OPLENS_TRY(line, ReadLine(folder / kRecordFileName));
  const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(' ', 2));
  StoreRecord record{.file_name = fields.back()};
  if (fields.size() < 3 || !absl::SimpleAtoi(fields[0], &record.bytes) ||
      !absl::SimpleAtoi(fields[1], &record.file_count)) {
    return absl::DataLossError("the store's record of this model is damaged; upload it again");
  }
  return record;
}

absl::StatusOr<std::unique_ptr<Upload>> Upload::Start(const fs::path& folder, std::vector<AnnouncedFile> files,
                                                      const StoreRecord& record) {
  std::unique_ptr<Upload> upload(new Upload(folder, std::move(files)));
  for (const fs::path& inner : FoldersOf(upload->files_)) OPLENS_RETURN_IF_ERROR(MakeFolder(folder / inner));
  OPLENS_TRY(file, Descriptor::Create(folder / kRecordFileName));
  OPLENS_RETURN_IF_ERROR(file.Lock());
  OPLENS_RETURN_IF_ERROR(file.Write(absl::StrCat(record.bytes, " ", record.file_count, " ", record.file_name, "\n")));
  upload->record_.emplace(std::move(file));
  OPLENS_RETURN_IF_ERROR(upload->OpenNext());
  return upload;
}

bool Upload::IsRunning(const fs::path& folder) {
  const auto record = Descriptor::Open(folder / kRecordFileName, O_WRONLY);
  std::error_code ignored;
  return record.ok() ? !record->TryLock() : fs::exists(folder / kRecordFileName, ignored);
}

Upload::~Upload() {
  std::error_code ignored;  // The next sweep tries again.
  fs::remove_all(folder_, ignored);
}

absl::Status Upload::OpenNext() {
  const AnnouncedFile& next = files_[position_];
  OPLENS_TRY(file, Descriptor::Create(folder_ / (position_ == 0 ? kMainFileName : next.path)));
  current_.emplace(std::move(file));
  offset_ = 0;
  gaps_ahead_ = next.gaps;
  return absl::OkStatus();
}

absl::Status Upload::CloseCurrent() {
  OPLENS_RETURN_IF_ERROR(current_->Sync());
  current_.reset();
  (position_ == 0 ? main_hash_ : side_hashes_[files_[position_].path]) = std::exchange(hash_, {}).Finish();
  return ++position_ < files_.size() ? OpenNext() : absl::OkStatus();
}

absl::Status Upload::FillGap() {
  const uint64_t size = gaps_ahead_.front().size;
  gaps_ahead_ = gaps_ahead_.subspan(1);
  offset_ += size;
  hash_.AddZeros(size);
  return current_->WriteHole(size);
}

absl::Status Upload::Append(string_view bytes) {
  absl::StrAppend(&head_, bytes.substr(0, kFileListHeading.size() - head_.size()));
  while (current_) {
    const uint64_t stop = gaps_ahead_.empty() ? files_[position_].bytes : gaps_ahead_.front().offset;
    const string_view part = bytes.substr(0, stop - offset_);
    OPLENS_RETURN_IF_ERROR(current_->Write(part));
    hash_.Add(part);
    bytes.remove_prefix(part.size());
    offset_ += part.size();
    if (offset_ < stop) break;
    OPLENS_RETURN_IF_ERROR(gaps_ahead_.empty() ? CloseCurrent() : FillGap());
  }
  return bytes.empty() ? absl::OkStatus() : absl::InvalidArgumentError("the upload has more bytes than it announced");
}

absl::StatusOr<std::string> Upload::Finish() {
  OPLENS_RETURN_IF_ERROR(Append(""));
  if (current_) return absl::InvalidArgumentError("the upload ended before all the bytes that it announced");
  // Alone, such a file would take the digest of the model whose files it lists.
  if (head_ == kFileListHeading) return absl::InvalidArgumentError("a list of files, not a model");
  OPLENS_RETURN_IF_ERROR(record_->Sync());
  for (const fs::path& inner : FoldersOf(files_)) OPLENS_RETURN_IF_ERROR(SyncFolder(folder_ / inner));
  return ModelDigest(main_hash_, side_hashes_);
}

}  // namespace oplens
