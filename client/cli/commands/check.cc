#include <absl/strings/match.h>

#include <filesystem>
#include <set>
#include <thread>

#include "client/cli/backend_argument.h"
#include "client/cli/local_files.h"
#include "client/cli/model_argument.h"
#include "client/cli/output/phrases.h"
#include "client/cli/policy_argument.h"
#include "client/cli/reports/gate_reports.h"
#include "core/base/file.h"
#include "server/local/model_files.h"
#include "server/local/model_search.h"

namespace oplens::cli {
namespace {

struct ReportFormat {
  string_view name;
  void (*write)(Terminal& out, const v1::CheckReport& report, bool is_of_one);
  bool shows_all;
};

void WriteJsonReport(Terminal& out, const v1::CheckReport& report, bool is_of_one) {
  is_of_one ? WriteJson(out, report.models(0).result()) : WriteJson(out, report);
}

constexpr ReportFormat kReportFormats[] = {{"text", WriteTextReport, false},
                                           {"markdown", WriteMarkdownReport, false},
                                           {"junit", WriteJunitReport, true},
                                           {"sarif", WriteSarifReport, true},
                                           {"json", WriteJsonReport, true}};

void SetNotChecked(const v1::Error& error, v1::CheckedModel& out) {
  *out.mutable_error() = error;
  v1::Check& check = *out.mutable_result()->add_checks();
  check.set_name(kNotChecked);
  check.set_summary("it could not be checked");
  check.set_failed_count(1);
  v1::Finding& finding = *out.mutable_result()->add_findings();
  finding.set_check(kNotChecked);
  finding.set_rule(kNotChecked);
  finding.set_message(error.message());
  finding.set_standing(v1::STANDING_FAILED);
}

void Conclude(v1::CheckReport& report) {
  std::set<std::string> settled;
  for (const v1::CheckedModel& model : report.models()) {
    settled.insert(model.result().used_exceptions().begin(), model.result().used_exceptions().end());
  }
  report.set_passed(std::ranges::all_of(report.models(), [](const auto& model) { return model.result().passed(); }));
  // The model that could not be checked may be the one that needs an exception.
  if (std::ranges::any_of(report.models(), &v1::CheckedModel::has_error)) return;
  for (const v1::CheckedModel& model : report.models()) {
    for (const std::string& unused : model.result().unused_exceptions()) {
      if (settled.insert(unused).second) report.add_unused_exceptions(unused);
    }
  }
}

class CheckCommand final : public Command {
  Usage Describe() override {
    return {"check",
            "The CI gate: exit 1 if a model would not run wholly on a backend, or a policy is broken",
            {{"MODEL", "", "Models, and folders and archives of them", &arguments_, Parameter::kRequired},
             {"--backend", "NAME|FILE", "A backend that must take every node; repeatable", &backends_},
             {"--baseline", "OLD", "Pass the nodes that were not taken in this model, or this folder's, either",
              &baseline_},
             {"--policy", "FILE", "More backends, exceptions and limits, as JSON", &policy_path_},
             {"--format", "FORMAT", "text (the default), json, junit, markdown or sarif", &format_},
             model_.Sources(),
             model_.Shapes()},
            {"check net.tflite --backend xnnpack", "check new.tflite --backend xnnpack --baseline old.tflite",
             "check models/ --policy policy.json --format sarif > report.sarif"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    if (session.json()) format_ = "json";
    const auto format = std::ranges::find(kReportFormats, string_view(format_), &ReportFormat::name);
    if (format == std::end(kReportFormats)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--format ", format_, ": expected text, json, junit, markdown or sarif"));
    }
    OPLENS_RETURN_IF_ERROR(AddBackends(backends_, common_));
    if (!policy_path_.empty()) {
      OPLENS_TRY(policy, PolicyFile::Read(policy_path_));
      policy_ = std::move(policy);
    }
    v1::CheckReport report;
    OPLENS_RETURN_IF_ERROR(ListJobs(report));
    CheckAll(session, format->shows_all, report);
    Conclude(report);
    const auto& models = report.models();
    const auto unchecked = std::ranges::find_if(models, &v1::CheckedModel::has_error);
    // For one model, the sentence on standard error is all that the text would say.
    const bool is_of_one = is_one_model_ && !models.empty();
    if (!is_of_one || unchecked == models.end() || format_ != "text") format->write(session.out(), report, is_of_one);
    if (unchecked == models.end()) return report.passed() ? ExitStatus::kAnswer : ExitStatus::kFinding;
    const int64_t others = std::ranges::count_if(models, &v1::CheckedModel::has_error) - 1;
    return absl::UnknownError(
        absl::StrCat(unchecked->error().message(),
                     others > 0 ? absl::StrCat(" (and ", Count(others, "more model"), " could not be checked)") : ""));
  }

  struct Job {
    FoundModel found;
    std::string baseline;
    bool is_new = false;
  };

  // With a folder or an archive for one argument, a model's baseline is at the same place in it. With a folder for
  // several, the folder stands for the current one.
  absl::StatusOr<std::string> BaselineOf(const std::string& argument, const std::string& model) const {
    namespace fs = std::filesystem;
    if (baseline_.empty() || (is_one_model_ && !IsFolderOfModels(baseline_))) return baseline_;
    if (arguments_.size() == 1 && model != argument && IsFolderOfModels(argument) == IsFolderOfModels(baseline_)) {
      if (!IsFolderOfModels(argument)) return baseline_ + model.substr(argument.size());
      const fs::path inside =
          fs::path(model).lexically_normal().lexically_relative(fs::path(argument).lexically_normal());
      // "check models --baseline old" may also mean a whole checkout, which has a folder of that name.
      const bool is_checkout = fs::path(argument).is_relative() && IsFolderOfModels(fs::path(baseline_) / argument) &&
                               !IsFolderOfModels(fs::path(argument) / argument) && !absl::StrContains(argument, "..");
      if (!is_checkout) return (baseline_ / inside).native();
    }
    std::error_code ignored;
    const fs::path from_here =
        fs::absolute(model, ignored).lexically_normal().lexically_relative(fs::current_path(ignored));
    if (from_here.empty() || *from_here.begin() == "..") {
      return absl::InvalidArgumentError(
          absl::StrCat(model, " is outside the current folder, so it has no place in ", baseline_));
    }
    return (baseline_ / from_here).native();
  }

  absl::Status ListJobs(v1::CheckReport& report) {
    std::set<std::filesystem::path> seen;
    for (const std::string& argument : arguments_) {
      std::vector<FoundModel> models = FindModels(argument);
      is_one_model_ = arguments_.size() == 1 && models[0].path == argument && !IsFolderOfModels(argument);
      const bool is_archive = arguments_.size() == 1 && !IsFolderOfModels(argument) && FileStamp::Of(baseline_);
      if (!baseline_.empty() && !is_one_model_ && !is_archive && !IsFolderOfModels(baseline_)) {
        return absl::InvalidArgumentError(
            absl::StrCat("--baseline ", baseline_, ": for several models, it must be a folder"));
      }
      for (FoundModel& model : models) {
        if (!seen.insert(std::filesystem::path(model.path).lexically_normal()).second) continue;
        if (policy_ && policy_->Skips(model.path)) {
          report.add_skipped_models(ToUtf8(model.path));
          continue;
        }
        OPLENS_TRY(baseline, BaselineOf(argument, model.path));
        const bool is_new = baseline != baseline_ && IsAbsentModel(baseline);
        jobs_.push_back({std::move(model), is_new ? "" : baseline, is_new});
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::CheckModelResponse> Check(Session& session, const Job& job, bool wants_all) const {
    const std::string& path = job.found.path;
    OPLENS_RETURN_IF_ERROR(job.found.problem);
    if (ToUtf8(path) != path) return absl::InvalidArgumentError(path + ": the path is not UTF-8");
    OPLENS_TRY(request, model_.NewRequest<v1::CheckModelRequest>(session, path));
    request.MergeFrom(common_);
    if (policy_) OPLENS_RETURN_IF_ERROR(policy_->AddTo(path, request));
    if (!job.baseline.empty()) {
      OPLENS_TRY(baseline, session.ModelName(job.baseline));
      request.set_baseline(baseline);
    }
    request.set_is_new(job.is_new);
    request.set_page_size(wants_all ? Session::kAsManyAsFit : kMostFindingsShown);
    return wants_all ? session.client().CallAll(request) : session.client().Call(request);
  }

  void CheckAll(Session& session, bool wants_all, v1::CheckReport& report) const {
    constexpr unsigned kMostThreads = 8;
    for (const Job& job : jobs_) {
      v1::CheckedModel& model = *report.add_models();
      model.set_model(ToUtf8(job.found.path));
      model.set_baseline(ToUtf8(job.baseline));
    }
    std::atomic<size_t> next = 0;
    std::atomic<const v1::Error*> no_answer = nullptr;  // Each other model would wait as long for the same.
    const auto work = [&] {
      for (size_t i = next++; i < jobs_.size(); i = next++) {
        v1::CheckedModel& model = *report.mutable_models(static_cast<int>(i));
        if (no_answer) {
          SetNotChecked(*no_answer, model);
          continue;
        }
        absl::StatusOr<v1::CheckModelResponse> result = Check(session, jobs_[i], wants_all);
        if (result.ok()) {
          *model.mutable_result() = *std::move(result);
          continue;
        }
        v1::Error error = ToError(result.status());
        error.set_message(ToUtf8(session.InUsersWords(result.status())));
        SetNotChecked(error, model);
        if (absl::IsUnavailable(result.status())) no_answer = &model.error();
      }
    };
    std::vector<std::jthread> others;
    while (others.size() + 1 <
           std::min<size_t>(jobs_.size(), std::min(std::thread::hardware_concurrency(), kMostThreads))) {
      others.emplace_back(work);
    }
    work();
  }

  std::vector<std::string> arguments_;
  ModelArgument model_;
  std::vector<std::string> backends_;
  std::string baseline_;
  std::string policy_path_;
  std::string format_ = "text";

  v1::CheckModelRequest common_;
  std::optional<PolicyFile> policy_;
  std::vector<Job> jobs_;
  bool is_one_model_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace oplens::cli
