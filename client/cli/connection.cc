#include "client/cli/connection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <grpc/support/log.h>

#include "core/base/settings_file.h"

namespace oplens::cli {
namespace {

void FillFromEnvironment(std::string& option, const char* variable) {
  if (const char* value = std::getenv(variable); value && option.empty()) option = value;
}

absl::StatusOr<std::string> ReadIfNamed(const std::string& path) {
  if (path.empty()) return "";
  OPLENS_TRY(text, ReadSettingsFile(path));
  if (absl::StripAsciiWhitespace(text).empty()) return absl::InvalidArgumentError(path + ": the file is empty");
  return text;
}

// An unset secret in a CI job gives an empty variable, which must not pass for wanting no TLS or no token.
absl::Status RefuseEmptyVariables(const SessionOptions& options) {
  for (const auto& [variable, option] : {std::pair("OPLENS_TOKEN", &options.token_file),
                                         {"OPLENS_TLS_CA", &options.tls_ca},
                                         {"OPLENS_TLS_CERT", &options.tls_cert},
                                         {"OPLENS_TLS_KEY", &options.tls_key}}) {
    const char* value = std::getenv(variable);
    if (value && absl::StripAsciiWhitespace(value).empty() && option->empty()) {
      return absl::InvalidArgumentError(absl::StrCat(variable, " is empty; give it a value, or unset it"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

SessionOptions WithEnvironment(SessionOptions options) {
  FillFromEnvironment(options.server, "OPLENS_SERVER");
  FillFromEnvironment(options.tls_ca, "OPLENS_TLS_CA");
  FillFromEnvironment(options.tls_cert, "OPLENS_TLS_CERT");
  FillFromEnvironment(options.tls_key, "OPLENS_TLS_KEY");
  return options;
}

absl::StatusOr<std::optional<Client>> ConnectToServer(const SessionOptions& options) {
  if (options.server.empty()) return std::nullopt;
  OPLENS_RETURN_IF_ERROR(RefuseEmptyVariables(options));
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key go together");
  }
  OPLENS_TRY(token, ReadIfNamed(options.token_file));
  FillFromEnvironment(token, "OPLENS_TOKEN");
  OPLENS_TRY(authorities, ReadIfNamed(options.tls_ca));
  OPLENS_TRY(certificate, ReadIfNamed(options.tls_cert));
  OPLENS_TRY(key, ReadIfNamed(options.tls_key));
  ClientOptions client{.token = std::string(absl::StripAsciiWhitespace(token))};
  if (!authorities.empty() || !certificate.empty()) client.tls = TlsOptions{authorities, certificate, key};
  // gRPC would log what the error says anyway.
  if (!std::getenv("GRPC_VERBOSITY")) gpr_set_log_function([](gpr_log_func_args*) {});
  return Client::Connect(options.server, client);
}

std::string NoAnswer(const SessionOptions& options, const absl::Status& status) {
  absl::string_view cause = status.message();
  const bool never_connected = absl::StartsWith(cause, "failed to connect to all addresses");
  if (never_connected) cause = absl::StripLeadingAsciiWhitespace(cause.substr(cause.rfind(':') + 1));
  const bool uses_tls = options.server.starts_with("https://") || !options.tls_ca.empty() || !options.tls_cert.empty();
  const bool was_turned_away = never_connected && !absl::StrContains(cause, "refused");
  const char* hint = uses_tls ? "; does it use TLS, with a certificate for this name that --tls-ca vouches for?"
                              : "; if it uses TLS, put https:// before the address";
  return absl::StrCat("no answer from ", options.server, ": ", cause, was_turned_away ? hint : "");
}

}  // namespace oplens::cli
