#pragma once

#include <google/protobuf/message.h>

#include <chrono>
#include <optional>

#include "core/base/status.h"
#include "core/base/text.h"

namespace oplens {

class Loan;

// One call's messages, for the thread that answers it, whether it came by gRPC, by HTTP, or inside another call.
// Reading a message that is not of the expected type throws a StatusError.
class Stream {
 public:
  using Message = google::protobuf::Message;

  virtual ~Stream() = default;

  // "/package.Service/Name".
  virtual string_view path() const = 0;
  virtual std::optional<string_view> authorization() const = 0;
  // The common name of a client certificate that the handshake has verified, if there is one.
  virtual std::optional<std::string> certified_name() const = 0;
  // An error once the deadline has passed or the client has gone.
  virtual absl::Status Interruption() const = 0;
  // The models that the client has lent; null if none.
  virtual Loan* loan() const { return nullptr; }

  // The request of a method that takes just one. It can be read again.
  virtual void ReadOnly(Message& request) = 0;
  // Keeps a last reply, which leaves together with the status if that is OK. `start` holds more of its fields,
  // already serialised.
  virtual void EndWith(const Message& reply, string_view start = {}) = 0;

  // These two wait for the client. They return false once it has gone, or has no more to say.
  virtual bool Read(Message& /*request*/) { return false; }
  virtual bool Write(const Message& /*reply*/) { return false; }
  // From now on, `Read` ends the call and throws a StatusError once the client has sent nothing, or next to nothing,
  // for this long.
  virtual void LimitStalls(std::chrono::seconds /*longest*/) {}
};

// For an implementation of Stream::Interruption.
inline absl::Status InterruptionOf(std::chrono::system_clock::time_point deadline, bool is_cancelled) {
  if (std::chrono::system_clock::now() > deadline) return absl::DeadlineExceededError("the deadline passed");
  return is_cancelled ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

// The deadline of a call that starts now; none for 0.
inline std::chrono::system_clock::time_point DeadlineIn(int64_t milliseconds) {
  constexpr int64_t kLongest = 10'000'000'000;  // Far from overflowing the clock.
  using Clock = std::chrono::system_clock;
  return milliseconds <= 0 ? Clock::time_point::max()
                           : Clock::now() + std::chrono::milliseconds(std::min(milliseconds, kLongest));
}

}  // namespace oplens
