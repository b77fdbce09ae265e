#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "client/cli/output/json_writer.h"
#include "client/cli/output/terminal.h"
#include "client/cli/session_options.h"
#include "oplens/client.h"

namespace oplens {
class EmbeddedService;
}

namespace oplens::cli {

class Lender;

// What a command works with: a client, embedded or remote, and standard output.
class Session {
 public:
  static constexpr int32_t kAsManyAsFit = INT32_MAX;  // A page size.

  // `remote` is absent for a service inside this process.
  Session(const SessionOptions& options, std::optional<Client> remote);
  ~Session();

  const Client& client() const { return *client_; }
  Terminal& out() { return out_; }
  bool json() const { return options_.json; }
  bool is_remote() const { return !embedded_; }

  // What to put in a request for a model that the user named. A local file that a server cannot read is lent to it.
  absl::StatusOr<std::string> ModelName(const std::string& argument) const;
  // An error's message, with each model called what the user called it.
  std::string InUsersWords(const absl::Status& error) const;
  // Like Client::Watch, but follows a local file here even when the answers come from a server. `changed` then has to
  // ask for its ModelName again.
  absl::Status Watch(const std::string& argument, Client::Watcher changed, const std::stop_token& stop = {}) const;

  // Makes a call, and prints its reply as JSON or else with `print`.
  template <typename Request, typename Print>
  absl::Status Show(const Request& request, Print print) {
    OPLENS_TRY(reply, client().Call(request));
    json() ? WriteJson(out_, reply) : print(reply);
    return absl::OkStatus();
  }

  // The same for a list, a page at a time, so that memory stays flat.
  template <typename Request, typename Print>
  absl::Status ShowPages(Request request, Print print) {
    request.set_page_size(kAsManyAsFit);
    return json() ? WritePages(request).status() : client().ForEachPage(request, print);
  }

  // Writes all pages as one JSON reply, and returns that without the lists that were streamed.
  template <typename Request>
  absl::StatusOr<ReplyTo<Request>> WritePages(Request request) {
    request.set_page_size(kAsManyAsFit);
    ReplyTo<Request> rest;
    PagedJsonWriter writer(out_, rest);
    OPLENS_RETURN_IF_ERROR(client().ForEachSerializedPage(request, std::bind_front(&PagedJsonWriter::Add, &writer)));
    writer.Finish();
    return rest;
  }

 private:
  const SessionOptions options_;
  Terminal out_;
  std::unique_ptr<EmbeddedService> embedded_;
  std::unique_ptr<Lender> lender_;
  std::optional<Client> client_;
  mutable std::mutex arguments_mutex_;
  mutable std::map<std::string, std::string> arguments_;  // By what ModelName made of them.
};

}  // namespace oplens::cli
