#include "client/cli/local_files.h"
#include "client/cli/output/phrases.h"

namespace oplens::cli {
namespace {

void Print(Terminal& out, const v1::UploadModelResponse& reply) {
  const v1::StoredModel& model = reply.model();
  if (!model.name().empty()) out.Write(model.name(), Style::kBold).Write(" is ");
  out.Line(model.digest());
  out.Line(absl::StrCat(reply.already_stored() ? "already stored: " : "uploaded: ", Bytes(model.bytes()), " in ",
                        Count(model.file_count(), "file")),
           Style::kFaint);
  if (!reply.previous_digest().empty() && reply.previous_digest() != model.digest()) {
    out.Line("it was " + reply.previous_digest(), Style::kFaint);
  }
}

class PushCommand final : public Command {
  Usage Describe() override {
    return {"push",
            "Upload a model to a server, and point a name at it",
            {{"MODEL", "", "A model here, or the name or digest of an upload", &model_, Parameter::kRequired},
             {"NAME", "", "A name such as detector/main; an upload without one may expire", &name_}},
            {"push net.onnx detector/main --server 127.0.0.1:50051",
             "push detector/main detector/v2 --server 127.0.0.1:50051"}};
  }

  absl::StatusOr<v1::UploadModelResponse> NameUpload(const Client& client) const {
    v1::NameModelRequest request;
    request.set_name(name_);
    request.set_model(NameOnServer(model_));
    OPLENS_TRY(named, client.Call(request));
    v1::UploadModelResponse reply;
    *reply.mutable_model() = named.model();
    reply.set_previous_digest(named.previous_digest());
    reply.set_already_stored(true);
    return reply;
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_RETURN_IF_ERROR(RequireServer(session));
    const bool is_upload = !name_.empty() && !IsLocalModel(model_);
    OPLENS_TRY(reply, is_upload ? NameUpload(session.client()) : PushLocalModel(session.client(), model_, name_));
    session.json() ? WriteJson(session.out(), reply) : Print(session.out(), reply);
    return ExitStatus::kAnswer;
  }

  std::string model_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakePushCommand() { return std::make_unique<PushCommand>(); }

}  // namespace oplens::cli
