#pragma once

#include "server/daemon/options.h"
#include "server/service/dispatcher.h"

namespace grpc {
class ServerCredentials;
}

namespace oplens {

// Who may connect, and who may read or write. With neither tokens nor a client authority, anyone may do anything.
class AccessControl {
 public:
  static absl::StatusOr<AccessControl> Load(const AccessOptions& options);

  const std::shared_ptr<grpc::ServerCredentials>& credentials() const { return credentials_; }
  // As Hooks::identify.
  absl::StatusOr<Caller> Identify(const Stream& stream) const;

 private:
  struct Token {
    std::string hash;
    std::string holder;
    Access access;
  };

  absl::Status AddTokens(string_view text);
  absl::StatusOr<Caller> HolderOf(string_view authorization) const;

  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::vector<Token> tokens_;
  bool takes_certificates_ = false;
  std::vector<std::string> certified_writers_;
  std::vector<std::string> certified_weight_readers_;
};

}  // namespace oplens
