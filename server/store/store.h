#pragma once

#include <absl/functional/function_ref.h>

#include <list>
#include <mutex>

#include "core/base/interrupt.h"
#include "server/store/upload.h"

namespace oplens {

// 0 means no limit.
struct StoreLimits {
  uint64_t budget_bytes = 50'000'000'000;  // For all stored models.
  uint64_t upload_bytes = 16'000'000'000;  // For one.
};

struct StoredModel {
  std::string name;
  std::string digest;
  StoreRecord record;
  int64_t last_used_ns = 0;
};

// Uploaded models and their names, in a plain folder:
//
//   FORMAT                "oplens store 1"
//   models/HEX/           one model's files, which never change; the folder's time is that of its last use
//   names/detector+main   the digest that "detector/main" points to
//   named-only/HEX        there if the model was never uploaded without a name, and so goes with its last one
//   usage                 the size of all models, and the stamp of models/ for which that holds
//   incoming/             what is being written or removed
//
// Everything enters and leaves by one rename, so readers take no lock and a crash leaves nothing half done. Writers
// hold a lock on the file `lock`, and trust nothing in memory, so any number of threads and servers can share a
// store.
class Store {
 public:
  struct Update {
    StoredModel model;
    std::string previous_digest;  // Of the name.
    bool already_stored = false;
  };
  struct Removal {
    StoredModel model;
    bool still_stored = false;
    std::string other_name;
  };
  struct Contents {
    std::vector<StoredModel> models;  // One for each name, in order, then those without a name, by digest.
    uint64_t bytes = 0;
    uint64_t named_bytes = 0;
  };

  // Makes a store of a missing or empty folder, and clears away what a crash left.
  static absl::StatusOr<std::shared_ptr<Store>> Open(const std::filesystem::path& folder, StoreLimits limits = {});
  static absl::Status CheckName(string_view name);

  bool HasName(string_view name) const;

  // Below, `model` is a name or a digest.

  // The model's main file. Counts as a use.
  absl::StatusOr<std::filesystem::path> Find(string_view model) const;
  absl::StatusOr<StoredModel> Describe(string_view model) const;
  // Reads its files through. DATA_LOSS if they are not as they were uploaded.
  absl::Status Verify(string_view model, const Interrupt& interrupt) const;
  absl::StatusOr<Contents> List() const;

  absl::StatusOr<std::unique_ptr<Upload>> Begin(std::vector<AnnouncedFile> files);
  // Takes in an upload that has all its bytes and passes `check`, and expires others to make room. It replaces a
  // damaged copy. `name` and `expected_digest` may be empty.
  absl::StatusOr<Update> Commit(Upload& upload, string_view name, string_view expected_digest = "",
                                absl::FunctionRef<absl::Status()> check = absl::OkStatus);
  // With an empty name, the model counts as uploaded without one.
  absl::StatusOr<Update> Name(string_view name, string_view model);
  absl::StatusOr<Removal> Remove(string_view model);

  const StoreLimits& limits() const { return limits_; }

 private:
  Store(std::filesystem::path folder, StoreLimits limits) : folder_(std::move(folder)), limits_(limits) {}

  std::filesystem::path ModelFolder(string_view digest) const;
  std::filesystem::path NameFile(string_view name) const;
  std::filesystem::path NamedOnlyFile(string_view digest) const;
  std::filesystem::path NewIncomingPath() const;
  absl::StatusOr<std::string> DigestOf(string_view model) const;
  absl::StatusOr<Descriptor> Lock() const;

  // These need the lock.
  absl::Status Prepare();
  absl::Status Sweep();
  absl::Status Discard(string_view digest);
  absl::Status Admit(const Upload& upload, const std::string& digest, bool has_name);
  absl::StatusOr<Update> Point(string_view name, const std::string& digest);
  absl::Status RemoveName(string_view name);

  // These need it too, and are in budget.cc.
  absl::StatusOr<uint64_t> StoredBytes();
  void SaveStoredBytes(uint64_t bytes);
  absl::Status MoveModel(const std::filesystem::path& from, const std::filesystem::path& to, bool is_entering);
  // The digests of the models that must go to make room, or RESOURCE_EXHAUSTED.
  absl::StatusOr<std::vector<std::string>> ChooseExpiring(uint64_t bytes);

  const std::filesystem::path folder_;
  const StoreLimits limits_;
  std::mutex next_to_expire_mutex_;
  std::list<StoredModel> next_to_expire_;  // Had no name when they were last listed; least recently used first.
};

}  // namespace oplens
