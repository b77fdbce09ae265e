#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>

#include "core/readers/onnx/common.h"

namespace oplens::onnx {

// The opsets that a model or a function imports.
struct Opsets {
  // Reads one import, and returns it.
  Metadata::Opset Import(ProtoReader message);
  std::optional<int64_t> Version(string_view domain) const;

  absl::flat_hash_map<string_view, int64_t> versions;
  const Opsets* fallback = nullptr;             // The model's, for a function.
  absl::flat_hash_map<std::string, OpId> seen;  // Ops of the standard domain, which nearly all nodes are.
};

// What a node calls.
struct OpName {
  string_view domain;
  string_view name;
  string_view overload;
};

// Adds each op to the model once, from the catalog or from the model's own functions.
class OpTable {
 public:
  struct Function {
    GraphId body = kNoGraph;
    const OpSchema* schema = nullptr;
    Slice<Attribute> defaults;
  };

  explicit OpTable(ModelBuilder& builder) : builder_(builder) {}

  void Define(const OpName& name, const Function& function);

  OpId Find(const OpName& name, Opsets& opsets) {
    if (!name.domain.empty() || !name.overload.empty()) return FindAtVersion(name, opsets);
    const auto [entry, is_new] = opsets.seen.try_emplace(name.name);
    if (is_new) entry->second = FindAtVersion(name, opsets);
    return entry->second;
  }

  // Whether the op's result is the tensor in its one attribute.
  bool IsConstant(OpId op) const { return is_constant_[Index(op)]; }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;

  OpId FindAtVersion(const OpName& name, const Opsets& opsets);
  OpId Add(const OpName& name, std::optional<int64_t> version);
  std::string Gap(const OpName& name, std::optional<int64_t> version, const OpSchema* schema) const;

  ModelBuilder& builder_;
  absl::flat_hash_map<Key, Function> functions_;
  absl::flat_hash_map<std::pair<Key, std::optional<int64_t>>, OpId> ops_;
  std::vector<bool> is_constant_;
};

}  // namespace oplens::onnx
