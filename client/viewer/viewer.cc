#include "client/viewer/viewer.h"

#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <csignal>

#include "server/http/connect.h"
#include "server/http/viewer_page.h"

namespace oplens::viewer {
namespace {

// Whatever a request says of files is replaced by the subject's, so that a page can learn of no other model. Where it
// names the subject's own profile as its backend, that profile is sent.
template <typename Request>
void Confine(Request& request, const ViewedModel& subject) {
  if constexpr (requires { request.model(); }) request.set_model(subject.model());
  if constexpr (requires { request.sources(); }) *request.mutable_sources() = subject.sources();
  if constexpr (requires { request.baseline(); }) request.set_baseline(subject.baseline());
  if constexpr (requires { request.kernels(); }) *request.mutable_kernels() = subject.kernels();
  if constexpr (requires { request.input_shapes(); }) {
    if (request.input_shapes().empty()) *request.mutable_input_shapes() = subject.input_shapes();
  }
  if constexpr (requires { request.profile(); }) {
    request.clear_profile();
    if (!subject.has_profile()) return;
    if (request.backend() == subject.profile().name())
      request.clear_backend();
    else if (subject.backend().empty() || request.backend() != subject.backend())
      return;
    *request.mutable_profile() = subject.profile();
  }
}

template <typename Request>
absl::StatusOr<ReplyTo<Request>> CallConfined(const Client& client, const ViewedModel& subject, Request request) {
  Confine(request, subject);
  return client.Call(request);
}

template <typename Request>
absl::Status RelayAs(const Client& client, const ViewedModel& subject, Stream& stream) {
  Request request;
  stream.ReadOnly(request);
  OPLENS_TRY(reply, CallConfined(client, subject, std::move(request)));
  stream.EndWith(reply);
  return absl::OkStatus();
}

const std::string& BackendOf(const ViewedModel& subject) {
  return subject.backend().empty() ? subject.profile().name() : subject.backend();
}

// A mistake on the command line belongs in the terminal. This also loads the model while the user waits anyway.
absl::Status CheckSubject(const Client& client, const ViewedModel& subject) {
  v1::ListOriginsRequest origins;
  origins.set_page_size(1);
  OPLENS_RETURN_IF_ERROR(CallConfined(client, subject, origins).status());
  if (!subject.baseline().empty()) {
    v1::ListScopeRequest scope;
    scope.mutable_choice()->set_form(v1::GRAPH_FORM_BASELINE);
    OPLENS_RETURN_IF_ERROR(CallConfined(client, subject, scope).status());
  }
  if (BackendOf(subject).empty()) return absl::OkStatus();
  v1::CheckSupportRequest support;
  support.set_backend(BackendOf(subject));
  support.set_page_size(1);
  return CallConfined(client, subject, support).status();
}

absl::StatusOr<std::string> NewToken() {
  unsigned char bytes[16];
  if (RAND_bytes(bytes, sizeof bytes) != 1) return absl::InternalError("cannot get random bytes for a token");
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes), sizeof bytes});
}

std::string JsonObject(std::initializer_list<std::pair<string_view, string_view>> fields) {
  std::string json;
  for (const auto& [name, value] : fields) {
    absl::StrAppend(&json, json.empty() ? "{\"" : ",\"", name, "\":");
    AppendJsonString(json, value);
  }
  return json + "}";
}

}  // namespace

absl::StatusOr<std::unique_ptr<Viewer>> Viewer::Start(const Client& client, Options options) {
  std::unique_ptr<Viewer> viewer(new Viewer(client, std::move(options)));
  OPLENS_RETURN_IF_ERROR(viewer->Refresh());
  OPLENS_RETURN_IF_ERROR(CheckSubject(client, *viewer->subject()));
  OPLENS_TRY(token, NewToken());
  viewer->root_ = "/" + token;
  std::signal(SIGPIPE, SIG_IGN);
  OPLENS_TRY(server, http::Server::Start({.address = absl::StrCat("127.0.0.1:", viewer->options_.port)},
                                         std::bind_front(&Viewer::Answer, viewer.get())));
  viewer->server_ = std::move(server);
  return viewer;
}

std::shared_ptr<const ViewedModel> Viewer::subject() {
  const std::lock_guard lock(mutex_);
  return subject_;
}

absl::Status Viewer::Refresh() {
  OPLENS_TRY(fresh, options_.subject());
  const std::lock_guard lock(mutex_);
  subject_ = std::make_shared<const ViewedModel>(std::move(fresh));
  return absl::OkStatus();
}

void Viewer::Answer(http::Exchange& exchange) {
  constexpr size_t kMostRequestBytes = 1 << 20;
  if (!http::AllowedCallers().Admit(exchange)) return;
  string_view path = exchange.path();
  if (path.size() <= root_.size() || CRYPTO_memcmp(path.data(), root_.data(), root_.size()) != 0) {
    return exchange.Send(403, "text/plain", "Open the address that `oplens view` printed.\n");
  }
  path.remove_prefix(root_.size());
  if (exchange.method() != "GET") {
    return http::AnswerCall(exchange, path, kMostRequestBytes, std::bind_front(&Viewer::Relay, this));
  }
  if (path != "/subject") return http::SendPageFile(exchange, path.substr(1));
  exchange.Send(200, "application/json",
                JsonObject({{"path", options_.path},
                            {"backend", BackendOf(*subject())},
                            {"baseline", options_.baseline},
                            {"trace", options_.trace}}));
}

absl::Status Viewer::Relay(Stream& stream) {
  const string_view method = absl::StripPrefix(stream.path(), kServicePath);
  if (method == "WatchModel") return Follow(stream);
#define OPLENS_RELAY(Name) \
  if (method == #Name) return RelayAs<v1::Name##Request>(client_, *subject(), stream)
  OPLENS_RELAY(CheckSupport);
  OPLENS_RELAY(DiffModels);
  OPLENS_RELAY(ExportModel);
  OPLENS_RELAY(GetModel);
  OPLENS_RELAY(GetNode);
  OPLENS_RELAY(GetTensor);
  OPLENS_RELAY(GetValue);
  OPLENS_RELAY(ListBackends);
  OPLENS_RELAY(ListLayers);
  OPLENS_RELAY(ListNodes);
  OPLENS_RELAY(ListOrigins);
  OPLENS_RELAY(ListScope);
#undef OPLENS_RELAY
  return absl::PermissionDeniedError(absl::StrCat("the viewer does not relay ", method));
}

absl::Status Viewer::Follow(Stream& stream) {
  v1::WatchModelRequest ignored;
  stream.ReadOnly(ignored);
  std::stop_source page_closed;
  const std::jthread disconnect_poller([&](const std::stop_token& done) {
    while (!done.stop_requested() && stream.Interruption().ok()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    page_closed.request_stop();
  });
  const auto changed = [&](v1::WatchModelResponse state) {
    if (state.problem().empty()) state.set_problem(ToUtf8(Refresh().message()));
    return stream.Write(state);
  };
  return options_.watch(changed, page_closed.get_token());
}

}  // namespace oplens::viewer
