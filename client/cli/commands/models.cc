#include "client/cli/local_files.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"

namespace oplens::cli {
namespace {

void Print(Terminal& out, const v1::ListModelsResponse& reply) {
  Table table(out, "", "lr");
  for (const v1::StoredModel& model : reply.models()) {
    const std::string side_files = model.file_count() > 1 ? absl::StrCat(" +", model.file_count() - 1) : "";
    table.Add({model.name().empty() ? Cell("(no name)", Style::kFaint) : Cell(model.name(), Style::kBold),
               Bytes(model.bytes()),
               model.file_name() + side_files,
               {string_view(model.last_used()).substr(0, model.last_used().find('T')), Style::kFaint},
               {model.digest(), Style::kFaint}});
  }
  table.Flush();
  if (reply.models().empty()) out.Line("no models");
  out.Line(absl::StrCat("the store holds ", Bytes(reply.stored_bytes()),
                        reply.budget_bytes() ? " of " + Bytes(reply.budget_bytes()) : ""),
           Style::kFaint);
}

class ModelsCommand final : public Command {
  Usage Describe() override {
    return {"models",
            "The uploads that a server keeps",
            {{"PREFIX", "", "Only the names that start with this", &prefix_}},
            {"models --server 127.0.0.1:50051", "models detector/ --server 127.0.0.1:50051"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_RETURN_IF_ERROR(RequireServer(session));
    v1::ListModelsRequest request;
    request.set_prefix(prefix_);
    request.set_page_size(Session::kAsManyAsFit);
    OPLENS_TRY(reply, session.client().CallAll(request));
    session.json() ? WriteJson(session.out(), reply) : Print(session.out(), reply);
    return ExitStatus::kAnswer;
  }

  std::string prefix_;
};

}  // namespace

std::unique_ptr<Command> MakeModelsCommand() { return std::make_unique<ModelsCommand>(); }

}  // namespace oplens::cli
