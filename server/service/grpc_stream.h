#pragma once

#include <absl/functional/function_ref.h>
#include <grpcpp/generic/async_generic_service.h>

#include <atomic>
#include <chrono>
#include <future>
#include <optional>

#include "server/service/stream.h"

namespace oplens {

// To gRPC's generic service every call is a two-way stream.
class GrpcStream final : public Stream {
 public:
  string_view path() const override { return context_.method(); }
  std::optional<string_view> authorization() const override;
  std::optional<std::string> certified_name() const override;
  absl::Status Interruption() const override { return InterruptionOf(context_.deadline(), cancelled_); }

  void ReadOnly(Message& request) override;
  void EndWith(const Message& reply, string_view start) override;
  bool Read(Message& request) override;
  bool Write(const Message& reply) override;
  void LimitStalls(std::chrono::seconds longest) override { patience_ = longest_stall_ = longest; }

 private:
  friend class CallLoop;

  // What the completion queue hands back.
  struct Event {
    enum Kind : uint8_t { kArrived, kFirstRead, kAwaited, kFinished, kClosed };
    GrpcStream& stream;
    Kind kind;
  };

  Event* Next(Event::Kind kind) {
    step_.kind = kind;
    return &step_;
  }
  std::future<bool> Start(absl::FunctionRef<void(Event*)> start);
  bool ReadNext();
  void Parse(Message& request);
  void Finish(const absl::Status& status);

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
