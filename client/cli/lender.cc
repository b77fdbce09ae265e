#include "client/cli/lender.h"

#include <thread>

#include "client/cli/lent_model.h"
#include "client/cli/model_fields.h"
#include "client/cli/output/progress.h"
#include "server/service/embedded_service.h"

namespace oplens::cli {

// The models that one stream lends. It stays open for the next page or question.
struct Lender::OpenLoan {
  std::set<std::string> paths;
  std::mutex mutex;  // Guards the rest.
  std::map<std::string, LentModel> models;
  std::optional<LendingStream> stream;
};

Lender::Lender(Client server, bool sends_weights) : server_(std::move(server)), sends_weights_(sends_weights) {}

Lender::~Lender() = default;

void Lender::Offer(const std::string& path, bool is_on_server) {
  const std::lock_guard lock(mutex_);
  is_on_server_[path] = is_on_server;
}

void Lender::NoteOnce(const std::vector<std::string>& lines) {
  constexpr size_t kMostNotes = 20;
  const std::lock_guard lock(mutex_);
  if (noted_.size() > kMostNotes || !noted_.insert(lines.front()).second) return;
  if (noted_.size() > kMostNotes) return Note("and likewise for the other models");
  for (const std::string& line : lines) Note(line);
}

std::shared_ptr<Lender::OpenLoan> Lender::LoanOf(const std::set<std::string>& paths) {
  constexpr size_t kMostKept = 4;
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(loans_, paths, &OpenLoan::paths);
  if (known != loans_.end()) {
    loans_.splice(loans_.begin(), loans_, known);
    return loans_.front();
  }
  loans_.push_front(std::make_shared<OpenLoan>());
  loans_.front()->paths = paths;
  if (loans_.size() > kMostKept) loans_.pop_back();
  return loans_.front();
}

absl::Status Lender::Prepare(OpenLoan& loan) {
  for (const std::string& path : loan.paths) {
    if (const auto known = loan.models.find(path); known != loan.models.end() && !known->second.plan().Changed())
      continue;
    loan.stream.reset();
    loan.models.erase(path);
    absl::StatusOr<LentModel> model = LentModel::Read(path, sends_weights_);
    if (!model.ok()) return About(path, WithModelReason(model.status()));
    loan.models.emplace(path, *std::move(model));
  }
  return absl::OkStatus();
}

Lender::Answer Lender::AskOnce(OpenLoan& loan, const v1::Question& question) {
  // What one constant says can decide which is read next.
  constexpr int kMostRounds = 16;
  OPLENS_RETURN_IF_ERROR(Prepare(loan));
  if (!std::ranges::all_of(loan.models, [](const auto& entry) { return entry.second.plan().can_be_lent(); }))
    return std::nullopt;
  // A stream that has failed, or that lacks part of a model, must not serve the next question.
  const auto or_end = [&](absl::Status status) {
    if (!status.ok()) loan.stream.reset();
    return status;
  };
  if (!loan.stream) {
    loan.stream.emplace(server_, *loan.paths.begin());
    for (const auto& [path, model] : loan.models) {
      NoteOnce(model.Summary());
      OPLENS_RETURN_IF_ERROR(or_end(model.SendTo(*loan.stream)));
    }
  }
  for (int round = 0; round < kMostRounds; ++round) {
    absl::StatusOr<v1::LendModelsResponse> response = loan.stream->Ask(question);
    OPLENS_RETURN_IF_ERROR(or_end(response.status()));
    if (response->has_error()) return FromError(response->error());
    if (response->missing().empty()) return std::move(*response->mutable_reply());
    for (const v1::LentRanges& missing : response->missing()) {
      const auto model = loan.models.find(missing.model());
      if (model == loan.models.end() || !model->second.MayAlsoSend(missing)) return std::nullopt;
    }
    for (const v1::LentRanges& missing : response->missing()) {
      NoteOnce(
          {absl::StrCat("also sending the vectors of ", missing.model(), " that the question reads, such as scales")});
      OPLENS_RETURN_IF_ERROR(or_end(loan.models.at(missing.model()).AlsoSend(missing, *loan.stream)));
    }
  }
  return std::nullopt;
}

Lender::Answer Lender::Ask(OpenLoan& loan, const v1::Question& question) {
  const std::lock_guard lock(loan.mutex);
  std::chrono::milliseconds pause(50);
  for (int retries = server_.options().retries;; --retries, pause *= 2) {
    // The server ends a stream that has been idle, which is no reason to pause.
    const bool was_open = loan.stream.has_value();
    Answer answer = AskOnce(loan, question);
    const bool is_cut =
        !loan.stream && (was_open || absl::IsUnavailable(answer.status()) || absl::IsAborted(answer.status()));
    if (answer.ok() || !is_cut || retries <= 0) return answer;
    if (!was_open) std::this_thread::sleep_for(pause);
  }
}

absl::StatusOr<std::string> Lender::AnswerHere(const MethodInfo& method, const google::protobuf::Message& request,
                                               const std::string& path, bool is_all_here, const char* cause) {
  absl::Status refusal = absl::FailedPreconditionError(absl::StrCat(
      path, ": ", cause,
      sends_weights_ ? "; push the model" : "; pass --send-weights, and the server keeps none, or push the model"));
  if (!is_all_here) return refusal;
  std::unique_lock lock(mutex_);
  if (!here_) here_ = std::make_unique<EmbeddedService>();
  const Client here(here_->Connect());
  lock.unlock();
  absl::StatusOr<std::string> reply = here.CallSerialized(method, request);
  if (ReasonOf(reply.status()) == v1::ERROR_REASON_BACKEND_NOT_FOUND) {
    return absl::FailedPreconditionError(
        absl::StrCat(refusal.message(), " (on this machine: ", reply.status().message(), ")"));
  }
  NoteOnce({absl::StrCat(path, ": ", cause, ", so this machine answers")});
  return reply;
}

std::optional<absl::StatusOr<std::string>> Lender::Intercept(const MethodInfo& method,
                                                             const google::protobuf::Message& request) {
  if (!IsQuestion(method)) return std::nullopt;
  std::set<std::string> lent;
  bool is_all_here = true;
  for (const std::lock_guard lock(mutex_); const std::string& name : ModelsNamedIn(request)) {
    const auto offered = is_on_server_.find(name);
    is_all_here &= offered != is_on_server_.end();
    if (offered != is_on_server_.end() && !offered->second) lent.insert(name);
  }
  if (lent.empty()) return std::nullopt;
  v1::Question question;
  question.set_method(method.path + kServicePath.size());
  question.set_request(request.SerializeAsString());
  Answer answer = Ask(*LoanOf(lent), question);
  if (absl::IsUnimplemented(answer.status()) && is_all_here) {
    return AnswerHere(method, request, *lent.begin(), is_all_here,
                      "the server is too old for this question about a local file");
  }
  if (!answer.ok()) return answer.status();
  if (answer->has_value()) return std::move(**answer);
  return AnswerHere(method, request, *lent.begin(), is_all_here, "the server could not answer without its weights");
}

}  // namespace oplens::cli
