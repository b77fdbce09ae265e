#pragma once

#include "oplens/v1/gate.pb.h"
#include "server/local/policy_paths.h"

namespace oplens::cli {

// --policy FILE. It is read here and sent along, with the profile files that it names relative to itself.
class PolicyFile {
 public:
  static absl::StatusOr<PolicyFile> Read(const std::string& path);

  // `model` is as the user named it.
  bool Skips(const std::string& model) const;
  absl::Status AddTo(const std::string& model, v1::CheckModelRequest& request) const;

 private:
  std::string PathFromPolicy(const std::string& model) const;

  std::string path_;
  std::string text_;
  PolicyPaths paths_;
};

}  // namespace oplens::cli
