#include "server/store/store.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <set>

#include "server/store/verify.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

constexpr string_view kFormat = "oplens store 1";

// A folder may become a store if it has no more than a new volume has, or than a crash while making one leaves.
absl::Status CheckUnused(const fs::path& folder) {
  OPLENS_TRY(entries, Entries(folder));
  const std::set<std::string> harmless = {"lost+found", "lock", "FORMAT.new"};
  if (std::ranges::count(entries, "FORMAT") > 0 ||
      std::ranges::all_of(entries, [&](const std::string& entry) { return harmless.contains(entry); })) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError("neither empty nor a store");
}

bool MarkUsed(const fs::path& folder) { return utimensat(AT_FDCWD, folder.c_str(), nullptr, 0) == 0; }

absl::Status NotStored() { return absl::NotFoundError("not in the store; it may have expired, so upload it again"); }

}  // namespace

absl::StatusOr<std::shared_ptr<Store>> Store::Open(const fs::path& folder, StoreLimits limits) {
  std::error_code error;
  fs::create_directories(folder, error);
  OPLENS_RETURN_IF_ERROR(DiskStatus(error));
  std::shared_ptr<Store> store(new Store(fs::canonical(folder, error), limits));
  OPLENS_RETURN_IF_ERROR(DiskStatus(error));
  OPLENS_RETURN_IF_ERROR(CheckUnused(folder));
  const auto lock = store->Lock();
  OPLENS_RETURN_IF_ERROR(lock.status());
  OPLENS_RETURN_IF_ERROR(store->Prepare());
  OPLENS_RETURN_IF_ERROR(store->Sweep());
  store->StoredBytes().IgnoreError();  // If they must be counted, the first upload does not wait for that.
  return store;
}

absl::Status Store::Prepare() {
  if (!FileStamp::Of(folder_ / "FORMAT")) {
    OPLENS_RETURN_IF_ERROR(Replace(folder_ / "FORMAT", absl::StrCat(kFormat, "\n"), folder_ / "FORMAT.new"));
    SyncFolder(folder_.parent_path()).IgnoreError();  // A parent that may not be read did not get the folder from us.
  }
  OPLENS_TRY(format, ReadLine(folder_ / "FORMAT"));
  if (format != kFormat) {
    return absl::FailedPreconditionError(
        absl::StrCat("its format is \"", format, "\", and this oplensd knows only \"", kFormat, "\""));
  }
  // The top of a mounted volume may belong to someone else, so each folder inside is closed as well.
  MakePrivate(folder_);
  for (const char* name : {"models", "names", "named-only", "incoming"}) {
    OPLENS_RETURN_IF_ERROR(MakeFolder(folder_ / name));
    MakePrivate(folder_ / name);
  }
  return SyncFolder(folder_);
}

absl::Status Store::CheckName(string_view name) {
  constexpr size_t kLongest = 200;
  const auto is_plain = [](string_view part) {
    return !part.empty() && absl::ascii_isalnum(part.front()) &&
           std::ranges::all_of(part, [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; });
  };
  const std::vector<string_view> parts = absl::StrSplit(name.substr(0, kLongest), '/');
  if (name.size() <= kLongest && std::ranges::all_of(parts, is_plain)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("not a name such as detector/main: use up to ", kLongest,
                                                 " letters, digits, \".\", \"_\", \"-\" and \"/\", and start each "
                                                 "part with a letter or digit"));
}

fs::path Store::ModelFolder(string_view digest) const {
  return absl::StrCat(folder_.native(), "/models/", digest.substr(kDigestPrefix.size()));
}

fs::path Store::NameFile(string_view name) const { return folder_ / "names" / absl::StrReplaceAll(name, {{"/", "+"}}); }

fs::path Store::NamedOnlyFile(string_view digest) const {
  return folder_ / "named-only" / ModelFolder(digest).filename();
}

// Asked by every call, so it builds no std::filesystem::path.
bool Store::HasName(string_view name) const {
  return FileStamp::Of(absl::StrCat(folder_.native(), "/names/", absl::StrReplaceAll(name, {{"/", "+"}}))) &&
         CheckName(name).ok();
}

fs::path Store::NewIncomingPath() const {
  std::random_device random;
  return folder_ / "incoming" / absl::StrCat(absl::Hex(random()), absl::Hex(random()), absl::Hex(random()));
}

absl::StatusOr<Descriptor> Store::Lock() const {
  OPLENS_TRY(file, Descriptor::Create(folder_ / "lock"));
  OPLENS_RETURN_IF_ERROR(file.Lock());
  return std::move(file);
}

absl::StatusOr<std::string> Store::DigestOf(string_view model) const {
  if (const string_view digest = DigestIn(model); !digest.empty()) return std::string(digest);
  if (!CheckName(model).ok()) return absl::NotFoundError("no such model");
  OPLENS_TRY(line, ReadLine(NameFile(model)));
  if (DigestIn(line).empty()) return absl::DataLossError("the store's record of this name is damaged; push it again");
  return std::string(DigestIn(line));
}

absl::StatusOr<fs::path> Store::Find(string_view model) const {
  OPLENS_TRY(digest, DigestOf(model));
  const fs::path folder = ModelFolder(digest);
  const std::optional<FileStamp> stamp = FileStamp::Of(folder);
  if (!stamp) return NotStored();
  // A run of queries should not be a run of writes.
  const auto unused_for =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(stamp->modified_ns);
  if (unused_for > std::chrono::seconds(1)) MarkUsed(folder);
  return folder / kMainFileName;
}

absl::StatusOr<StoredModel> Store::Describe(string_view model) const {
  OPLENS_TRY(digest, DigestOf(model));
  const std::optional<FileStamp> stamp = FileStamp::Of(ModelFolder(digest));
  if (!stamp) return NotStored();
  OPLENS_TRY(record, StoreRecord::Read(ModelFolder(digest)));
  return StoredModel{std::string(DigestIn(model).empty() ? model : ""), digest, record, stamp->modified_ns};
}

absl::Status Store::Verify(string_view model, const Interrupt& interrupt) const {
  OPLENS_TRY(digest, DigestOf(model));
  return FileStamp::Of(ModelFolder(digest)) ? VerifyModelFolder(ModelFolder(digest), digest, interrupt) : NotStored();
}

absl::StatusOr<Store::Contents> Store::List() const {
  OPLENS_TRY(names, Entries(folder_ / "names"));
  OPLENS_TRY(hashes, Entries(folder_ / "models"));
  for (std::string& name : names) std::ranges::replace(name, '+', '/');
  std::ranges::sort(names);
  std::ranges::sort(hashes);
  for (const std::string& hash : hashes) names.push_back(absl::StrCat(kDigestPrefix, hash));

  Contents contents;
  std::set<std::string> counted;
  for (const std::string& name : names) {
    if (counted.contains(name)) continue;
    absl::StatusOr<StoredModel> model = Describe(name);
    // Removed meanwhile, or damaged. Any other error must not make a named model look as if it had no name.
    if (absl::IsNotFound(model.status()) || absl::IsDataLoss(model.status())) continue;
    OPLENS_RETURN_IF_ERROR(model.status());
    if (counted.insert(model->digest).second) contents.bytes += model->record.bytes;
    if (!model->name.empty()) contents.named_bytes = contents.bytes;
    contents.models.push_back(*std::move(model));
  }
  return contents;
}

absl::Status Store::Sweep() {
  OPLENS_TRY(entries, Entries(folder_ / "incoming"));
  for (const std::string& entry : entries) {
    const fs::path path = folder_ / "incoming" / entry;
    if (Upload::IsRunning(path)) continue;
    std::error_code ignored;  // The next sweep tries again.
    // Any replica may have the file open in its cache, which would keep the disk space. A backup's link must keep it.
    if (fs::hard_link_count(path / kMainFileName, ignored) == 1) fs::resize_file(path / kMainFileName, 0, ignored);
    fs::remove_all(path, ignored);
  }
  return absl::OkStatus();
}

absl::Status Store::Discard(string_view digest) {
  unlink(NamedOnlyFile(digest).c_str());
  OPLENS_RETURN_IF_ERROR(MoveModel(ModelFolder(digest), NewIncomingPath(), false));
  return Sweep();
}

absl::StatusOr<std::unique_ptr<Upload>> Store::Begin(std::vector<AnnouncedFile> files) {
  OPLENS_TRY(record, StoreRecord::Of(files, limits_.upload_bytes ? limits_.upload_bytes : INT64_MAX));
  const auto lock = Lock();
  OPLENS_RETURN_IF_ERROR(lock.status());
  OPLENS_RETURN_IF_ERROR(Sweep());
  OPLENS_RETURN_IF_ERROR(ChooseExpiring(record.bytes).status());
  if (std::error_code ignored; fs::space(folder_, ignored).available < record.bytes) return DiskError(ENOSPC);
  return Upload::Start(NewIncomingPath(), std::move(files), record);
}

// Nothing expires until the newcomer is safely in, so an upload that fails harms nothing.
absl::Status Store::Admit(const Upload& upload, const std::string& digest, bool has_name) {
  if (FileStamp::Of(ModelFolder(digest))) {  // A damaged copy, whose room and standing it takes over.
    OPLENS_RETURN_IF_ERROR(MoveModel(ModelFolder(digest), NewIncomingPath(), false));
    OPLENS_RETURN_IF_ERROR(MoveModel(upload.folder(), ModelFolder(digest), true));
    return Sweep();
  }
  OPLENS_TRY(record, StoreRecord::Read(upload.folder()));
  OPLENS_TRY(expiring, ChooseExpiring(record.bytes));
  OPLENS_RETURN_IF_ERROR(MoveModel(upload.folder(), ModelFolder(digest), true));
  if (has_name) OPLENS_RETURN_IF_ERROR(Descriptor::Create(NamedOnlyFile(digest)).status());
  for (const std::string& old : expiring) OPLENS_RETURN_IF_ERROR(Discard(old));
  return absl::OkStatus();
}

absl::StatusOr<Store::Update> Store::Commit(Upload& upload, string_view name, string_view expected_digest,
                                            absl::FunctionRef<absl::Status()> check) {
  if (!name.empty()) OPLENS_RETURN_IF_ERROR(CheckName(name));
  OPLENS_TRY(digest, upload.Finish());
  if (!expected_digest.empty() && digest != expected_digest) {
    return absl::AbortedError("what arrived does not have the announced digest; did a file change meanwhile?");
  }
  OPLENS_RETURN_IF_ERROR(check());
  const bool is_damaged = absl::IsDataLoss(Verify(digest, NeverInterrupt));
  const auto lock = Lock();
  OPLENS_RETURN_IF_ERROR(lock.status());
  const bool is_stored = !is_damaged && FileStamp::Of(ModelFolder(digest));
  if (!is_stored) OPLENS_RETURN_IF_ERROR(Admit(upload, digest, !name.empty()));
  OPLENS_TRY(change, Point(name, digest));
  change.already_stored = is_stored;
  return change;
}

absl::StatusOr<Store::Update> Store::Point(string_view name, const std::string& digest) {
  // This is also what takes it off every server's list of models to expire.
  if (!MarkUsed(ModelFolder(digest))) return errno == ENOENT ? NotStored() : DiskError(errno);
  OPLENS_TRY(model, Describe(digest));
  // Whoever moved it in may have been killed before making that durable.
  OPLENS_RETURN_IF_ERROR(SyncFolder(folder_ / "models"));
  if (name.empty()) {
    if (unlink(NamedOnlyFile(digest).c_str()) != 0 && errno != ENOENT) return DiskError(errno);
    OPLENS_RETURN_IF_ERROR(SyncFolder(folder_ / "named-only"));
    return Update{model};
  }
  model.name = std::string(name);
  Update change{model, DigestOf(name).value_or("")};
  OPLENS_RETURN_IF_ERROR(Replace(NameFile(name), digest + "\n", NewIncomingPath()));
  return change;
}

absl::StatusOr<Store::Update> Store::Name(string_view name, string_view model) {
  if (!name.empty()) OPLENS_RETURN_IF_ERROR(CheckName(name));
  const auto lock = Lock();
  OPLENS_RETURN_IF_ERROR(lock.status());
  OPLENS_TRY(digest, DigestOf(model));
  return Point(name, digest);
}

absl::Status Store::RemoveName(string_view name) {
  return unlink(NameFile(name).c_str()) == 0 ? SyncFolder(folder_ / "names") : DiskError(errno);
}

absl::StatusOr<Store::Removal> Store::Remove(string_view model) {
  const auto lock = Lock();
  OPLENS_RETURN_IF_ERROR(lock.status());
  const absl::StatusOr<StoredModel> removed = Describe(model);
  if (!removed.ok() && !absl::IsInternal(removed.status()) && HasName(model)) {  // It points to nothing whole.
    OPLENS_RETURN_IF_ERROR(RemoveName(model));
    return Removal{{.name = std::string(model)}};
  }
  OPLENS_RETURN_IF_ERROR(removed.status());
  OPLENS_TRY(contents, List());
  Removal removal{*removed};
  for (const StoredModel& entry : contents.models) {
    if (entry.digest != removed->digest || entry.name == removed->name || !removal.other_name.empty()) continue;
    removal.other_name = entry.name;
  }
  if (removed->name.empty() && !removal.other_name.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("it has the name ", removal.other_name, "; remove that instead"));
  }
  if (!removed->name.empty()) {
    OPLENS_RETURN_IF_ERROR(RemoveName(removed->name));
    removal.still_stored = !removal.other_name.empty() || !FileStamp::Of(NamedOnlyFile(removed->digest));
  }
  if (!removal.still_stored) OPLENS_RETURN_IF_ERROR(Discard(removed->digest));
  return removal;
}

}  // namespace oplens
