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

bool Stream::Read(Message& request) {
  if (std::exchange(has_read_first_, true)) {
    request_.Clear();
    if (!Await([&](Event* done) { transport_.Read(&request_, done); })) return false;
  }
  if (!request_.Valid()) return false;
  Parse(request);
  return true;
}

bool Stream::Write(const Message& reply) {
  grpc::ByteBuffer bytes;
  Serialize("", reply, bytes);
  return Await([&](Event* done) { transport_.Write(bytes, done); });
}

bool Stream::Await(absl::FunctionRef<void(Event*)> start) {
  std::future<bool> succeeded = awaited_.emplace().get_future();
  start(Next(Event::kAwaited));
  return succeeded.get();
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
