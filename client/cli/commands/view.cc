#include <absl/strings/numbers.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"
#include "client/cli/trace_file.h"
#include "client/cli/viewer_entry.h"

// The HTTP library is shared, and loading it would slow every command. So the program oplens-view is this one again
// with client/viewer linked in, which replaces this definition; here it only hands the command line over.
[[gnu::weak]] absl::Status oplens::viewer::Serve(cli::Session&, const Options&) {
  std::error_code error;
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("oplens-view");
  std::vector<std::string> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  execv(program.c_str(), arguments.data());
  return absl::FailedPreconditionError(
      absl::StrCat("cannot run the viewer, ", program.string(), ": ", std::generic_category().message(errno)));
}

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

  absl::StatusOr<Outcome> Run(Session& session) override {
    int port = 0;
    if (!absl::SimpleAtoi(port_, &port) || port < 0 || port > UINT16_MAX) {
      return absl::InvalidArgumentError(absl::StrCat("--port ", port_, ": expected a number up to ", UINT16_MAX));
    }
    const auto subject = [&]() -> absl::StatusOr<viewer::Subject> {
      OPLENS_TRY(request, model_.NewRequest<viewer::Subject>(session));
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
    return Answered(viewer::Serve(session, {model_.path(), subject, port, !no_browser_, baseline_, trace_}));
  }

  ModelArgument model_;
  std::string backend_, baseline_, trace_;
  std::string port_ = "0";
  bool no_browser_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeViewCommand() { return std::make_unique<ViewCommand>(); }

}  // namespace oplens::cli
