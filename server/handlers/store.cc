#include <absl/time/time.h>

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

bool IsUnderARoot(const Call& call, const std::string& name) {
  const absl::StatusOr<Location> location = LocatorOf(call).Find(name);
  return location.ok() && location->roots && FileStamp::Of(location->path);
}

// The roots are looked in first, so a name that one of them has would never be found.
absl::Status CheckNewName(const Call& call, const std::string& name) {
  OPLENS_RETURN_IF_ERROR(Store::CheckName(name));
  if (!IsUnderARoot(call, name)) return absl::OkStatus();
  return absl::AlreadyExistsError("a path under the server's root; choose another name");
}

}  // namespace

absl::Status UploadModel(Call& call, absl::FunctionRef<bool(v1::UploadModelRequest&)> receive,
                         v1::UploadModelResponse& reply) {
  v1::UploadModelRequest part;
  receive(part);  // An empty stream announces no file, which the store refuses.
  const v1::UploadHeader header = part.header();
  std::vector<AnnouncedFile> files;
  for (const v1::UploadFile& file : header.files()) {
    if (file.bytes() < 0) return absl::InvalidArgumentError("a file's size is negative");
    files.push_back({file.path(), static_cast<uint64_t>(file.bytes())});
  }
  call.set_subject(header.name().empty() && !files.empty() ? files.front().path : header.name());
  OPLENS_TRY(store, StoreOf(call));
  if (!header.name().empty()) OPLENS_RETURN_IF_ERROR(CheckNewName(call, header.name()));
  const auto place = call.resources().uploads.Take();
  OPLENS_RETURN_IF_ERROR(place.status());

  OPLENS_TRY(upload, store->Begin(std::move(files)));
  do {
    OPLENS_RETURN_IF_ERROR(upload->Append(part.data()));
  } while (receive(part));
  OPLENS_RETURN_IF_ERROR(call.interrupt()());
  OPLENS_TRY(change, store->Commit(*upload, header.name(), header.digest()));
  Describe(change.model, *reply.mutable_model());
  reply.set_previous_digest(change.previous_digest);
  reply.set_already_stored(change.already_stored);
  return absl::OkStatus();
}

absl::Status ResolveModel(Call& call, const v1::ResolveModelRequest& request, v1::ResolveModelResponse& reply) {
  call.set_subject(request.model());
  OPLENS_TRY(location, LocatorOf(call).Find(request.model()));
  if (location.roots) {
    OPLENS_TRY(file, File::Open(location.MainFile(), *location.roots));
    reply.set_file_version(absl::StrCat(VersionOf(file->stamp())));
    return absl::OkStatus();
  }
  OPLENS_TRY(model, LocatorOf(call).store()->Describe(request.model()));
  Describe(model, *reply.mutable_stored());
  return absl::OkStatus();
}

absl::Status NameModel(Call& call, const v1::NameModelRequest& request, v1::NameModelResponse& reply) {
  call.set_subject(request.name());
  OPLENS_TRY(store, StoreOf(call));
  OPLENS_RETURN_IF_ERROR(CheckNewName(call, request.name()));
  const absl::StatusOr<Store::Change> change = store->Name(request.name(), request.model());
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
  const absl::Status status = FillPage({request, std::hash<std::string>()(listed)}, contents.models.size(), add,
                                       *reply.mutable_next_page_token());
  return absl::IsAborted(status) ? absl::AbortedError("the store changed between two pages; start again") : status;
}

absl::Status DeleteModel(Call& call, const v1::DeleteModelRequest& request, v1::DeleteModelResponse& reply) {
  call.set_subject(request.model());
  OPLENS_TRY(store, StoreOf(call));
  OPLENS_TRY(removal, store->Remove(request.model()));
  Describe(removal.model, *reply.mutable_model());
  reply.set_still_stored(removal.still_stored);
  return absl::OkStatus();
}

}  // namespace oplens::handlers
