#pragma once

#include "client/cli/command.h"

namespace oplens::cli {

// The options that every command takes.
struct SessionOptions {
  std::vector<Parameter> Parameters() {
    return {{"--server", "ADDRESS", "Ask this oplensd, HOST:PORT or https://HOST:PORT [$OPLENS_SERVER]", &server},
            {"--json", "", "Print the API's reply as JSON", &json}};
  }
  // Those that matter only with a server.
  std::vector<Parameter> ConnectionParameters() {
    return {{"--token-file", "FILE", "Holds the bearer token [$OPLENS_TOKEN holds it directly]", &token_file},
            {"--tls-ca", "FILE", "Use TLS, and trust this authority [$OPLENS_TLS_CA]", &tls_ca},
            {"--tls-cert", "FILE", "Use TLS, and present this certificate [$OPLENS_TLS_CERT]", &tls_cert},
            {"--tls-key", "FILE", "The certificate's private key [$OPLENS_TLS_KEY]", &tls_key},
            {"--send-weights", "", "Let the server read a local model's weights; it keeps none", &send_weights}};
  }

  std::string server;
  std::string token_file;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  bool send_weights = false;
  bool json = false;
};

// Runs the command, prints any error, and ends the process with the exit status.
[[noreturn]] void RunAndExit(Command& command, const SessionOptions& options);

// Prints "oplens: message" on standard error, and ends the process with status 2.
[[noreturn]] void ExitWithError(absl::string_view message);

}  // namespace oplens::cli
