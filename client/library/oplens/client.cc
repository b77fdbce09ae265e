#include "oplens/client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <future>
#include <thread>

#include "oplens/address.h"
#include "oplens/digest.h"
#include "oplens/v1/inspector.grpc.pb.h"

namespace oplens {
namespace {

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

// When a replica dies in mid-reply, its proxy resets the stream or ends it without a status, which gRPC reports under
// any of the last three codes.
bool IsLostServer(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::INTERNAL || code == grpc::UNKNOWN;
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
    if (!model.empty()) context.AddMetadata("oplens-model-key", ModelKey(model));
    if (!options_.token.empty()) context.AddMetadata("authorization", "Bearer " + options_.token);
    bool repeatable = true;
    const grpc::Status status = attempt(context, repeatable);
    if (!IsLostServer(status) || !repeatable || retries <= 0 || Clock::now() + pause > deadline) {
      return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, kLongestPause);
  }
}

template <typename Reply>
absl::Status Client::Send(const Question& question, Reply& reply) const {
  // What a generated stub does, but for any method, and with the choice of not parsing the reply.
  const grpc::internal::RpcMethod method(question.path, grpc::internal::RpcMethod::NORMAL_RPC);
  return Retry(question.model, options_.timeout, [&](grpc::ClientContext& context, bool& repeatable) {
    repeatable = question.access == Access::kRead;
    return grpc::internal::BlockingUnaryCall(channel_.get(), method, &context, question.request, &reply);
  });
}

absl::Status Client::Invoke(const Question& question, google::protobuf::MessageLite& reply) const {
  return Send(question, reply);
}

absl::Status Client::FetchPages(const Question& question, std::string& page_token, int next_token_field,
                                PageReader visit) const {
  const auto fetch = [&](std::string& page) {
    grpc::ByteBuffer reply;
    std::vector<grpc::Slice> slices;
    absl::Status status = Send(question, reply);
    page.clear();
    if (!status.ok() || !reply.Dump(&slices).ok()) return status;
    for (const grpc::Slice& slice : slices) page.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    return status;
  };
  std::string page;
  std::string next_page;
  for (absl::Status status = fetch(page);; page.swap(next_page)) {
    if (!status.ok()) return status;
    page_token = FieldOf(page, next_token_field);
    if (page_token.empty()) return visit(page);
    std::future<absl::Status> fetching = std::async(std::launch::async, fetch, std::ref(next_page));
    status = visit(page);
    status.Update(fetching.get());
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

}  // namespace oplens
