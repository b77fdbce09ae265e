#pragma once

#include <deque>

#include "core/readers/tensorflow/attributes.h"

namespace oplens::tensorflow {

// An op, with what its nodes need from its schema in a form that is quick to apply. Each StringId names an attribute,
// and is empty where none applies.
struct OpInfo {
  struct Output {
    ElementType element = ElementType::kUnknown;  // Unless `type` gives it.
    StringId type = kEmptyString;
    StringId count = kEmptyString;
  };

  OpId id{};
  const OpSchema* schema = nullptr;  // Null unless its operands are known.
  std::vector<Output> outputs;
  // See OpConventions.
  StringId value = kEmptyString;
  StringId shape = kEmptyString;
  int64_t scalar_since = 0;
  bool is_variable = false;
};

// Finds what an op's name means: a function of the library, an op of the catalog, or one of the file's op list.
class OpTable {
 public:
  explicit OpTable(Context& context) : context_(context) {}

  // Each MetaGraph has a library and an op list of its own.
  void StartMetaGraph(const ProtoReader& op_list);
  void AddFunction(string_view name, GraphId body, const ProtoReader& signature);
  const FunctionIds& functions() const { return functions_; }

  const OpInfo& Find(string_view name) {
    const auto known = in_scope_.find(name);
    return known != in_scope_.end() ? *known->second : *in_scope_.emplace(name, &Resolve(name)).first->second;
  }

 private:
  const OpInfo& Resolve(string_view name);
  const OpInfo& Add(const Op& op);
  const OpSchema* WithNewerAttributes(const OpSchema& known, const ProtoReader& op_def);

  Context& context_;
  std::deque<OpInfo> infos_;
  absl::flat_hash_map<const OpSchema*, const OpInfo*> by_schema_;  // Lets MetaGraphs share the catalog's ops.
  absl::flat_hash_map<std::string, const OpInfo*> in_scope_;
  absl::flat_hash_map<string_view, ProtoReader> op_defs_;
  FunctionIds functions_;
};

}  // namespace oplens::tensorflow
