#include "server/service/stream.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "core/base/status.h"

namespace oplens {
namespace {

void Serialize(string_view start, const Stream::Message& message, grpc::ByteBuffer& bytes) {
  grpc::Slice slice(start.size() + message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(
      std::copy_n(reinterpret_cast<const uint8_t*>(start.data()), start.size(), const_cast<uint8_t*>(slice.begin())));
  grpc::ByteBuffer(&slice, 1).Swap(&bytes);
}

}  // namespace

void Stream::Parse(Message& request) {
  grpc::ProtoBufferReader reader(&request_);
  if (!request.ParseFromZeroCopyStream(&reader)) ThrowMalformed("the request is not a valid ", request.GetTypeName());
}

void Stream::ReadOnly(Message& request) {
  if (!request_.Valid()) ThrowMalformed("the call holds no request");
  Parse(request);
}

// Waiting uses up patience and bytes earn it back, so that a trickle cannot hold a place either.
bool Stream::ReadNext() {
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

bool Stream::Read(Message& request) {
  if (std::exchange(has_read_first_, true) && !ReadNext()) return false;
  if (!request_.Valid()) return false;
  Parse(request);
  return true;
}

bool Stream::Write(const Message& reply) {
  grpc::ByteBuffer bytes;
  Serialize("", reply, bytes);
  return Start([&](Event* done) { transport_.Write(bytes, done); }).get();
}

std::future<bool> Stream::Start(absl::FunctionRef<void(Event*)> start) {
  std::future<bool> succeeded = awaited_.emplace().get_future();
  start(Next(Event::kAwaited));
  return succeeded;
}

void Stream::EndWith(const Message& reply, string_view start) { Serialize(start, reply, last_reply_); }

void Stream::Finish(const grpc::Status& status) {
  if (status.ok() && last_reply_.Valid()) {
    transport_.WriteAndFinish(last_reply_, {}, status, Next(Event::kFinished));
  } else {
    transport_.Finish(status, Next(Event::kFinished));
  }
}

}  // namespace oplens
