#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "oplens/errors.h"
#include "oplens/methods.h"
#include "oplens/v1/inspector.pb.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace oplens {

class LocalModel;

// The contents of PEM files.
struct TlsOptions {
  std::string authorities;  // Empty to trust those that the system does.
  std::string certificate;  // With `key`, for a server that asks for one.
  std::string key;
};

struct ClientOptions {
  // For each call and each page. It includes loading the model, if the server has not yet.
  std::chrono::milliseconds timeout = std::chrono::minutes(2);
  // For a call that is safe to repeat, when the server cannot be reached or goes away. Pauses double from 50 ms.
  int retries = 5;
  // A bearer token. Without TLS it goes only to a loopback address.
  std::string token;
  std::optional<TlsOptions> tls;
};

// Adds credentials, deadlines, retries, paging and errors as values to gRPC. A request's type selects the method.
// Thread-safe.
//
//   oplens::Client client = oplens::Client::Connect("127.0.0.1:50051");
//   oplens::v1::GetNodeRequest request;
//   request.set_model("net.tflite");
//   request.set_node("0:3");
//   absl::StatusOr<oplens::v1::Node> node = client.Call(request);
class Client {
 public:
  // Returns whether to go on watching.
  using Watcher = absl::FunctionRef<bool(const v1::WatchModelResponse&)>;
  using PageReader = absl::FunctionRef<absl::Status(const std::string& bytes)>;
  using Progress = absl::FunctionRef<void(uint64_t bytes_sent)>;

  // May take a call over, and returns its serialised reply if it does.
  using Interceptor = std::function<std::optional<absl::StatusOr<std::string>>(
      const MethodInfo&, const google::protobuf::Message& request)>;

  // Takes HOST:PORT, or https://HOST:PORT for TLS. Connects when first used, so calls report what is wrong.
  static Client Connect(const std::string& address, ClientOptions options = {});
  // The channel's maker answers for its being fit to carry a token.
  explicit Client(std::shared_ptr<grpc::Channel> channel, ClientOptions options = {});

  // A copy that first offers each call with one request and one reply to `interceptor`.
  Client With(Interceptor interceptor) const;
  const ClientOptions& options() const { return options_; }

  // `ReasonOf` tells an error's cause.
  template <typename Request>
  absl::StatusOr<ReplyTo<Request>> Call(const Request& request) const {
    ReplyTo<Request> reply;
    if (absl::Status status = Invoke(Describe(request), reply); !status.ok()) return status;
    return reply;
  }

  // The same for a method that is chosen at run time. The reply is in protobuf's wire format.
  absl::StatusOr<std::string> CallSerialized(const MethodInfo& method, const google::protobuf::Message& request) const;

  // Shows each page of a list to `visit`, in order. The next page is fetched meanwhile, and no more are held.
  template <typename Request>
  absl::Status ForEachPage(Request request, absl::FunctionRef<void(ReplyTo<Request>&)> visit) const {
    ReplyTo<Request> page;
    return ForEachSerializedPage(std::move(request), [&](const std::string& bytes) {
      if (!page.ParseFromString(bytes)) return absl::InternalError("the server's reply is not valid");
      visit(page);
      return absl::OkStatus();
    });
  }

  // The same in protobuf's wire format, for a caller that only passes pages on. An error from `visit` ends the list.
  template <typename Request>
  absl::Status ForEachSerializedPage(Request request, PageReader visit) const {
    return FetchPages(Describe(request), *request.mutable_page_token(), ReplyTo<Request>::kNextPageTokenFieldNumber,
                      visit);
  }

  // All pages of a list, joined into one reply.
  template <typename Request>
  absl::StatusOr<ReplyTo<Request>> CallAll(const Request& request) const {
    ReplyTo<Request> all;
    if (absl::Status status = ForEachPage(request, [&](auto& page) { all.MergeFrom(page); }); !status.ok()) {
      return status;
    }
    all.clear_next_page_token();
    return all;
  }

  // Shows `changed` the model's state at once and after each change, until it returns false or `stop` is requested.
  // Carries on over a lost connection, as far as the retries go.
  absl::Status Watch(const std::string& model, Watcher changed, const std::stop_token& stop = {}) const;

  // NOT_FOUND if the server lacks the model, and DATA_LOSS if its copy is damaged. This is no write.
  absl::StatusOr<v1::StoredModel> FindUpload(const LocalModel& model) const;
  // Sends the model unless the server has it intact, and points `name` at it unless that is empty. `progress` is first
  // called just before anything is sent.
  absl::StatusOr<v1::UploadModelResponse> Upload(
      const LocalModel& model, const std::string& name = "", Progress progress = [](uint64_t) {}) const;

 private:
  friend class LendingStream;

  // One try of a call. It clears `repeatable` once the server may have acted on a write.
  using Attempt = absl::FunctionRef<grpc::Status(grpc::ClientContext&, bool& repeatable)>;

  struct UnaryCall {
    const char* path;
    Access access;
    const google::protobuf::Message& request;
    absl::string_view model;
  };

  template <typename Request>
  static UnaryCall Describe(const Request& request) {
    UnaryCall call{MethodOf<Request>::kPath, MethodOf<Request>::kAccess, request, {}};
    if constexpr (requires { absl::string_view(request.model()); }) call.model = request.model();
    return call;
  }

  std::optional<absl::StatusOr<std::string>> Intercept(const UnaryCall& call) const;
  template <typename Reply>
  absl::Status Send(const UnaryCall& call, Reply& reply) const;
  absl::Status Invoke(const UnaryCall& call, google::protobuf::MessageLite& reply) const;
  // `page_token` is the request's own field.
  absl::Status FetchPages(const UnaryCall& call, std::string& page_token, int next_token_field, PageReader visit) const;
  absl::Status Retry(absl::string_view model, std::optional<std::chrono::milliseconds> timeout, Attempt attempt) const;

  std::shared_ptr<grpc::Channel> channel_;
  ClientOptions options_;
  Interceptor interceptor_;
  absl::Status refusal_;  // Why no call may be made, if none may.
};

}  // namespace oplens
