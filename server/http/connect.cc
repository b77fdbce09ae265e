#include "server/http/connect.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

#include <cstring>

#include "oplens/errors.h"
#include "oplens/methods.h"
#include "server/service/wire_json.h"

namespace oplens::http {
namespace {

constexpr char kJsonType[] = "application/json";
// A stream's message follows a byte of flags and four of length.
constexpr size_t kEnvelopeBytes = 5;
constexpr char kPlainMessage = 0, kEndOfStream = 2;

// By gRPC's code.
constexpr std::pair<string_view, int> kConnectCodes[] = {{"ok", 200},
                                                         {"canceled", 499},
                                                         {"unknown", 500},
                                                         {"invalid_argument", 400},
                                                         {"deadline_exceeded", 504},
                                                         {"not_found", 404},
                                                         {"already_exists", 409},
                                                         {"permission_denied", 403},
                                                         {"resource_exhausted", 429},
                                                         {"failed_precondition", 400},
                                                         {"aborted", 409},
                                                         {"out_of_range", 400},
                                                         {"unimplemented", 501},
                                                         {"internal", 500},
                                                         {"unavailable", 503},
                                                         {"data_loss", 500},
                                                         {"unauthenticated", 401}};

std::string ErrorJson(const absl::Status& status) {
  std::string json =
      absl::StrCat(R"({"code":")", kConnectCodes[static_cast<size_t>(status.code())].first, R"(","message":)");
  AppendJsonString(json, status.message());
  std::string info = absl::Base64Escape(ErrorInfoOf(status));
  std::erase(info, '=');
  return absl::StrCat(json, R"(,"details":[{"type":"google.rpc.ErrorInfo","value":")", info, R"(","debug":{"reason":")",
                      ReasonName(ReasonOf(status)), R"(","domain":"oplens"}}]})");
}

// `http_status` is 0 for the one that goes with the code.
void SendError(Exchange& exchange, const absl::Status& status, int http_status = 0) {
  if (absl::IsUnauthenticated(status)) exchange.AddHeader("WWW-Authenticate", "Bearer");
  exchange.Send(http_status ? http_status : kConnectCodes[static_cast<size_t>(status.code())].second, kJsonType,
                ErrorJson(status));
}

class ConnectStream final : public Stream {
 public:
  ConnectStream(Exchange& exchange, const MethodInfo& method, std::string type, int64_t timeout_ms, size_t most_bytes)
      : exchange_(exchange),
        method_(method),
        type_(std::move(type)),
        deadline_(DeadlineIn(timeout_ms)),
        most_bytes_(most_bytes) {}

  string_view path() const override { return method_.path; }
  std::optional<string_view> authorization() const override { return exchange_.Header("Authorization"); }
  std::optional<std::string> certified_name() const override { return exchange_.certified_name(); }
  absl::Status Interruption() const override { return InterruptionOf(deadline_, exchange_.HasGone()); }
  void LimitStalls(std::chrono::seconds longest) override { exchange_.LimitStalls(longest); }

  void ReadOnly(Message& request) override {
    if (!request_) request_ = method_.kind == MethodKind::kUnary ? Body(most_bytes_ + 1) : NextMessage();
    if (!request_) ThrowMalformed("the call holds no request");
    CheckSize(request_->size());
    Decode(*request_, request);
  }

  bool Read(Message& request) override {
    const std::optional<std::string> bytes = NextMessage();
    if (bytes) Decode(*bytes, request);
    return bytes.has_value();
  }

  bool Write(const Message& reply) override { return SendEnvelope(kPlainMessage, Encoded(reply, "")); }
  void EndWith(const Message& reply, string_view start) override { last_reply_ = Encoded(reply, start); }

  void Finish(const absl::Status& status) {
    if (method_.kind == MethodKind::kUnary) {
      return status.ok() ? exchange_.Send(200, type_, last_reply_.value_or("")) : SendError(exchange_, status);
    }
    if (status.ok() && last_reply_) SendEnvelope(kPlainMessage, *last_reply_);
    SendEnvelope(kEndOfStream, status.ok() ? "{}" : absl::StrCat(R"({"error":)", ErrorJson(status), "}"));
  }

 private:
  bool is_json() const { return type_.ends_with("json"); }

  static void Check(const absl::Status& status) {
    if (!status.ok()) throw StatusError(status);
  }
  void CheckSize(size_t size) const {
    if (size <= most_bytes_) return;
    Check(
        absl::ResourceExhaustedError(absl::StrCat("the request is larger than the limit of ", most_bytes_, " bytes")));
  }

  std::string Body(size_t most) {
    absl::StatusOr<std::string> bytes = exchange_.ReadBody(most);
    Check(bytes.status());
    return *std::move(bytes);
  }

  std::optional<std::string> NextMessage() {
    const std::string envelope = Body(kEnvelopeBytes);
    if (envelope.empty()) return std::nullopt;
    if (envelope.size() < kEnvelopeBytes || envelope[0] != kPlainMessage) {
      ThrowMalformed("each message of a stream must follow a zero byte and its length in four bytes");
    }
    uint32_t size = 0;
    std::memcpy(&size, &envelope[1], sizeof size);
    size = ntohl(size);
    CheckSize(size);
    std::string bytes = Body(size);
    if (bytes.size() < size) ThrowMalformed("the request's last message is cut off");
    return bytes;
  }

  void Decode(const std::string& bytes, Message& request) const {
    if (is_json()) return Check(wire_json::Parse(bytes, request));
    if (!request.ParseFromString(bytes)) ThrowMalformed("the request is not a valid ", request.GetTypeName());
  }

  std::string Encoded(const Message& reply, string_view start) const {
    std::string wire = absl::StrCat(start, reply.SerializeAsString());
    if (!is_json()) return wire;
    std::string json;
    Check(wire_json::Append(json, *reply.GetDescriptor(), wire));
    return json;
  }

  bool SendEnvelope(char flags, string_view message) {
    const uint32_t size = htonl(static_cast<uint32_t>(message.size()));
    return exchange_.SendPart(
        type_,
        absl::StrCat(string_view(&flags, 1), string_view(reinterpret_cast<const char*>(&size), sizeof size), message));
  }

  Exchange& exchange_;
  const MethodInfo& method_;
  const std::string type_;
  const std::chrono::system_clock::time_point deadline_;
  const size_t most_bytes_;
  std::optional<std::string> request_;
  std::optional<std::string> last_reply_;
};

bool IsNumericAddress(const std::string& host) {
  in6_addr ignored;
  return host.starts_with('[') ? inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &ignored) == 1
                               : inet_pton(AF_INET, host.c_str(), &ignored) == 1;
}

// Any port passes, for the sake of tunnels and proxies.
string_view WithoutPort(string_view host) { return absl::EndsWith(host, "]") ? host : host.substr(0, host.rfind(':')); }

}  // namespace

bool AllowedCallers::Admit(Exchange& exchange) const {
  exchange.AddHeader("X-Content-Type-Options", "nosniff");
  exchange.AddHeader("Cache-Control", "no-store");
  const string_view host = exchange.Header("Host").value_or("");
  const std::string name(WithoutPort(host));
  const auto is_this_host = [&](string_view known) { return absl::EqualsIgnoreCase(WithoutPort(known), name); };
  if (name.empty() ||
      !(is_this_host("localhost") || IsNumericAddress(name) || std::ranges::any_of(hosts, is_this_host))) {
    SendError(exchange, absl::PermissionDeniedError(absl::StrCat("the server does not go by the name \"", name,
                                                                 "\"; oplensd's --http-host adds one")));
    return false;
  }
  const std::optional<string_view> origin = exchange.Header("Origin");
  // Either scheme, since a proxy may have ended TLS.
  if (!origin || *origin == absl::StrCat("http://", host) || *origin == absl::StrCat("https://", host)) return true;
  if (std::ranges::none_of(origins, [&](string_view allowed) { return absl::EqualsIgnoreCase(allowed, *origin); })) {
    SendError(exchange, absl::PermissionDeniedError(absl::StrCat(
                            "pages of ", *origin, " may not call this server; oplensd's --http-origin allows it")));
    return false;
  }
  exchange.AddHeader("Access-Control-Allow-Origin", *origin);
  exchange.AddHeader("Vary", "Origin");
  if (exchange.method() != "OPTIONS") return true;
  exchange.AddHeader("Access-Control-Allow-Methods", "POST");
  exchange.AddHeader(
      "Access-Control-Allow-Headers",
      "Authorization, Content-Type, Connect-Protocol-Version, Connect-Timeout-Ms, Oplens-Model-Key, X-User-Agent");
  exchange.AddHeader("Access-Control-Max-Age", "600");
  exchange.Send(204, "", "");
  return false;
}

void AnswerCall(Exchange& exchange, string_view path, size_t most_message_bytes,
                absl::FunctionRef<absl::Status(Stream&)> serve) {
  const MethodInfo* method = absl::ConsumePrefix(&path, kServicePath) ? MethodInfo::Find(path) : nullptr;
  if (!method) return SendError(exchange, absl::UnimplementedError("this server has no such method"), 404);
  if (method->kind == MethodKind::kBidiStreaming)
    return SendError(exchange, absl::UnimplementedError("this method needs gRPC"));
  if (exchange.method() != "POST") {
    exchange.AddHeader("Allow", "POST");
    return SendError(exchange, absl::UnimplementedError("a method is called with POST"), 405);
  }
  // A form on another site can send none of these types.
  const string_view declared = exchange.Header("Content-Type").value_or("");
  const std::string type = absl::AsciiStrToLower(absl::StripAsciiWhitespace(declared.substr(0, declared.find(';'))));
  const std::string family = method->kind == MethodKind::kUnary ? "application/" : "application/connect+";
  if (type != family + "json" && type != family + "proto") {
    return SendError(
        exchange, absl::InvalidArgumentError(absl::StrCat("send the header \"Content-Type: ", family, "json\"")), 415);
  }
  for (const char* header : {"Content-Encoding", "Connect-Content-Encoding"}) {
    if (exchange.Header(header).value_or("identity") == "identity") continue;
    return SendError(exchange, absl::UnimplementedError("the only encoding that this server takes is identity"));
  }
  int64_t timeout_ms = 0;
  if (const auto timeout = exchange.Header("Connect-Timeout-Ms");
      timeout && (!absl::SimpleAtoi(*timeout, &timeout_ms) || timeout_ms <= 0)) {
    return SendError(exchange, absl::InvalidArgumentError("Connect-Timeout-Ms must be a positive number"));
  }
  ConnectStream stream(exchange, *method, type, timeout_ms, most_message_bytes);
  stream.Finish(CatchStatus([&] { return serve(stream); }));
}

}  // namespace oplens::http
