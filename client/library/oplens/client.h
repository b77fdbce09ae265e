#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <memory>
#include <string>
#include <type_traits>

#include "oplens/v1/inspector.grpc.pb.h"

namespace oplens {

// Names a method: `&Rpc::GetNode`.
using Rpc = v1::InspectorService::Stub;

struct ClientOptions {
  // For each call and each page. It includes loading the model, if the server has not yet.
  std::chrono::milliseconds timeout = std::chrono::minutes(2);
};

// Adds deadlines, paging and errors as values to the generated stub. Thread-safe.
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

  // Connects when first used.
  static Client Connect(const std::string& address, ClientOptions options = {});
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

 private:
  template <typename Request, typename Reply>
  absl::Status Invoke(Method<Request, Reply> method, const Request& request, Reply& reply) const {
    return Invoke([&](grpc::ClientContext& context) { return (*stub_.*method)(&context, request, &reply); });
  }
  absl::Status Invoke(absl::FunctionRef<grpc::Status(grpc::ClientContext&)> call) const;

  std::shared_ptr<Rpc> stub_;
  ClientOptions options_;
};

}  // namespace oplens
