#pragma once

#include <absl/functional/function_ref.h>
#include <google/protobuf/message_lite.h>
#include <grpcpp/generic/async_generic_service.h>

#include <atomic>
#include <chrono>
#include <future>
#include <optional>

#include "core/base/text.h"

namespace oplens {

// One call's messages, for the thread that answers it. To gRPC's generic service every call is a two-way stream.
// Reading a message that is not of the expected type throws a StatusError.
class Stream {
 public:
  using Message = google::protobuf::MessageLite;

  const grpc::GenericServerContext& context() const { return context_; }
  bool cancelled() const { return cancelled_; }

  // The request of a method that takes just one. It can be read again.
  void ReadOnly(Message& request);
  // These two wait for the client. They return false once it has gone, or has no more to say.
  bool Read(Message& request);
  bool Write(const Message& reply);
  // From now on, `Read` ends the call and throws a StatusError once the client has sent nothing, or next to nothing,
  // for this long.
  void LimitStalls(std::chrono::seconds longest) { patience_ = longest_stall_ = longest; }
  // Keeps a last reply, which leaves together with the status if that is OK. `start` holds more of its fields,
  // already serialised.
  void EndWith(const Message& reply, string_view start = {});

 private:
  friend class CallLoop;

  // What the completion queue hands back.
  struct Event {
    enum Kind : uint8_t { kArrived, kFirstRead, kAwaited, kFinished, kClosed };
    Stream& stream;
    Kind kind;
  };

  Event* Next(Event::Kind kind) {
    step_.kind = kind;
    return &step_;
  }
  std::future<bool> Start(absl::FunctionRef<void(Event*)> start);
  bool ReadNext();
  void Parse(Message& request);
  void Finish(const grpc::Status& status);

  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter transport_{&context_};
  grpc::ByteBuffer request_;
  grpc::ByteBuffer last_reply_;
  bool is_admitted_ = false;
  bool has_read_first_ = false;
  std::chrono::seconds longest_stall_{};  // 0 for no limit.
  std::chrono::duration<double> patience_{};
  std::optional<std::promise<bool>> awaited_;
  std::atomic<bool> cancelled_ = false;

  // One operation follows another, but the call may close at any time. The stream lives until both have ended.
  Event step_{*this, Event::kArrived};
  Event closed_{*this, Event::kClosed};
  std::atomic<int> endings_to_come_ = 2;
};

}  // namespace oplens
