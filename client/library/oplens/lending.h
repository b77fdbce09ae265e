#pragma once

#include "oplens/client.h"

namespace oplens {

// One call of LendModels. Destroying it ends the call, and the server forgets all that it was sent. Not thread-safe.
class LendingStream {
 public:
  // `key` is for a proxy to hash on. The client must outlive the stream.
  LendingStream(const Client& client, const std::string& key);
  ~LendingStream();

  // After an error from either, the stream is over. UNAVAILABLE means that a new one may do better.
  absl::Status Send(const v1::LendModelsRequest& step);
  // With the client's timeout.
  absl::StatusOr<v1::LendModelsResponse> Ask(v1::Question question);

 private:
  struct Rpc;

  absl::Status Ending();

  const Client& client_;
  std::unique_ptr<Rpc> call_;
};

}  // namespace oplens
