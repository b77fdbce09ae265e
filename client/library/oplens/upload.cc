#include <grpcpp/channel.h>

#include "oplens/client.h"
#include "oplens/local_model.h"
#include "oplens/v1/inspector.grpc.pb.h"

namespace oplens {
namespace {

// NOT_FOUND if the server lacks the model. Without a name this is no write, so a read-only caller may do it.
absl::StatusOr<v1::UploadModelResponse> UseStoredCopy(const Client& client, const LocalModel& model,
                                                      const std::string& name) {
  v1::ResolveModelRequest question;
  question.set_model(model.digest());
  const auto resolved = client.Call(question);
  if (!resolved.ok()) return resolved.status();
  v1::UploadModelResponse reply;
  reply.set_already_stored(true);
  *reply.mutable_model() = resolved->stored();
  if (name.empty()) return reply;

  v1::NameModelRequest request;
  request.set_name(name);
  request.set_model(model.digest());
  const auto named = client.Call(request);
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
  }
  return request;
}

}  // namespace

absl::StatusOr<v1::UploadModelResponse> Client::Upload(const LocalModel& model, const std::string& name,
                                                       Progress progress) const {
  auto stored = UseStoredCopy(*this, model, name);
  if (!absl::IsNotFound(stored.status()) && !absl::IsDataLoss(stored.status())) return stored;

  // A slow link gets a second more for every 100 kB.
  const auto timeout = options_.timeout + std::chrono::seconds(model.bytes() / 100'000);
  v1::UploadModelResponse reply;
  const auto stub = v1::InspectorService::NewStub(channel_);
  absl::Status reading;
  absl::Status sending = Retry(model.digest(), timeout, [&](grpc::ClientContext& context, bool& repeatable) {
    const auto stream = stub->UploadModel(&context, &reply);
    bool is_open = stream->Write(Announcement(model, name));
    uint64_t sent = 0;
    v1::UploadModelRequest message;
    for (const LocalModel::Part& part : model.parts()) {
      if (!is_open || !reading.ok()) break;
      reading = model.Stream(part.path, [&](absl::string_view piece) {
        message.set_data(piece.data(), piece.size());
        is_open = stream->Write(message);
        progress(sent += piece.size());
        return is_open;
      });
    }
    if (!reading.ok()) context.TryCancel();
    // Moving a name a second time could undo someone else's later move.
    repeatable = reading.ok() && (name.empty() || sent < model.bytes());
    stream->WritesDone();
    return stream->Finish();
  });
  if (!reading.ok()) return reading;
  if (!sending.ok()) return sending;
  return reply;
}

}  // namespace oplens
