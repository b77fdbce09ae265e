#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"

namespace oplens::cli {
namespace {

class DumpCommand final : public Command {
  Usage Describe() override {
    return {"dump",
            "The whole model as text, one line for each node",
            {model_.Path(),
             {"--types", "", "Follow each symbol with its type and quantization", &types_},
             {"--backend", "NAME|FILE", "Show the graph after this runtime's rewrites", &backend_},
             model_.Shapes()},
            {"dump net.circle", "dump net.tflite --types", "dump net.onnx --backend onnxruntime-cpu"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_TRY(request, model_.NewRequest<v1::DumpModelRequest>(session));
    request.set_types(types_);
    if (!backend_.empty()) OPLENS_RETURN_IF_ERROR(SetBackend(backend_, request));
    return Answered(session.ShowPages(request, [&](const v1::DumpModelResponse& page) {
      for (const std::string& line : page.lines()) {
        session.out().Line(line, line.starts_with(';') ? Style::kFaint : Style::kPlain);
      }
      if (page.truncated()) session.out().Line("; some of the above was too long, and is cut short", Style::kWarning);
    }));
  }

  ModelArgument model_;
  std::string backend_;
  bool types_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDumpCommand() { return std::make_unique<DumpCommand>(); }

}  // namespace oplens::cli
