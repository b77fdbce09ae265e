#pragma once

#include <set>

#include "core/arena/interpreter.h"

namespace oplens {

// Writes the C++ that registers exactly the ops of some models.
class ResolverWriter {
 public:
  explicit ResolverWriter(const Interpreter& interpreter) : interpreter_(interpreter) {}

  // Takes the ops of all its graphs, since the interpreter prepares even those that never run. FailedPrecondition for
  // an op that no firmware could register.
  absl::Status Add(const Model& model);

  std::string Code() const;
  // The ops for which the code only declares a function, which the firmware must define.
  const std::set<std::string>& custom_ops() const { return custom_ops_; }

 private:
  const Interpreter& interpreter_;
  std::set<string_view> registrations_;
  std::set<std::string> custom_ops_;
};

}  // namespace oplens
