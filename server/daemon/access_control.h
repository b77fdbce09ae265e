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
  // As Hooks::admit.
  absl::Status Admit(const grpc::ServerContext& context, Access wanted, string_view& caller) const;

 private:
  struct Token {
    std::string hash;
    std::string holder;
    Access access;
  };
  struct Caller {
    string_view name;
    Access access;
  };

  absl::Status AddTokens(string_view text);
  absl::StatusOr<Caller> HolderOf(string_view authorization) const;
  absl::StatusOr<Caller> Identify(const grpc::ServerContext& context) const;

  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::vector<Token> tokens_;
  bool takes_certificates_ = false;
  std::vector<std::string> certified_writers_;
};

}  // namespace oplens
