#pragma once

#include <absl/functional/function_ref.h>
#include <google/protobuf/message.h>

#include <vector>

#include "core/base/status.h"
#include "oplens/methods.h"

// The models that a request of any kind names: its `model`, `models`, `baseline` and `sources`.
namespace oplens::cli {

// Whether the method reads models, rather than manages the store.
bool IsQuestion(const MethodInfo& method);

std::vector<std::string> ModelsNamedIn(const google::protobuf::Message& request);
absl::Status RenameModels(google::protobuf::Message& request,
                          absl::FunctionRef<absl::StatusOr<std::string>(const std::string&)> rename);

}  // namespace oplens::cli
