#include "server/daemon/options.h"

#include "oplens/address.h"

namespace oplens {
namespace {

// As a browser sends it: with no path, not even "/".
bool IsOrigin(const std::string& text) {
  const size_t host = text.find("://");
  return host != std::string::npos && text.size() > host + 3 &&
         text.find_first_of("/* ", host + 3) == std::string::npos;
}

absl::Status CheckGuarded(const std::string& listen, const DaemonOptions& options) {
  const AccessOptions& access = options.access;
  OPLENS_TRY(address, HostPort::Parse(listen));
  const bool is_guarded = !access.tls_cert.empty() && !(access.tokens.empty() && access.client_ca.empty());
  if (!address.IsLoopback() && !is_guarded && !options.insecure) {
    return absl::InvalidArgumentError(
        absl::StrCat(listen,
                     ": not a loopback address, so it needs TLS (--tls-cert, --tls-key) and authentication (--tokens "
                     "or --client-ca); --insecure does without"));
  }
  return absl::OkStatus();
}

absl::Status CheckExposure(const DaemonOptions& options) {
  OPLENS_RETURN_IF_ERROR(CheckGuarded(options.listen, options));
  if (!options.http.empty()) OPLENS_RETURN_IF_ERROR(CheckGuarded(options.http, options));
  if (options.metrics.empty()) return absl::OkStatus();
  OPLENS_TRY(metrics, HostPort::Parse(options.metrics));
  if (metrics.IsLoopback() || options.insecure_metrics) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      options.metrics, ": not a loopback address, and metrics are open to all; --insecure-metrics allows that"));
}

}  // namespace

absl::Status DaemonOptions::Check() const {
  constexpr uint64_t kFewestQueries = 8;
  OPLENS_RETURN_IF_ERROR(CheckExposure(*this));
  const std::pair<bool, const char*> faults[] = {
      {roots.empty() && store.empty(), "there is nothing to serve; give --root DIR or --store DIR"},
      {access.tls_cert.empty() != access.tls_key.empty(), "--tls-cert and --tls-key go together"},
      {!access.client_ca.empty() && access.tls_cert.empty(), "--client-ca needs --tls-cert and --tls-key"},
      {!access.client_writers.empty() && access.client_ca.empty(), "--client-writer needs --client-ca"},
      {!access.client_weight_readers.empty() && access.client_ca.empty(), "--client-weights-reader needs --client-ca"},
      {http.empty() && !(http_hosts.empty() && http_origins.empty()), "--http-host and --http-origin need --http"},
      {!std::ranges::all_of(http_origins, IsOrigin),
       "--http-origin takes a scheme and a host, such as https://ide.example.com"},
      {calls < kFewestQueries + limits.uploads + limits.watches,
       "--max-calls must be at least 8 more than --max-uploads and --max-watches together"},
  };
  for (const auto& [applies, message] : faults) {
    if (applies) return absl::InvalidArgumentError(message);
  }
  return absl::OkStatus();
}

}  // namespace oplens
