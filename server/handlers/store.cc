#include <absl/time/time.h>
#include <unistd.h>

#include "core/base/stable_hash.h"
#include "core/readers/side_files.h"
#include "oplens/v1/store.pb.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/store/store.h"

namespace oplens::handlers {
namespace {

const Locator& LocatorOf(const Call& call) { return call.resources().models.locator(); }

absl::StatusOr<Store*> StoreOf(const Call& call) {
  if (Store* store = LocatorOf(call).store()) return store;
  return absl::FailedPreconditionError("the server keeps no uploads; start oplensd with --store DIR");
}

void Describe(const StoredModel& model, v1::StoredModel& out) {
  out.set_name(model.name);
  out.set_digest(model.digest);
  out.set_file_name(ToUtf8(model.record.file_name));
  out.set_bytes(static_cast<int64_t>(model.record.bytes));
  out.set_file_count(static_cast<int32_t>(model.record.file_count));
  out.set_last_used(
      absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixNanos(model.last_used_ns), absl::UTCTimeZone()));
}

// A name is looked for first, so a new one would hide a model under a root.
absl::Status CheckNewName(const Call& call, const std::string& name) {
  OPLENS_RETURN_IF_ERROR(Store::CheckName(name));
  const absl::StatusOr<Location> location = LocatorOf(call).Find(name);
  if (!location.ok() || location->is_upload || !location->Exists()) return absl::OkStatus();
  return absl::AlreadyExistsError("a path under the server's root; choose another name");
}

// For a check of each model in an upload, which may be an archive of several.
absl::StatusOr<std::vector<std::string>> MembersOf(const Call& call, const Location& upload) {
  OPLENS_TRY(members, call.resources().models.List(upload, call.interrupt()));
  constexpr size_t kMostModels = 1000;  // Opening each reads the whole directory.
  if (members.size() > kMostModels) {
    return absl::ResourceExhaustedError(
        absl::StrCat("an archive that is uploaded may hold at most ", kMostModels, " models"));
  }
  if (members.size() < 2) members = {""};  // Opening it says what is wrong with one that holds no model.
  return members;
}

// Only a model is stored, and only a whole one gets a name. Questions can be asked of one that lacks its weights.
absl::Status CheckUpload(Call& call, const Upload& upload, bool gets_name) {
  const Location location{upload.folder() / kMainFileName, true};
  return call.RunInTurn(
      [&] { return std::vector{location}; },
      [&] {
        OPLENS_TRY(members, MembersOf(call, location));
        for (const std::string& member : members) {
          OPLENS_TRY(model, call.resources().models.Read({location.path + member, true}, {}, call.interrupt()));
          if (gets_name) OPLENS_RETURN_IF_ERROR(CheckSideFilesWhole(*model));
        }
        return absl::OkStatus();
      });
}

absl::StatusOr<std::vector<AnnouncedFile>> FilesOf(const v1::UploadHeader& header) {
  std::vector<AnnouncedFile> files;
  for (const v1::UploadFile& file : header.files()) {
    if (file.bytes() < 0) return absl::InvalidArgumentError("a file's size is negative");
    files.push_back({file.path(), static_cast<uint64_t>(file.bytes())});
    for (const v1::FileRange& gap : file.gaps()) {
      files.back().gaps.push_back({static_cast<uint64_t>(gap.offset()), static_cast<uint64_t>(gap.bytes())});
    }
  }
  return files;
}

// The server runs as another user than its client may.
absl::Status CheckSideFilesReadable(const Model& model) {
  for (const FileSet::SideFile& side : model.files()->side_files()) {
    if (absl::IsPermissionDenied(side.status) && access(side.path.c_str(), R_OK) != 0 && errno == EACCES) {
      return About(side.location, side.status);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status UploadModel(Call& call, absl::FunctionRef<bool(v1::UploadModelRequest&)> receive,
                         v1::UploadModelResponse& reply) {
  v1::UploadModelRequest part;
  receive(part);  // An empty stream announces no file, which the store refuses.
  const v1::UploadHeader header = part.header();
  OPLENS_TRY(files, FilesOf(header));
  call.set_subject(header.name().empty() && !files.empty() ? files.front().path : header.name());
  OPLENS_TRY(store, StoreOf(call));
  if (!header.name().empty()) OPLENS_RETURN_IF_ERROR(CheckNewName(call, header.name()));
  const auto permit = call.resources().uploads.Take();
  OPLENS_RETURN_IF_ERROR(permit.status());

  OPLENS_TRY(upload, store->Begin(std::move(files)));
  do {
    OPLENS_RETURN_IF_ERROR(upload->Append(part.data()));
  } while (receive(part));
  OPLENS_RETURN_IF_ERROR(call.interrupt()());
  OPLENS_TRY(change, store->Commit(*upload, header.name(), header.digest(),
                                   [&] { return CheckUpload(call, *upload, !header.name().empty()); }));
  Describe(change.model, *reply.mutable_model());
  reply.set_previous_digest(change.previous_digest);
  reply.set_already_stored(change.already_stored);
  return absl::OkStatus();
}

absl::Status ResolveModel(Call& call, const v1::ResolveModelRequest& request, v1::ResolveModelResponse& reply) {
  call.set_subject(request.model());
  OPLENS_TRY(location, LocatorOf(call).Find(request.model()));
  if (!location.is_upload) {
    OPLENS_TRY(file, File::Open(location.MainFile(), LocatorOf(call).AllowedFor(location)));
    reply.set_file_version(absl::StrCat(VersionOf(file->stamp())));
    reply.set_folder_id(absl::StrCat(location.FolderId()));
    if (!request.verify()) return absl::OkStatus();
    OPLENS_TRY(loaded, call.Open(request.model()));
    return CheckSideFilesReadable(loaded->model());
  }
  if (request.verify())
    OPLENS_RETURN_IF_ERROR(LocatorOf(call).store()->Verify(UploadIn(request.model()), call.interrupt()));
  OPLENS_TRY(model, LocatorOf(call).store()->Describe(UploadIn(request.model())));
  Describe(model, *reply.mutable_stored());
  return absl::OkStatus();
}

absl::Status NameModel(Call& call, const v1::NameModelRequest& request, v1::NameModelResponse& reply) {
  call.set_subject(request.name());
  OPLENS_TRY(store, StoreOf(call));
  if (!request.name().empty()) OPLENS_RETURN_IF_ERROR(CheckNewName(call, request.name()));
  // By digest from here on, so that what is checked is what gets the name.
  const absl::StatusOr<StoredModel> stored = store->Describe(request.model());
  OPLENS_RETURN_IF_ERROR(About(request.model(), stored.status()));
  if (!request.name().empty()) {
    OPLENS_TRY(location, LocatorOf(call).Find(stored->digest));
    OPLENS_TRY(members, MembersOf(call, location));
    for (const std::string& member : members) {
      const absl::StatusOr<const LoadedModel*> loaded = call.Open(stored->digest + member);
      call.set_subject(request.name());
      OPLENS_RETURN_IF_ERROR(loaded.ok() ? CheckSideFilesWhole((*loaded)->model()) : loaded.status());
    }
  }
  const absl::StatusOr<Store::Update> change = store->Name(request.name(), stored->digest);
  OPLENS_RETURN_IF_ERROR(About(request.model(), change.status()));
  Describe(change->model, *reply.mutable_model());
  reply.set_previous_digest(change->previous_digest);
  return absl::OkStatus();
}

absl::Status ListModels(Call& call, const v1::ListModelsRequest& request, v1::ListModelsResponse& reply) {
  OPLENS_TRY(store, StoreOf(call));
  OPLENS_TRY(contents, store->List());
  reply.set_stored_bytes(static_cast<int64_t>(contents.bytes));
  reply.set_budget_bytes(static_cast<int64_t>(store->limits().budget_bytes));
  std::erase_if(contents.models, [&](const StoredModel& model) { return !model.name.starts_with(request.prefix()); });
  std::string listed;
  for (const StoredModel& model : contents.models) absl::StrAppend(&listed, model.name, " ", model.digest);
  v1::StoredModel out;
  const auto add = [&](uint32_t position) {
    Describe(contents.models[position], out);
    return MoveToList(out, call);
  };
  const absl::Status status =
      FillPage({request, StableHashOf(listed)}, contents.models.size(), add, *reply.mutable_next_page_token());
  return absl::IsAborted(status) ? absl::AbortedError("the store changed between two pages; start again") : status;
}

absl::Status DeleteModel(Call& call, const v1::DeleteModelRequest& request, v1::DeleteModelResponse& reply) {
  call.set_subject(request.model());
  OPLENS_TRY(store, StoreOf(call));
  OPLENS_TRY(removal, store->Remove(request.model()));
  Describe(removal.model, *reply.mutable_model());
  reply.set_still_stored(removal.still_stored);
  reply.set_other_name(removal.other_name);
  return absl::OkStatus();
}

}  // namespace oplens::handlers
