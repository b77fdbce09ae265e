#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/gate/measures.h"

namespace oplens {

// What a model must meet. policy.schema.json describes each member.
struct Policy {
  // An empty member matches anything.
  struct Exception {
    std::string reason;
    std::string backend;
    std::string rule;
    std::string op;
    std::string node;
    std::string origin;
    std::string label;  // Where it stands in the file, such as "override 2, exception 1".
  };

  static std::vector<string_view> Keys();
  // Without overrides; see PolicySet. Throws StatusError, which names the key at fault.
  static Policy FromJson(const nlohmann::json& document);

  std::vector<std::string> backends;
  std::vector<Exception> exceptions;
  std::vector<std::string> forbidden_ops;
  std::optional<std::vector<std::string>> firmware_ops;
  std::vector<ElementType> forbidden_types;
  bool allow_fallback = false;
  bool same_signature = false;
  std::optional<uint64_t> max_partitions;
  std::vector<std::pair<const ModelMeasure*, uint64_t>> limits;
};

// A misspelt forbidden op would let every model pass, so a name must be of the model's format, or of the one that it
// starts with.
absl::Status CheckOpPattern(string_view pattern, const Model& model);

// Whether a policy's pattern names the op: "ADD", "tflite.ADD", "custom.MyOp" or "Flex*".
bool NamesOp(string_view pattern, const Model& model, const Op& op);

}  // namespace oplens
