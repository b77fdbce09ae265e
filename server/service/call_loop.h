#pragma once

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <condition_variable>
#include <mutex>

#include "server/service/grpc_stream.h"

namespace oplens {

// A gRPC server whose calls may block. A few threads poll for events, and the one that gets a request answers it, so
// a quick call costs no switch of threads. The last to stop polling calls in another, so a slow call delays no one.
//
// gRPC's synchronous server has two thirds of this one's rate, and its callback threads must not block.
class CallLoop {
 public:
  using Serve = std::function<absl::Status(Stream&)>;

  // Starts the server. A call counts toward `most_calls` until its reply has left, since that takes memory.
  CallLoop(grpc::ServerBuilder& builder, uint32_t most_calls, Serve serve);
  // Cancels the calls that still run, and waits for them.
  ~CallLoop();

  // Null if it could not start.
  grpc::Server* server() const { return server_.get(); }

 private:
  void ExpectCall();
  void Release(GrpcStream& stream);
  // For an event that starts nothing.
  void Settle(const GrpcStream::Event& event, bool ok);
  void Poll();

  // False if the call must be refused.
  bool LeavePolling(GrpcStream& stream);
  // False if enough threads are polling.
  bool ResumePolling();
  // Waits until the thread is needed to poll. False if it should end instead.
  bool Rest();
  void AddThread();

  const Serve serve_;
  const uint32_t most_calls_;
  const uint32_t most_polling_;
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable wanted_;
  std::condition_variable ended_;
  uint32_t streams_ = 0;
  uint32_t calls_ = 0;  // The streams that were admitted.
  uint32_t threads_ = 0;
  uint32_t polling_ = 0;
  uint32_t resting_ = 0;
  uint32_t summoned_ = 0;  // Called back to poll, but not yet awake.
  bool stopping_ = false;
};

}  // namespace oplens
