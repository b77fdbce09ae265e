#include <grpcpp/channel.h>

#include "oplens/client.h"
#include "oplens/local_model.h"
#include "oplens/v1/inspector.grpc.pb.h"

namespace oplens {
namespace {

// A slow link or disk gets a second more for every 100 kB.
std::chrono::milliseconds TimeoutFor(const LocalModel& model, const ClientOptions& options) {
  return options.timeout + std::chrono::seconds(model.bytes() / 100'000);
}

absl::StatusOr<v1::UploadModelResponse> UseStoredCopy(const Client& client, const LocalModel& model,
                                                      const std::string& name) {
  const absl::StatusOr<v1::StoredModel> stored = client.FindUpload(model);
  if (!stored.ok()) return stored.status();
  v1::UploadModelResponse reply;
  reply.set_already_stored(true);
  *reply.mutable_model() = *stored;

  v1::NameModelRequest request;
  request.set_name(name);
  request.set_model(model.digest());
  const auto named = client.Call(request);
  // Without a name this only keeps the model from going with its names, which a read-only caller has no say in.
  if (name.empty() && (absl::IsPermissionDenied(named.status()) || absl::IsInvalidArgument(named.status())))
    return reply;
  if (!named.ok()) return named.status();
  *reply.mutable_model() = named->model();
  reply.set_previous_digest(named->previous_digest());
  return reply;
}

v1::UploadModelRequest Announcement(const LocalModel& model, const std::string& name) {
  v1::UploadModelRequest request;
  v1::UploadHeader& header = *request.mutable_header();
  header.set_name(name);
  header.set_digest(model.digest());
  for (const LocalModel::Part& part : model.parts()) {
    v1::UploadFile& file = *header.add_files();
    file.set_path(part.path);
    file.set_bytes(static_cast<int64_t>(part.bytes));
    for (const LocalModel::Range& range : part.gaps) {
      v1::FileRange& gap = *file.add_gaps();
      gap.set_offset(static_cast<int64_t>(range.offset));
      gap.set_bytes(static_cast<int64_t>(range.bytes));
    }
  }
  return request;
}

}  // namespace

absl::StatusOr<v1::StoredModel> Client::FindUpload(const LocalModel& model) const {
  v1::ResolveModelRequest request;
  request.set_model(model.digest());
  request.set_verify(true);
  Client patient = *this;
  patient.options_.timeout = TimeoutFor(model, options_);
  const auto resolved = patient.Call(request);
  if (!resolved.ok()) return resolved.status();
  return resolved->stored();
}

absl::StatusOr<v1::UploadModelResponse> Client::Upload(const LocalModel& model, const std::string& name,
                                                       Progress progress) const {
  auto stored = UseStoredCopy(*this, model, name);
  if (!absl::IsNotFound(stored.status()) && !absl::IsDataLoss(stored.status())) return stored;

  progress(0);
  v1::UploadModelResponse reply;
  const auto stub = v1::InspectorService::NewStub(channel_);
  absl::Status reading;
  absl::Status sending =
      Retry(model.digest(), TimeoutFor(model, options_), [&](grpc::ClientContext& context, bool& repeatable) {
        const auto stream = stub->UploadModel(&context, &reply);
        bool is_open = stream->Write(Announcement(model, name));
        uint64_t sent = 0;
        v1::UploadModelRequest message;
        for (const LocalModel::Part& part : model.parts()) {
          if (!is_open || !reading.ok()) break;
          reading = model.Stream(part, [&](absl::string_view piece) {
            message.set_data(piece.data(), piece.size());
            is_open = stream->Write(message);
            progress(sent += piece.size());
            return is_open;
          });
        }
        if (!reading.ok()) context.TryCancel();
        // Moving a name a second time could undo someone else's later move.
        repeatable = reading.ok() && (name.empty() || sent < model.bytes_to_send());
        stream->WritesDone();
        return stream->Finish();
      });
  if (!reading.ok()) return reading;
  if (!sending.ok()) return sending;
  return reply;
}

}  // namespace oplens
