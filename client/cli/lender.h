#pragma once

#include <list>
#include <map>
#include <mutex>
#include <set>

#include "core/base/status.h"
#include "oplens/client.h"

namespace oplens {
class EmbeddedService;
}

namespace oplens::cli {

// Puts questions about files on this machine to a server, without sending their weights. A question that turns out to
// need weights is answered here instead. Says on standard error what it sends. Thread-safe.
class Lender {
 public:
  Lender(Client server, bool sends_weights);
  ~Lender();

  // From now on, this name in a request is a path on this machine. It is lent unless the server reads the same file.
  void Offer(const std::string& path, bool is_on_server);
  // As Client::Interceptor.
  std::optional<absl::StatusOr<std::string>> Intercept(const MethodInfo& method,
                                                       const google::protobuf::Message& request);

 private:
  struct OpenLoan;
  // Absent if the answer needs weights.
  using Answer = absl::StatusOr<std::optional<std::string>>;

  std::shared_ptr<OpenLoan> LoanOf(const std::set<std::string>& paths);
  absl::Status Prepare(OpenLoan& loan);
  Answer AskOnce(OpenLoan& loan, const v1::Question& question);
  Answer Ask(OpenLoan& loan, const v1::Question& question);
  absl::StatusOr<std::string> AnswerHere(const MethodInfo& method, const google::protobuf::Message& request,
                                         const std::string& path, bool is_all_here, const char* cause);
  void NoteOnce(const std::vector<std::string>& lines);

  const Client server_;
  const bool sends_weights_;
  std::mutex mutex_;  // Guards the rest.
  std::map<std::string, bool> is_on_server_;
  std::list<std::shared_ptr<OpenLoan>> loans_;  // The last used first.
  std::set<std::string> noted_;
  std::unique_ptr<EmbeddedService> here_;
};

}  // namespace oplens::cli
