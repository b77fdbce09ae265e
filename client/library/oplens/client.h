#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <type_traits>

#include "oplens/v1/inspector.grpc.pb.h"

namespace oplens {

// Names a method: `&Rpc::GetNode`.
using Rpc = v1::InspectorService::Stub;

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

// Adds credentials, deadlines, retries, paging and errors as values to the generated stub. Thread-safe.
//
//   oplens::Client client = oplens::Client::Connect("127.0.0.1:50051");
//   oplens::v1::GetNodeRequest request;
//   request.set_model("net.tflite");
//   request.set_node("0:3");
//   absl::StatusOr<oplens::v1::Node> node = client.Call(&oplens::Rpc::GetNode, request);
class Client {
 public:
  template <typename Request, typename Reply>
  using Method = grpc::Status (Rpc::*)(grpc::ClientContext*, const Request&, Reply*);

  // Returns whether to go on watching.
  using Watcher = absl::FunctionRef<bool(const v1::WatchModelResponse&)>;
  using Progress = absl::FunctionRef<void(uint64_t bytes_sent)>;

  // Takes HOST:PORT, or https://HOST:PORT for TLS. Connects when first used, so calls report what is wrong.
  static Client Connect(const std::string& address, ClientOptions options = {});
  // The channel's maker answers for its being fit to carry a token.
  explicit Client(const std::shared_ptr<grpc::Channel>& channel, ClientOptions options = {});

  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(Method<Request, Reply> method, const Request& request) const {
    Reply reply;
    if (absl::Status status = Invoke(method, request, reply); !status.ok()) return status;
    return reply;
  }

  // Shows each page of a list to `visit`, in order, holding one at a time.
  template <typename Request, typename Reply>
  absl::Status ForEachPage(Method<Request, Reply> method, Request request,
                           std::type_identity_t<absl::FunctionRef<void(Reply&)>> visit) const {
    Reply page;
    do {
      if (absl::Status status = Invoke(method, request, page); !status.ok()) return status;
      request.set_page_token(page.next_page_token());
      visit(page);
    } while (!request.page_token().empty());
    return absl::OkStatus();
  }

  // All pages of a list, joined into one reply.
  template <typename Request, typename Reply>
  absl::StatusOr<Reply> CallAll(Method<Request, Reply> method, const Request& request) const {
    Reply all;
    if (absl::Status status = ForEachPage(method, request, [&](Reply& page) { all.MergeFrom(page); }); !status.ok()) {
      return status;
    }
    all.clear_next_page_token();
    return all;
  }

  // Shows `changed` the model's state at once and after each change, until it returns false or `stop` is requested.
  // Carries on over a lost connection, as far as the retries go.
  absl::Status Watch(const std::string& model, Watcher changed, const std::stop_token& stop = {}) const;

  // Sends the model unless the server has it, and points `name` at it unless that is empty.
  absl::StatusOr<v1::UploadModelResponse> Upload(
      const LocalModel& model, const std::string& name = "", Progress progress = [](uint64_t) {}) const;

 private:
  // One try of a call. It clears `repeatable` once the server may have acted on a write.
  using Attempt = absl::FunctionRef<grpc::Status(grpc::ClientContext&, bool& repeatable)>;

  template <typename Request, typename Reply>
  absl::Status Invoke(Method<Request, Reply> method, const Request& request, Reply& reply) const {
    absl::string_view model;
    if constexpr (requires { absl::string_view(request.model()); }) model = request.model();
    return Retry(model, options_.timeout, [&](grpc::ClientContext& context, bool& repeatable) {
      repeatable = !std::is_same_v<Request, v1::NameModelRequest> && !std::is_same_v<Request, v1::DeleteModelRequest>;
      return (*stub_.*method)(&context, request, &reply);
    });
  }
  absl::Status Retry(absl::string_view model, std::optional<std::chrono::milliseconds> timeout, Attempt attempt) const;

  std::shared_ptr<Rpc> stub_;
  ClientOptions options_;
  absl::Status refusal_;  // Why no call may be made, if none may.
};

}  // namespace oplens
