#pragma once

#include <functional>

#include "oplens/client.h"
#include "server/http/server.h"
#include "server/service/stream.h"

namespace oplens::viewer {

// What the command line chose: the model with its sources and shapes, a backend, a baseline and a trace. This request
// has a field for each.
using ViewedModel = v1::ExportModelRequest;

struct Options {
  std::string path, baseline, trace;  // As the user gave them; the last two may be empty.
  // Asked again after each change, since a server may then know the file by another name.
  std::function<absl::StatusOr<ViewedModel>()> subject;
  // As Client::Watch.
  std::function<absl::Status(Client::Watcher, const std::stop_token&)> watch;
  int port = 0;
};

// Serves the page on loopback, under a secret path, and passes its calls on to a client.
class Viewer {
 public:
  // `client` must outlive it.
  static absl::StatusOr<std::unique_ptr<Viewer>> Start(const Client& client, Options options);

  std::string url() const { return "http://" + server_->address() + root_ + "/"; }

 private:
  Viewer(const Client& client, Options options) : client_(client), options_(std::move(options)) {}

  std::shared_ptr<const ViewedModel> subject();
  absl::Status Refresh();
  void Answer(http::Exchange& exchange);
  absl::Status Relay(Stream& stream);
  absl::Status Follow(Stream& stream);

  const Client& client_;
  const Options options_;
  std::string root_;  // "/TOKEN".
  std::mutex mutex_;
  std::shared_ptr<const ViewedModel> subject_;
  std::unique_ptr<http::Server> server_;
};

}  // namespace oplens::viewer
