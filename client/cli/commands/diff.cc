#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "client/cli/backend_argument.h"
#include "client/cli/reports/diff_report.h"
#include "client/cli/session.h"

namespace oplens::cli {
namespace {

absl::StatusOr<v1::Change::Aspect> ParseAspect(string_view word) {
  std::vector<std::string> words;
  for (int number = 1; number <= v1::Change::Aspect_MAX; ++number) {
    const auto aspect = static_cast<v1::Change::Aspect>(number);
    if (words.emplace_back(AspectWord(aspect)) == word) return aspect;
  }
  return absl::InvalidArgumentError(absl::StrCat("--ignore: \"", word, "\" is none of ", absl::StrJoin(words, ", ")));
}

class DiffCommand final : public Command {
  Usage Describe() override {
    return {"diff",
            "What changed between two models; exits 1 if anything did",
            {{"OLD", "", "The earlier model", &old_, Parameter::kRequired},
             {"NEW", "", "The later model", &new_, Parameter::kRequired},
             {"--backend", "NAME|FILE", "Also compare this backend's verdicts and partitions", &backend_},
             {"--ignore", "KIND", "Leave out a kind of change, such as weights or metadata", &ignored_},
             {"--all", "", "List every node and layer, not only the first of long lists", &lists_all_}},
            {"diff v1.tflite v2.tflite", "diff v1.onnx retrained.onnx --ignore weights",
             "diff float.tflite int8.tflite --backend xnnpack"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    v1::DiffModelsRequest request;
    for (const std::string& list : ignored_) {
      for (const string_view word : absl::StrSplit(list, ',')) {
        OPLENS_TRY(aspect, ParseAspect(word));
        request.add_ignored_aspects(aspect);
      }
    }
    OPLENS_TRY(old_name, session.ModelName(old_));
    OPLENS_TRY(new_name, session.ModelName(new_));
    request.set_baseline(old_name);
    request.set_model(new_name);
    if (!backend_.empty()) OPLENS_RETURN_IF_ERROR(SetBackend(backend_, request));
    if (session.json()) {
      OPLENS_TRY(reply, session.WritePages(request));
      return reply.summary().different() ? ExitStatus::kFinding : ExitStatus::kAnswer;
    }
    bool different = false;
    DiffReport report(session.out(), request, lists_all_);
    OPLENS_RETURN_IF_ERROR(session.ShowPages(request, [&](const v1::DiffModelsResponse& page) {
      different |= page.summary().different();
      report.Add(page);
    }));
    report.Finish();
    return different ? ExitStatus::kFinding : ExitStatus::kAnswer;
  }

  std::string old_, new_, backend_;
  std::vector<std::string> ignored_;
  bool lists_all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() { return std::make_unique<DiffCommand>(); }

}  // namespace oplens::cli
