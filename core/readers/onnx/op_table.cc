#include "core/readers/onnx/op_table.h"

#include <nlohmann/json.hpp>

#include "core/ir/fault_kinds.h"

namespace oplens::onnx {

Metadata::Opset Opsets::Import(ProtoReader message) {
  string_view domain;
  int64_t version = 0;
  while (message.Next()) {
    if (message.field() == opset_field::kDomain) domain = NormalDomain(message.String());
    if (message.field() == opset_field::kVersion) version = message.Int();
  }
  versions[domain] = version;
  return {std::string(domain), version};
}

std::optional<int64_t> Opsets::Version(string_view domain) const {
  if (const auto found = versions.find(domain); found != versions.end()) return found->second;
  return fallback ? fallback->Version(domain) : std::nullopt;
}

void OpTable::Define(const OpName& name, const Function& function) {
  if (!functions_.insert_or_assign(Key(name.domain, name.name, name.overload), function).second) {
    builder_.NoteFault(
        MakeFault(faults::kDuplicateFunction, kNoNode, kNoValue, "two functions are named ", Quoted(name.name)));
  }
}

OpId OpTable::FindAtVersion(const OpName& name, const Opsets& opsets) {
  const std::optional<int64_t> version = opsets.Version(name.domain);
  const auto [entry, is_new] = ops_.try_emplace({Key(name.domain, name.name, name.overload), version});
  if (is_new) entry->second = Add(name, version);
  return entry->second;
}

std::string OpTable::Gap(const OpName& name, std::optional<int64_t> version, const OpSchema* schema) const {
  const Dialect& dialect = builder_.model().dialect();
  const std::span<const OpSchema> known = schema ? std::span(schema, 1) : dialect.Versions(name.domain, name.name);
  if (known.empty()) return "the op is neither in the catalog nor a function of the model";
  if (!version) return "the model imports no opset of the op's domain";
  if (!schema)
    return absl::StrCat("the op dates from opset ", known.front().since, ", but the model imports ", *version);
  const int newest = dialect.Setting("opsets")->at(schema->domain);
  return *version > newest ? absl::StrCat("opset ", *version, " is newer than the catalog, which ends at ", newest)
                           : "";
}

OpId OpTable::Add(const OpName& name, std::optional<int64_t> version) {
  constexpr uint64_t kCostOfMapEntries = 128;
  builder_.Spend(kCostOfMapEntries);
  Op op{.domain = builder_.Intern(name.domain),
        .name = builder_.Intern(name.name),
        .version = static_cast<int32_t>(std::clamp<int64_t>(version.value_or(0), 0, INT32_MAX))};
  op.schema = builder_.model().dialect().FindOp(name.domain, name.name, op.version);
  is_constant_.push_back(op.schema && op.schema->HasClass("constant"));

  // Runtimes, too, prefer an op that they know to a function of the same name.
  const auto function = functions_.find(Key(name.domain, name.name, name.overload));
  if (function == functions_.end() || (op.schema && name.overload.empty())) {
    op.gap = builder_.Intern(Gap(name, version, op.schema));
    return builder_.AddOp(op);
  }
  is_constant_.back() = false;
  op.schema = function->second.schema;
  builder_.Spend(op.schema->attributes.size());
  op.body = function->second.body;
  const OpId id = builder_.AddOp(op);
  builder_[id].defaults = function->second.defaults;  // They may be tensors or graphs, which a schema cannot hold.
  return id;
}

}  // namespace oplens::onnx
