#include "server/service/call_loop.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <thread>

namespace oplens {

CallLoop::CallLoop(grpc::ServerBuilder& builder, uint32_t most_calls, Serve serve)
    : serve_(std::move(serve)),
      most_calls_(most_calls),
      most_polling_(std::clamp(std::thread::hardware_concurrency(), 2U, 16U)),
      queue_(builder.AddCompletionQueue()),
      server_(builder.RegisterAsyncGenericService(&service_).BuildAndStart()) {
  if (server_) ExpectCall();
  const std::lock_guard lock(mutex_);
  AddThread();
}

CallLoop::~CallLoop() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now());
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return streams_ == 0; });
  stopping_ = true;
  wanted_.notify_all();
  queue_->Shutdown();
  ended_.wait(lock, [&] { return threads_ == 0; });
}

void CallLoop::ExpectCall() {
  {
    const std::lock_guard lock(mutex_);
    ++streams_;
  }
  GrpcStream& stream = *new GrpcStream;
  stream.context_.AsyncNotifyWhenDone(&stream.closed_);
  service_.RequestCall(&stream.context_, &stream.transport_, queue_.get(), queue_.get(), &stream.step_);
}

void CallLoop::Release(GrpcStream& stream) {
  if (--stream.endings_to_come_ > 0) return;
  const bool was_admitted = stream.is_admitted_;
  delete &stream;
  const std::lock_guard lock(mutex_);
  calls_ -= was_admitted;
  if (--streams_ == 0) ended_.notify_all();
}

void CallLoop::Settle(const GrpcStream::Event& event, bool ok) {
  GrpcStream& stream = event.stream;
  if (event.kind == GrpcStream::Event::kAwaited) return std::exchange(stream.awaited_, std::nullopt)->set_value(ok);
  if (event.kind == GrpcStream::Event::kClosed) stream.cancelled_ = stream.context_.IsCancelled();
  // The server is stopping, and a call that never began does not close.
  if (event.kind == GrpcStream::Event::kArrived) --stream.endings_to_come_;
  Release(stream);
}

void CallLoop::Poll() {
  void* tag = nullptr;
  bool ok = false;
  // If what is started ends at once, it comes straight back to this thread, where the queue would wake another.
  const auto next_after = [&](auto start) {
    return queue_->DoThenAsyncNext(start, &tag, &ok, gpr_inf_future(GPR_CLOCK_REALTIME)) == queue_->GOT_EVENT;
  };
  for (bool has_event = queue_->Next(&tag, &ok); has_event;) {
    const auto& event = *static_cast<GrpcStream::Event*>(tag);
    GrpcStream& stream = event.stream;
    if (event.kind == GrpcStream::Event::kArrived && ok) {
      ExpectCall();
      has_event =
          next_after([&] { stream.transport_.Read(&stream.request_, stream.Next(GrpcStream::Event::kFirstRead)); });
    } else if (event.kind != GrpcStream::Event::kFirstRead) {
      Settle(event, ok);
      has_event = queue_->Next(&tag, &ok);
    } else if (!LeavePolling(stream)) {
      const std::string refusal = absl::StrCat("the server is at its limit of ", most_calls_, " calls");
      has_event = next_after([&] { stream.Finish(absl::ResourceExhaustedError(refusal)); });
    } else if (const absl::Status status = serve_(stream); ResumePolling()) {
      has_event = next_after([&] { stream.Finish(status); });
    } else {
      stream.Finish(status);
      has_event = Rest() && queue_->Next(&tag, &ok);
    }
  }
  const std::lock_guard lock(mutex_);
  if (--threads_ == 0) ended_.notify_all();
}

void CallLoop::AddThread() {
  std::thread(&CallLoop::Poll, this).detach();
  ++threads_;
  ++polling_;
}

bool CallLoop::LeavePolling(GrpcStream& stream) {
  const std::lock_guard lock(mutex_);
  if (calls_ == most_calls_) return false;
  if (polling_ == 1 && resting_ > 0) {
    --resting_;
    ++summoned_;
    ++polling_;
    wanted_.notify_one();
  } else if (polling_ == 1) {
    try {
      AddThread();
    } catch (const std::system_error&) {
      return false;
    }
  }
  --polling_;
  ++calls_;
  return stream.is_admitted_ = true;
}

bool CallLoop::ResumePolling() {
  const std::lock_guard lock(mutex_);
  if (polling_ >= most_polling_) return false;
  ++polling_;
  return true;
}

bool CallLoop::Rest() {
  constexpr uint32_t kMostResting = 16;
  std::unique_lock lock(mutex_);
  if (resting_ == kMostResting) return false;
  ++resting_;
  wanted_.wait(lock, [&] { return summoned_ > 0 || stopping_; });
  if (stopping_) return false;
  --summoned_;
  return true;
}

}  // namespace oplens
