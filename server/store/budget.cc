// How the store keeps within its budget without listing every model for each upload.

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "server/store/store.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

// Changes when a model enters or leaves the folder, whichever server moves it.
std::string StampText(const fs::path& folder) {
  const FileStamp stamp = FileStamp::Of(folder).value_or(FileStamp());
  return absl::StrCat(stamp.inode, ":", stamp.changed_ns);
}

// Longer than the tick of any file system's clock, so that the model's next use will change its time.
bool WasUsedAWhileAgo(const StoredModel& model) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return now - std::chrono::nanoseconds(model.last_used_ns) > std::chrono::seconds(2);
}

}  // namespace

absl::StatusOr<uint64_t> Store::StoredBytes() {
  const std::string line = ReadLine(folder_ / "usage").value_or("");
  const std::pair<string_view, string_view> fields = absl::StrSplit(line, ' ');
  uint64_t bytes = 0;
  if (fields.second == StampText(folder_ / "models") && absl::SimpleAtoi(fields.first, &bytes)) return bytes;
  OPLENS_TRY(contents, List());
  SaveStoredBytes(contents.bytes);
  return contents.bytes;
}

// Not made durable, and a failure is no error: a total that is missing or out of date is counted again.
void Store::SaveStoredBytes(uint64_t bytes) {
  const auto file = Descriptor::Open(folder_ / "usage", O_WRONLY | O_CREAT | O_TRUNC);
  if (file.ok()) file->Write(absl::StrCat(bytes, " ", StampText(folder_ / "models"), "\n")).IgnoreError();
}

absl::Status Store::MoveModel(const fs::path& from, const fs::path& to, bool is_entering) {
  OPLENS_TRY(total, StoredBytes());
  const absl::StatusOr<StoreRecord> record = StoreRecord::Read(from);
  unlink((folder_ / "usage").c_str());
  OPLENS_RETURN_IF_ERROR(Move(from, to));
  if (record.ok() && is_entering) SaveStoredBytes(total + record->bytes);
  if (record.ok() && !is_entering && record->bytes <= total) SaveStoredBytes(total - record->bytes);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> Store::ChooseExpiring(uint64_t bytes) {
  std::vector<std::string> chosen;
  OPLENS_TRY(total, StoredBytes());
  const auto fits = [&] { return limits_.budget_bytes == 0 || total + bytes <= limits_.budget_bytes; };
  const std::lock_guard lock(next_to_expire_mutex_);
  const auto choose = [&] {
    for (auto next = next_to_expire_.begin(); !fits() && next != next_to_expire_.end();) {
      // Giving a model a name counts as using it.
      if (FileStamp::Of(ModelFolder(next->digest)).value_or(FileStamp()).modified_ns != next->last_used_ns) {
        next = next_to_expire_.erase(next);
        continue;
      }
      total -= std::min(total, next->record.bytes);
      chosen.push_back((next++)->digest);
    }
  };
  choose();
  if (fits()) return chosen;

  OPLENS_TRY(contents, List());
  SaveStoredBytes(contents.bytes);
  if (contents.named_bytes + bytes > limits_.budget_bytes) {
    return absl::ResourceExhaustedError(absl::StrCat("no room in the store for ", bytes, " bytes: its budget is ",
                                                     limits_.budget_bytes, ", and models with a name take ",
                                                     contents.named_bytes));
  }
  std::erase_if(contents.models, [](const StoredModel& model) { return !model.name.empty(); });
  std::ranges::sort(contents.models, {}, &StoredModel::last_used_ns);
  next_to_expire_.assign(contents.models.begin(), contents.models.end());
  chosen.clear();
  total = contents.bytes;
  choose();
  next_to_expire_.remove_if(std::not_fn(WasUsedAWhileAgo));
  return chosen;
}

}  // namespace oplens
