#pragma once

#include <functional>

#include "client/cli/session.h"

// What `oplens view` asks of client/viewer, which depends on this folder and not the other way round.
namespace oplens::viewer {

// What the command line chose: the model with its sources and shapes, a backend, a baseline and a trace. This request
// has a field for each.
using Subject = v1::ExportModelRequest;

struct Options {
  std::string path;  // As the user gave it.
  // Asked again after each change, since a remote server then knows the file by another name.
  std::function<absl::StatusOr<Subject>()> subject;
  int port = 0;
  bool open_browser = true;
  std::string baseline, trace;  // As the user gave them; empty for none.
};

// Serves the page on loopback until the process is ended. Returns only with an error.
absl::Status Serve(cli::Session& session, const Options& options);

}  // namespace oplens::viewer
