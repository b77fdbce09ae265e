#include "server/daemon/status_pages.h"

#include <civetweb.h>

#include "oplens/address.h"

namespace oplens {
namespace {

int Send(mg_connection* connection, const std::string& text) {
  mg_send_http_ok(connection, "text/plain; version=0.0.4; charset=utf-8", std::ssize(text));
  mg_write(connection, text.data(), text.size());
  return 200;
}

int Refuse(mg_connection* connection, int status, const char* text) {
  mg_send_http_error(connection, status, "%s", text);
  return status;
}

}  // namespace

StatusPages::~StatusPages() {
  if (server_) mg_stop(server_);
}

int StatusPages::Answer(mg_connection* connection) const {
  const char* path = mg_get_request_info(connection)->local_uri;
  const absl::string_view page = path ? path : "";
  if (page == "/metrics") return Send(connection, metrics_());
  if (page != "/healthz") return Refuse(connection, 404, "there are /metrics and /healthz");
  return healthy_ ? Send(connection, "SERVING\n") : Refuse(connection, 503, "NOT_SERVING");
}

absl::StatusOr<std::string> StatusPages::Listen(const std::string& address) {
  OPLENS_TRY(parsed, HostPort::Parse(address));
  const char* options[] = {"listening_ports",    address.c_str(), "num_threads", "4",
                           "request_timeout_ms", "2000",          nullptr};
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) {
    return static_cast<const StatusPages*>(mg_get_request_info(connection)->user_data)->Answer(connection);
  };
  server_ = mg_start(&callbacks, this, options);
  mg_server_port bound{};
  if (!server_ || mg_get_server_ports(server_, 1, &bound) != 1) {
    return absl::UnavailableError(absl::StrCat(address, ": cannot listen there; is the port in use?"));
  }
  return absl::StrCat(parsed.host, ":", bound.port);
}

}  // namespace oplens
