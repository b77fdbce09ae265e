#pragma once

#include <absl/status/status.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <vector>

#include "oplens/v1/inspector.grpc.pb.h"

// What the programs that time RPCs share.
namespace oplens::bench {

using Clock = std::chrono::steady_clock;
using Stub = v1::InspectorService::Stub;

// A failed call has no time worth showing, so it ends the program.
inline void Require(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status.message() << '\n';
  std::_Exit(2);
}
inline void Require(const grpc::Status& status) {
  if (!status.ok()) Require(absl::UnknownError(status.error_message()));
}

// A connection that no other channel shares.
inline std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  // Debian builds Abseil with its lock-order checker on, which would take longer than the calls.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

class Samples {
 public:
  void Time(const std::function<void()>& call) {
    const Clock::time_point start = Clock::now();
    call();
    seconds_.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }

  double Percentile(size_t percent) {
    std::ranges::sort(seconds_);
    return seconds_[seconds_.size() * percent / 100];
  }

 private:
  std::vector<double> seconds_;
};

}  // namespace oplens::bench
