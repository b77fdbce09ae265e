#include "server/service/grpc_service.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/server.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <future>

#include "oplens/errors.h"

namespace oplens {
namespace {

using grpc::ByteBuffer;
using Transport = grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>;

ByteBuffer Serialize(string_view start, const Stream::Message& message) {
  const grpc::Slice slice(start.size() + message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(
      std::copy_n(reinterpret_cast<const uint8_t*>(start.data()), start.size(), const_cast<uint8_t*>(slice.begin())));
  return {&slice, 1};
}

string_view ViewOf(const grpc::string_ref& text) { return {text.data(), text.size()}; }

// Abseil's codes are gRPC's.
grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message()), ErrorDetailsOf(status)};
}

}  // namespace

// A unary call has its `request` from the start, and no `transport`.
class GrpcService::GrpcStream final : public Stream {
 public:
  GrpcStream(string_view path, grpc::ServerContext& context, const ByteBuffer& request, Transport* transport,
             ByteBuffer& last_reply)
      : path_(path), context_(context), request_(request), transport_(transport), last_reply_(last_reply) {}

  string_view path() const override { return path_; }
  absl::Status Interruption() const override { return InterruptionOf(context_.deadline(), context_.IsCancelled()); }

  std::optional<string_view> authorization() const override {
    const auto header = context_.client_metadata().find("authorization");
    return header == context_.client_metadata().end() ? std::nullopt : std::optional(ViewOf(header->second));
  }

  std::optional<std::string> certified_name() const override {
    const auto peer = context_.auth_context();
    if (!peer || peer->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) return std::nullopt;
    const auto names = peer->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
    return names.empty() ? "" : std::string(ViewOf(names.front()));
  }

  void ReadOnly(Message& request) override {
    if (!request_.Valid() && !Receive()) ThrowMalformed("the call holds no request");
    Parse(request);
  }

  bool Read(Message& request) override {
    if (!Receive()) return false;
    Parse(request);
    return true;
  }

  bool Write(const Message& reply) override { return transport_ && transport_->Write(Serialize("", reply)); }
  void EndWith(const Message& reply, string_view start) override { Serialize(start, reply).Swap(&last_reply_); }
  void LimitStalls(std::chrono::seconds longest) override { patience_ = longest_stall_ = longest; }

 private:
  void Parse(Message& request) {
    grpc::ProtoBufferReader reader(&request_);
    if (!request.ParseFromZeroCopyStream(&reader)) ThrowMalformed("the request is not a valid ", request.GetTypeName());
  }

  // Waiting uses up patience and bytes earn it back, so that a trickle cannot hold a place either.
  bool Receive() {
    constexpr double kSlowestBytesPerSecond = 1000;
    if (!transport_) return false;
    request_.Clear();
    const auto read = [&] { return transport_->Read(&request_); };
    if (longest_stall_.count() == 0) return read();
    const auto start = std::chrono::steady_clock::now();
    std::future<bool> reading = std::async(std::launch::async, read);  // gRPC's reads have no timeout.
    if (reading.wait_for(patience_) != std::future_status::ready) {
      context_.TryCancel();
      throw StatusError(
          absl::DeadlineExceededError(absl::StrCat("the upload stalled for ", longest_stall_.count(), " s")));
    }
    if (!reading.get()) return false;
    const std::chrono::duration<double> earned(static_cast<double>(request_.Length()) / kSlowestBytesPerSecond);
    patience_ = std::min<std::chrono::duration<double>>(
        longest_stall_, patience_ - (std::chrono::steady_clock::now() - start) + earned);
    return true;
  }

  const string_view path_;
  grpc::ServerContext& context_;
  ByteBuffer request_;
  Transport* const transport_;
  ByteBuffer& last_reply_;
  std::chrono::seconds longest_stall_{};  // 0 for no limit.
  std::chrono::duration<double> patience_{};
};

// Registers each method as a service that protoc generates does, but with bytes for messages: a list's items are
// serialised as they are made, and a typed reply would have to parse them again.
GrpcService::GrpcService(const Dispatcher& dispatcher, uint32_t most_calls)
    : dispatcher_(dispatcher), calls_(most_calls, "calls") {
  using namespace grpc::internal;
  for (const auto& [path, method] : dispatcher.methods()) {
    const auto unary = [path = path](GrpcService* self, grpc::ServerContext* context, const ByteBuffer* request,
                                     ByteBuffer* reply) {
      GrpcStream stream(path, *context, *request, nullptr, *reply);
      return self->Serve(stream);
    };
    const auto streaming = [path = path](GrpcService* self, grpc::ServerContext* context, Transport* transport) {
      ByteBuffer last_reply;
      GrpcStream stream(path, *context, {}, transport, last_reply);
      grpc::Status status = self->Serve(stream);
      if (status.ok() && last_reply.Valid()) transport->WriteLast(last_reply, {});
      return status;
    };
    if (method.kind == MethodKind::kUnary) {
      AddMethod(new RpcServiceMethod(method.path, RpcMethod::NORMAL_RPC,
                                     new RpcMethodHandler<GrpcService, ByteBuffer, ByteBuffer>(unary, this)));
    } else {
      AddMethod(new RpcServiceMethod(method.path, RpcMethod::BIDI_STREAMING,
                                     new BidiStreamingHandler<GrpcService, ByteBuffer, ByteBuffer>(streaming, this)));
    }
  }
}

std::unique_ptr<grpc::Server> GrpcService::Start(grpc::ServerBuilder& builder) {
  // With gRPC's default of 2, a busy server would start and end a thread for most calls.
  constexpr int kMostIdleThreads = 32;
  return builder.RegisterService(this)
      .SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads)
      .BuildAndStart();
}

grpc::Status GrpcService::Serve(GrpcStream& stream) {
  const absl::StatusOr<Quota::Permit> permit = calls_.Take();
  return ToGrpc(permit.ok() ? dispatcher_.Serve(stream) : permit.status());
}

}  // namespace oplens
