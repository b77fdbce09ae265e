#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "server/http/server.h"
#include "server/service/stream.h"

// The API over HTTP, by the Connect protocol.
namespace oplens::http {

// Who may use the server from a browser. A page on any site can make its visitor's browser send requests to loopback or
// to a private network, and can point its own name there.
struct AllowedCallers {
  // False if it has answered the request itself: with a refusal, or because it was a CORS preflight.
  bool Admit(Exchange& exchange) const;

  std::vector<std::string> hosts;    // Beside "localhost" and numeric addresses, which no site can claim.
  std::vector<std::string> origins;  // Beside the server's own.
};

// Takes a request for `path`, which is "/oplens.v1.InspectorService/METHOD", and lets `serve` answer it.
void AnswerCall(Exchange& exchange, string_view path, size_t most_message_bytes,
                absl::FunctionRef<absl::Status(Stream&)> serve);

}  // namespace oplens::http
