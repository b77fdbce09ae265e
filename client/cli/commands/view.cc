#include <absl/strings/numbers.h>
#include <unistd.h>

#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"
#include "client/cli/trace_file.h"
#include "client/viewer/browser.h"
#include "client/viewer/viewer.h"

namespace oplens::cli {
namespace {

class ViewCommand final : public Command {
  Usage Describe() override {
    return {
        "view",
        "Explore a model in the browser",
        {model_.Path(),
         {"--backend", "NAME|FILE", "Start with this backend's verdicts", &backend_},
         {"--baseline", "OLD", "Show what changed since this model", &baseline_},
         {"--trace", "FILE", "A profile of a run, as for `layers`, to colour by time", &trace_},
         model_.Sources(),
         model_.Shapes(),
         {"--port", "PORT", "Listen on this port of 127.0.0.1; a free one if not given", &port_},
         {"--no-browser", "", "Only print the address", &no_browser_}},
        {"view net.onnx", "view net.tflite --backend xnnpack --source frozen.pb", "view new.onnx --baseline old.onnx"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    int port = 0;
    if (!absl::SimpleAtoi(port_, &port) || port < 0 || port > UINT16_MAX) {
      return absl::InvalidArgumentError(absl::StrCat("--port ", port_, ": expected a number up to ", UINT16_MAX));
    }
    const auto subject = [&]() -> absl::StatusOr<viewer::ViewedModel> {
      OPLENS_TRY(request, model_.NewRequest<viewer::ViewedModel>(session));
      OPLENS_RETURN_IF_ERROR(SetBackend(backend_, request));
      if (!baseline_.empty()) {
        OPLENS_TRY(baseline, session.ModelName(baseline_));
        request.set_baseline(baseline);
      }
      if (!trace_.empty()) {
        OPLENS_TRY(kernels, ReadTrace(trace_));
        request.mutable_kernels()->Add(kernels.begin(), kernels.end());
      }
      return request;
    };
    const auto watch = std::bind_front(&Session::Watch, &session, model_.path());
    OPLENS_TRY(viewer,
               viewer::Viewer::Start(session.client(), {model_.path(), baseline_, trace_, subject, watch, port}));
    Terminal& out = session.out();
    if (session.json()) {
      out.Line(absl::StrCat(R"({"url":")", viewer->url(), R"("})"));
    } else {
      out.Write("Viewing at ").Line(viewer->url(), Style::kBold).Line("Press Ctrl-C to stop.", Style::kFaint);
    }
    out.Flush();
    if (!no_browser_) viewer::OpenBrowser(viewer->url());
    while (true) pause();
  }

  ModelArgument model_;
  std::string backend_, baseline_, trace_;
  std::string port_ = "0";
  bool no_browser_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeViewCommand() { return std::make_unique<ViewCommand>(); }

}  // namespace oplens::cli
