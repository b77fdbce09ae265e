#include "server/service/grpc_stream.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "oplens/errors.h"

namespace oplens {
namespace {

void Serialize(string_view start, const GrpcStream::Message& message, grpc::ByteBuffer& bytes) {
  grpc::Slice slice(start.size() + message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(
      std::copy_n(reinterpret_cast<const uint8_t*>(start.data()), start.size(), const_cast<uint8_t*>(slice.begin())));
  grpc::ByteBuffer(&slice, 1).Swap(&bytes);
}

string_view ViewOf(const grpc::string_ref& text) { return {text.data(), text.size()}; }

// Abseil's codes are gRPC's.
grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message()), ErrorDetailsOf(status)};
}

}  // namespace

std::optional<string_view> GrpcStream::authorization() const {
  const auto header = context_.client_metadata().find("authorization");
  return header == context_.client_metadata().end() ? std::nullopt : std::optional(ViewOf(header->second));
}

std::optional<std::string> GrpcStream::certified_name() const {
  const auto peer = context_.auth_context();
  if (!peer || peer->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) return std::nullopt;
  const auto names = peer->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  return names.empty() ? "" : std::string(ViewOf(names.front()));
}

void GrpcStream::Parse(Message& request) {
  grpc::ProtoBufferReader reader(&request_);
  if (!request.ParseFromZeroCopyStream(&reader)) ThrowMalformed("the request is not a valid ", request.GetTypeName());
}

void GrpcStream::ReadOnly(Message& request) {
  if (!request_.Valid()) ThrowMalformed("the call holds no request");
  Parse(request);
}

// Waiting uses up patience and bytes earn it back, so that a trickle cannot hold a place either.
bool GrpcStream::ReadNext() {
  constexpr double kSlowestBytesPerSecond = 1000;
  request_.Clear();
  const auto start = std::chrono::steady_clock::now();
  std::future<bool> read = Start([&](Event* done) { transport_.Read(&request_, done); });
  if (longest_stall_.count() > 0 && read.wait_for(patience_) != std::future_status::ready) {
    context_.TryCancel();
    read.wait();
    throw StatusError(
        absl::DeadlineExceededError(absl::StrCat("the upload stalled for ", longest_stall_.count(), " s")));
  }
  if (!read.get()) return false;
  const std::chrono::duration<double> earned(static_cast<double>(request_.Length()) / kSlowestBytesPerSecond);
  patience_ = std::min<std::chrono::duration<double>>(longest_stall_,
                                                      patience_ - (std::chrono::steady_clock::now() - start) + earned);
  return true;
}

bool GrpcStream::Read(Message& request) {
  if (std::exchange(has_read_first_, true) && !ReadNext()) return false;
  if (!request_.Valid()) return false;
  Parse(request);
  return true;
}

bool GrpcStream::Write(const Message& reply) {
  grpc::ByteBuffer bytes;
  Serialize("", reply, bytes);
  return Start([&](Event* done) { transport_.Write(bytes, done); }).get();
}

std::future<bool> GrpcStream::Start(absl::FunctionRef<void(Event*)> start) {
  std::future<bool> succeeded = awaited_.emplace().get_future();
  start(Next(Event::kAwaited));
  return succeeded;
}

void GrpcStream::EndWith(const Message& reply, string_view start) { Serialize(start, reply, last_reply_); }

void GrpcStream::Finish(const absl::Status& status) {
  if (status.ok() && last_reply_.Valid()) {
    transport_.WriteAndFinish(last_reply_, {}, grpc::Status::OK, Next(Event::kFinished));
  } else {
    transport_.Finish(ToGrpc(status), Next(Event::kFinished));
  }
}

}  // namespace oplens
