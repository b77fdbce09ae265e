#include "oplens/client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <thread>

#include "oplens/address.h"
#include "oplens/digest.h"
#include "oplens/lending.h"
#include "oplens/v1/inspector.grpc.pb.h"

namespace oplens {
namespace {

using Message = google::protobuf::MessageLite;

constexpr std::chrono::milliseconds kFirstPause(50);
constexpr std::chrono::milliseconds kLongestPause(2000);

// For a proxy to hash on, so that one replica caches the model. A header must be short and printable.
std::string ModelKey(absl::string_view model) {
  constexpr size_t kLongest = 256;
  if (const absl::string_view digest = DigestIn(model); !digest.empty()) return std::string(digest);
  std::string key(model.substr(model.size() - std::min(model.size(), kLongest)));
  std::ranges::replace_if(key, [](char c) { return !absl::ascii_isgraph(c); }, '?');
  return key;
}

void AddHeaders(grpc::ClientContext& context, absl::string_view model, const ClientOptions& options) {
  if (!model.empty()) context.AddMetadata("oplens-model-key", ModelKey(model));
  if (!options.token.empty()) context.AddMetadata("authorization", "Bearer " + options.token);
}

// When a replica dies in mid-reply, its proxy resets the stream or ends it without a status, which gRPC reports under
// any of the last three codes.
bool IsLostServer(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::INTERNAL || code == grpc::UNKNOWN;
}

absl::Status FromGrpc(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return WithReason({static_cast<absl::StatusCode>(status.error_code()), status.error_message()},
                    ReasonInDetails(status.error_details()));
}

// A call that runs while its caller does something else.
class PrefetchedCall {
 public:
  PrefetchedCall() = default;
  ~PrefetchedCall() {
    if (!is_running_) return;
    context_.TryCancel();
    Await();
  }

  grpc::ClientContext& context() { return context_; }
  void Start(const std::shared_ptr<grpc::Channel>& channel, const char* path, const Message& request,
             grpc::ByteBuffer& reply) {
    call_ = grpc::TemplatedGenericStub<Message, grpc::ByteBuffer>(channel).PrepareUnaryCall(&context_, path, request,
                                                                                            &queue_);
    call_->StartCall();
    call_->Finish(&reply, &status_, this);
    is_running_ = true;
  }
  // Whether it succeeded.
  bool Await() {
    void* tag = nullptr;
    queue_.Next(&tag, &is_running_);
    return std::exchange(is_running_, false) && status_.ok();
  }

 private:
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncResponseReader<grpc::ByteBuffer>> call_;
  grpc::Status status_;
  bool is_running_ = false;
};

void CopyOut(const grpc::ByteBuffer& buffer, std::string& bytes) {
  bytes.clear();
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) return;
  for (const grpc::Slice& slice : slices) bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
}

// One string field of a serialised message, found without parsing the others.
std::string FieldOf(const std::string& message, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  const uint32_t wanted = Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED);
  std::string text;
  while (const uint32_t tag = input.ReadTag()) {
    if (!(tag == wanted ? Wire::ReadString(&input, &text) : Wire::SkipField(&input, tag))) break;
  }
  return text;
}

}  // namespace

Client Client::Connect(const std::string& address, ClientOptions options) {
  std::string target(absl::StripPrefix(address, "https://"));
  if (target != address && !options.tls) options.tls.emplace();
  target = std::string(absl::StripSuffix(absl::StripPrefix(target, "http://"), "/"));
  const absl::StatusOr<HostPort> parsed = HostPort::Parse(target);
  const bool is_loopback = parsed.ok() && parsed->IsLoopback();

  grpc::ChannelArguments arguments;
  if (is_loopback) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A proxy may be another machine.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestPause.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);  // Ends a watch or upload whose server has vanished.
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // gRPC's own would copy every request.
  const auto credentials =
      options.tls ? grpc::SslCredentials({options.tls->authorities, options.tls->key, options.tls->certificate})
                  : grpc::InsecureChannelCredentials();
  Client client(grpc::CreateCustomChannel(target, credentials, arguments), options);
  if (!options.token.empty() && !options.tls && !is_loopback) {
    client.refusal_ =
        absl::FailedPreconditionError("a token would go in clear to another machine; use https://" + target);
  }
  return client;
}

Client::Client(std::shared_ptr<grpc::Channel> channel, ClientOptions options)
    : channel_(std::move(channel)), options_(std::move(options)) {
  if (!std::ranges::all_of(options_.token, absl::ascii_isgraph)) {
    refusal_ = absl::InvalidArgumentError("the token must be one word of printable ASCII");
  }
}

absl::Status Client::Retry(absl::string_view model, std::optional<std::chrono::milliseconds> timeout,
                           Attempt attempt) const {
  if (!refusal_.ok()) return refusal_;
  using Clock = std::chrono::system_clock;
  const Clock::time_point deadline = timeout ? Clock::now() + *timeout : Clock::time_point::max();
  std::chrono::milliseconds pause = kFirstPause;
  for (int retries = options_.retries;; --retries) {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    AddHeaders(context, model, options_);
    bool repeatable = true;
    const grpc::Status status = attempt(context, repeatable);
    if (!IsLostServer(status) || !repeatable || retries <= 0 || Clock::now() + pause > deadline) {
      return FromGrpc(status);
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, kLongestPause);
  }
}

template <typename Reply>
absl::Status Client::Send(const UnaryCall& call, Reply& reply) const {
  // What a generated stub does, but for any method, and with the choice of not parsing the reply.
  const grpc::internal::RpcMethod method(call.path, grpc::internal::RpcMethod::NORMAL_RPC);
  return Retry(call.model, options_.timeout, [&](grpc::ClientContext& context, bool& repeatable) {
    repeatable = call.access == Access::kRead;
    return grpc::internal::BlockingUnaryCall(channel_.get(), method, &context, call.request, &reply);
  });
}

Client Client::With(Interceptor interceptor) const {
  Client client = *this;
  client.interceptor_ = std::move(interceptor);
  return client;
}

std::optional<absl::StatusOr<std::string>> Client::Intercept(const UnaryCall& call) const {
  if (!interceptor_) return std::nullopt;
  return interceptor_(*MethodInfo::Find(call.path + kServicePath.size()), call.request);
}

absl::Status Client::Invoke(const UnaryCall& call, Message& reply) const {
  const std::optional<absl::StatusOr<std::string>> bytes = Intercept(call);
  if (!bytes) return Send(call, reply);
  if (!bytes->ok()) return bytes->status();
  return reply.ParseFromString(**bytes) ? absl::OkStatus() : absl::InternalError("the server's reply is not valid");
}

absl::StatusOr<std::string> Client::CallSerialized(const MethodInfo& method,
                                                   const google::protobuf::Message& request) const {
  if (method.kind != MethodKind::kUnary) return absl::InvalidArgumentError("the method has a stream");
  const auto* field = request.GetDescriptor()->FindFieldByName("model");
  const std::string model = field ? request.GetReflection()->GetString(request, field) : "";
  const UnaryCall call{method.path, method.access, request, model};
  if (std::optional<absl::StatusOr<std::string>> intercepted = Intercept(call)) return *std::move(intercepted);
  grpc::ByteBuffer reply;
  if (absl::Status status = Send(call, reply); !status.ok()) return status;
  std::string bytes;
  CopyOut(reply, bytes);
  return bytes;
}

absl::Status Client::FetchPages(const UnaryCall& call, std::string& page_token, int next_token_field,
                                PageReader visit) const {
  while (const std::optional<absl::StatusOr<std::string>> page = Intercept(call)) {
    if (!page->ok()) return page->status();
    page_token = FieldOf(**page, next_token_field);
    if (absl::Status status = visit(**page); !status.ok() || page_token.empty()) return status;
  }
  grpc::ByteBuffer reply;
  std::string page;
  for (bool has_page = false;;) {
    if (absl::Status status = has_page ? absl::OkStatus() : Send(call, reply); !status.ok()) return status;
    CopyOut(reply, page);
    reply.Clear();
    page_token = FieldOf(page, next_token_field);
    if (page_token.empty()) return visit(page);

    PrefetchedCall next;
    next.context().set_deadline(std::chrono::system_clock::now() + options_.timeout);
    AddHeaders(next.context(), call.model, options_);
    next.Start(channel_, call.path, call.request, reply);
    if (absl::Status status = visit(page); !status.ok()) return status;
    has_page = next.Await();  // If not, it is asked for again in the usual way, with retries.
  }
}

absl::Status Client::Watch(const std::string& model, Watcher changed, const std::stop_token& stop) const {
  v1::WatchModelRequest request;
  request.set_model(model);
  const auto stub = v1::InspectorService::NewStub(channel_);
  std::string version;
  while (true) {
    bool lost_midway = false;  // Each connection that worked earns a new round of retries.
    absl::Status status = Retry(model, std::nullopt, [&](grpc::ClientContext& context, bool& repeatable) {
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      const auto stream = stub->WatchModel(&context, request);
      bool wanted = true;
      for (v1::WatchModelResponse state; wanted && stream->Read(&state); repeatable = false) {
        if (std::exchange(version, state.version()) != state.version()) wanted = changed(state);
      }
      if (!wanted) context.TryCancel();
      grpc::Status ending = stream->Finish();
      if (!wanted || stop.stop_requested()) return grpc::Status();
      lost_midway = !repeatable && IsLostServer(ending);
      return ending;
    });
    if (!lost_midway) return status;
    std::this_thread::sleep_for(kFirstPause);
  }
}

struct LendingStream::Rpc {
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::LendModelsRequest, v1::LendModelsResponse>> stream;
};

LendingStream::LendingStream(const Client& client, const std::string& key) : client_(client) {
  if (!client.refusal_.ok()) return;
  call_ = std::make_unique<Rpc>();
  AddHeaders(call_->context, key, client.options_);
  call_->stream = v1::InspectorService::NewStub(client.channel_)->LendModels(&call_->context);
}

LendingStream::~LendingStream() {
  if (!call_) return;
  call_->context.TryCancel();
  Ending().IgnoreError();
}

absl::Status LendingStream::Ending() {
  if (!call_) return client_.refusal_.ok() ? absl::UnavailableError("the stream has ended") : client_.refusal_;
  const grpc::Status status = std::exchange(call_, nullptr)->stream->Finish();
  if (status.ok()) return absl::UnavailableError("the server ended the stream");
  return IsLostServer(status) ? absl::UnavailableError(status.error_message()) : FromGrpc(status);
}

absl::Status LendingStream::Send(const v1::LendModelsRequest& step) {
  return call_ && call_->stream->Write(step) ? absl::OkStatus() : Ending();
}

absl::StatusOr<v1::LendModelsResponse> LendingStream::Ask(v1::Question question) {
  v1::LendModelsRequest step;
  *step.mutable_question() = std::move(question);
  step.mutable_question()->set_timeout_ms(client_.options_.timeout.count());
  if (absl::Status status = Send(step); !status.ok()) return status;
  v1::LendModelsResponse response;
  if (call_->stream->Read(&response)) return response;
  return Ending();
}

}  // namespace oplens
