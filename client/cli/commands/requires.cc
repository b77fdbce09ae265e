#include "client/cli/model_argument.h"
#include "client/cli/output/verdict_phrases.h"

namespace oplens::cli {
namespace {

bool Runs(const v1::SupportSummary& release) {
  return release.outcome() == v1::OUTCOME_RUNS || release.outcome() == v1::OUTCOME_FALLS_BACK;
}

string_view ReleaseOf(string_view profile) { return profile.substr(profile.find('@') + 1); }

void PrintRequirement(Terminal& out, const v1::Requirement& runtime) {
  const auto& releases = runtime.releases();
  out.Write(runtime.backend(), Style::kBold).Write(": ");
  const auto oldest = std::ranges::find(releases, runtime.oldest(), &v1::SupportSummary::backend);
  if (oldest == releases.end()) {
    const bool may_run = std::ranges::count(releases, v1::OUTCOME_UNKNOWN, &v1::SupportSummary::outcome) > 0;
    out.Line(may_run ? "not known to run on any release" : "runs on no known release",
             may_run ? Style::kWarning : Style::kBad);
  } else {
    const bool is_first_known = oldest + 1 == releases.end();
    out.Write(absl::StrCat(is_first_known ? "runs on " : "needs ", ReleaseOf(oldest->backend())), Style::kGood)
        .Write(oldest->describes().empty() ? "" : absl::StrCat(" (", oldest->describes(), ")"))
        .Line(is_first_known ? ", the oldest release known" : "");
  }
  // Neighbouring releases that fail alike share a line.
  Table table(out, "  ");
  for (auto newest = releases.begin(), end = newest; newest != releases.end(); newest = end) {
    end = std::find_if(newest, releases.end(), [&](const v1::SupportSummary& other) {
      return other.outcome() != newest->outcome() || WorstCauseText(other) != WorstCauseText(*newest);
    });
    if (Runs(*newest)) continue;
    std::string range(ReleaseOf((end - 1)->backend()));
    if (end - newest > 1) absl::StrAppend(&range, " to ", ReleaseOf(newest->backend()));
    table.Add({range, OutcomeCell(*newest), WorstCauseText(*newest)});
  }
}

class RequiresCommand final : public Command {
  Usage Describe() override {
    return {"requires",
            "The oldest release of each runtime that runs a model, and what keeps older ones out",
            {model_.Path(),
             {"--backend", "NAME", "Only this runtime, such as onnxruntime-cpu", &backends_},
             model_.Shapes()},
            {"requires net.onnx", "requires net.tflite --backend tflite"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_TRY(request, model_.NewRequest<v1::FindRequirementsRequest>(session));
    for (const std::string& backend : backends_) request.add_backends(backend);
    return Answered(session.Show(request, [&](const v1::FindRequirementsResponse& reply) {
      for (const v1::Requirement& runtime : reply.runtimes()) PrintRequirement(session.out(), runtime);
    }));
  }

  ModelArgument model_;
  std::vector<std::string> backends_;
};

}  // namespace

std::unique_ptr<Command> MakeRequiresCommand() { return std::make_unique<RequiresCommand>(); }

}  // namespace oplens::cli
