#include <filesystem>

#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"
#include "client/cli/reports/gate_reports.h"
#include "core/base/settings_file.h"
#include "core/gate/policy.h"

namespace oplens::cli {
namespace {

// Sends the policy, and the profile files that it names relative to itself.
absl::Status AddPolicy(const std::string& path, v1::CheckModelRequest& request) {
  OPLENS_TRY(text, ReadSettingsFile(path));
  OPLENS_TRY(policy, Policy::Parse(text, path));
  for (const std::string& backend : policy.backends) {
    OPLENS_TRY(files, ReadProfileFiles(backend, std::filesystem::path(path).parent_path()));
    for (v1::ProfileFile& file : files) *request.add_profiles() = std::move(file);
  }
  request.set_policy(std::move(text));
  request.set_policy_name(path);
  return absl::OkStatus();
}

struct Format {
  string_view name;
  void (*write)(Terminal& out, const std::string& model, const v1::CheckModelResponse& reply);  // Null for JSON.
  bool shows_all;
};
constexpr Format kFormats[] = {{"text", WriteTextReport, false},
                               {"markdown", WriteMarkdownReport, false},
                               {"junit", WriteJunitReport, true},
                               {"json", nullptr, true}};

// Returns the reply, which may lack its findings.
absl::StatusOr<v1::CheckModelResponse> Report(Session& session, const Format& format, const std::string& model,
                                              v1::CheckModelRequest request) {
  if (!format.write) return session.WritePages(request);
  request.set_page_size(format.shows_all ? Session::kAsManyAsFit : kMostFindingsShown);
  OPLENS_TRY(reply, format.shows_all ? session.client().CallAll(request) : session.client().Call(request));
  format.write(session.out(), model, reply);
  return std::move(reply);
}

class CheckCommand final : public Command {
  Usage Describe() override {
    return {"check",
            "The CI gate: exit 1 if a model would not run wholly on a backend, or a policy is broken",
            {model_.Path(),
             {"--backend", "NAME|FILE", "A backend that must take every node; repeatable", &backends_},
             {"--baseline", "OLD", "Pass the nodes that were not taken in this model either", &baseline_},
             {"--policy", "FILE", "More backends, exceptions and limits, as JSON", &policy_},
             {"--format", "FORMAT", "text (the default), json, junit or markdown", &format_},
             model_.Sources(),
             model_.Shapes()},
            {"check net.tflite --backend xnnpack", "check new.tflite --backend xnnpack --baseline old.tflite",
             "check net.tflite --policy policy.json --format junit > report.xml"}};
  }

  absl::StatusOr<Outcome> Run(Session& session) override {
    if (session.json()) format_ = "json";
    const auto format = std::ranges::find(kFormats, string_view(format_), &Format::name);
    if (format == std::end(kFormats)) {
      return absl::InvalidArgumentError(absl::StrCat("--format ", format_, ": expected text, json, junit or markdown"));
    }
    OPLENS_TRY(request, model_.NewRequest<v1::CheckModelRequest>(session));
    OPLENS_RETURN_IF_ERROR(AddBackends(backends_, request));
    if (!policy_.empty()) OPLENS_RETURN_IF_ERROR(AddPolicy(policy_, request));
    if (!baseline_.empty()) {
      OPLENS_TRY(baseline, session.ModelName(baseline_));
      request.set_baseline(baseline);
    }
    OPLENS_TRY(reply, Report(session, *format, model_.path(), std::move(request)));
    return reply.passed() ? Outcome::kAnswer : Outcome::kFinding;
  }

  ModelArgument model_;
  std::vector<std::string> backends_;
  std::string baseline_;
  std::string policy_;
  std::string format_ = "text";
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace oplens::cli
