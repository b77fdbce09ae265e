#include "client/cli/viewer_entry.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <httplib.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include "client/viewer/bridge.h"
#include "client/viewer/browser.h"
#include "client/viewer/model_state.h"
#include "core/base/embedded_file.h"

namespace oplens {
std::span<const EmbeddedFile> PageFiles();
}

namespace oplens::viewer {
namespace {

constexpr char kLoopback[] = "127.0.0.1";
constexpr char kJson[] = "application/json";
constexpr size_t kThreads = 32;  // A page keeps up to six connections, and each holds a thread.
constexpr size_t kMostRequestBytes = 1 << 20;
constexpr int kBadRequest = 400, kForbidden = 403, kNotFound = 404;

constexpr std::pair<string_view, const char*> kContentTypes[] = {{".html", "text/html; charset=utf-8"},
                                                                 {".css", "text/css; charset=utf-8"},
                                                                 {".js", "text/javascript; charset=utf-8"},
                                                                 {".svg", "image/svg+xml"}};

httplib::Headers SafetyHeaders() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
           "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"X-Content-Type-Options", "nosniff"},
          {"Referrer-Policy", "no-referrer"},
          {"Cache-Control", "no-store"}};
}

absl::StatusOr<std::string> NewToken() {
  unsigned char bytes[16];
  if (RAND_bytes(bytes, sizeof bytes) != 1) return absl::InternalError("cannot get random bytes for a token");
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes), sizeof bytes});
}

// The Host check stops a site that points its own name at loopback. Any port passes, for the sake of SSH tunnels.
bool IsAllowed(const httplib::Request& request, string_view root) {
  const std::string host = request.get_header_value("Host");
  const std::string name = host.substr(0, host.find(':'));
  return (name == kLoopback || name == "localhost") && request.path.size() >= root.size() &&
         CRYPTO_memcmp(request.path.data(), root.data(), root.size()) == 0;
}

// Through a provider, which httplib does not compress: its Brotli would take longer than the call.
void Send(httplib::Response& response, std::string body, const char* type) {
  const size_t size = body.size();
  response.set_content_provider(
      size, type, [body = std::move(body)](size_t offset, size_t length, httplib::DataSink& sink) {
        return offset <= body.size() && sink.write(body.data() + offset, std::min(length, body.size() - offset));
      });
}

std::string JsonObject(std::initializer_list<std::pair<string_view, string_view>> fields) {
  std::string json;
  for (const auto& [name, value] : fields) {
    absl::StrAppend(&json, json.empty() ? "{\"" : ",\"", name, "\":");
    AppendJsonString(json, value);
  }
  return json + "}";
}

void SendFile(const std::string& name, httplib::Response& response) {
  const auto file = std::ranges::find(PageFiles(), name.empty() ? "index.html" : name, &EmbeddedFile::name);
  for (const auto& [suffix, type] : kContentTypes) {
    if (file != PageFiles().end() && absl::EndsWith(file->name, suffix)) {
      return Send(response, std::string(file->contents), type);
    }
  }
  response.status = kNotFound;
}

void AddRoutes(httplib::Server& server, const std::string& root, const Client& client, const Options& options,
               ModelState& state) {
  using Handled = httplib::Server::HandlerResponse;
  server.set_pre_routing_handler([root](const httplib::Request& request, httplib::Response& response) {
    if (IsAllowed(request, root)) return Handled::Unhandled;
    response.status = kForbidden;
    Send(response, "Open the address that `oplens view` printed.\n", "text/plain");
    return Handled::Handled;
  });
  server.Post(root + "rpc/([A-Za-z]{1,64})", [&](const httplib::Request& request, httplib::Response& response) {
    absl::StatusOr<std::string> reply = Relay(client, state.Now().subject, request.matches[1].str(), request.body);
    if (reply.ok()) return Send(response, *std::move(reply), kJson);
    response.status = absl::IsPermissionDenied(reply.status()) ? kForbidden : kBadRequest;
    Send(response, JsonObject({{"message", reply.status().message()}}), kJson);
  });
  server.Get(root + "state", [&](const httplib::Request& request, httplib::Response& response) {
    uint64_t known = 0;
    const auto [revision, subject, problem] =
        absl::SimpleAtoi(request.get_param_value("after"), &known) ? state.After(known) : state.Now();
    Send(response,
         JsonObject({{"revision", absl::StrCat(revision)},
                     {"path", options.path},
                     {"backend", subject.has_profile() ? subject.profile().name() : subject.backend()},
                     {"baseline", options.baseline},
                     {"trace", options.trace},
                     {"problem", problem}}),
         kJson);
  });
  server.Get(root + "([a-z_.]{0,64})", [](const httplib::Request& request, httplib::Response& response) {
    SendFile(request.matches[1].str(), response);
  });
}

absl::StatusOr<int> Bind(httplib::Server& server, int port) {
  // The default adds SO_REUSEPORT, which would let a second viewer take half of this one's connections.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const int bound = port == 0 ? server.bind_to_any_port(kLoopback) : server.bind_to_port(kLoopback, port) ? port : -1;
  if (bound >= 0) return bound;
  return absl::FailedPreconditionError(absl::StrCat("cannot listen on ", kLoopback, ":", port, "; try another --port"));
}

// A mistake on the command line belongs in the terminal. This also loads the model while the user waits anyway.
absl::Status CheckSubject(const Client& client, const Subject& subject) {
  OPLENS_RETURN_IF_ERROR(Relay(client, subject, "ListOrigins", R"({"pageSize": 1})").status());
  if (!subject.baseline().empty()) {
    OPLENS_RETURN_IF_ERROR(
        Relay(client, subject, "ListScope", R"({"choice": {"form": "GRAPH_FORM_BASELINE"}})").status());
  }
  if (subject.backend().empty() && !subject.has_profile()) return Relay(client, subject, "GetModel", "{}").status();
  const string_view backend = subject.backend().empty() ? subject.profile().name() : subject.backend();
  return Relay(client, subject, "CheckSupport", JsonObject({{"backend", backend}, {"pageSize", "1"}})).status();
}

}  // namespace

absl::Status Serve(cli::Session& session, const Options& options) {
  OPLENS_TRY(subject, options.subject());
  OPLENS_RETURN_IF_ERROR(CheckSubject(session.client(), subject));
  OPLENS_TRY(token, NewToken());
  const std::string root = absl::StrCat("/", token, "/");

  ModelState state(session, options, subject);
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_tcp_nodelay(true).set_payload_max_length(kMostRequestBytes).set_default_headers(SafetyHeaders());
  AddRoutes(server, root, session.client(), options, state);
  OPLENS_TRY(port, Bind(server, options.port));

  const std::string url = absl::StrCat("http://", kLoopback, ":", port, root);
  cli::Terminal& out = session.out();
  if (session.json()) {
    absl::StrAppend(&out.buffer(), JsonObject({{"url", url}}), "\n");
  } else {
    out.Write("Viewing at ").Line(url, cli::Style::kBold).Line("Press Ctrl-C to stop.", cli::Style::kFaint);
  }
  out.Flush();
  if (options.open_browser) OpenBrowser(url);
  server.listen_after_bind();
  return absl::InternalError("the viewer's socket failed");
}

}  // namespace oplens::viewer
