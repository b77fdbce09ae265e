#include "client/cli/local_files.h"
#include "client/cli/output/phrases.h"

namespace oplens::cli {
namespace {

class RmCommand final : public Command {
  Usage Describe() override {
    return {"rm",
            "Remove a name from a server, and its model unless that has another or was pushed without one",
            {{"NAME", "", "A name, or the digest of an upload that has none", &name_, Parameter::kRequired}},
            {"rm detector/old --server 127.0.0.1:50051"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_RETURN_IF_ERROR(RequireServer(session));
    v1::DeleteModelRequest request;
    request.set_model(name_);
    return Answered(session.Show(request, [&](const v1::DeleteModelResponse& reply) {
      const std::string outcome =
          !reply.still_stored() ? Bytes(reply.model().bytes()) + " freed"
          : !reply.other_name().empty()
              ? "the model stays under the name " + reply.other_name()
              : "someone may use the model without a name, so it stays as " + reply.model().digest();
      session.out().Line(absl::StrCat("removed ", name_, "; ", outcome));
    }));
  }

  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakeRmCommand() { return std::make_unique<RmCommand>(); }

}  // namespace oplens::cli
