#include "core/support/facts/kernel_table.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/json_fields.h"
#include "core/ir/ir_text.h"
#include "core/ir/operands.h"

namespace oplens {
namespace {

using nlohmann::json;

std::vector<Kernel> ParseKernels(string_view line) {
  const json entry = json::parse(line.begin(), line.end(), nullptr, false);
  ExpectKeys(entry, {"op", "kernels"});
  std::vector<Kernel> kernels;
  for (const json& row : ArrayAt(entry, "kernels")) {
    ExpectKeys(row, {"since", "until", "types"});
    Kernel& kernel = kernels.emplace_back(Kernel{row.value("since", 0), row.value("until", INT_MAX)});
    if (!row.contains("types")) continue;
    for (const auto& [name, allowed] : row["types"].items()) {
      kernel.types.push_back({name, allowed.get<std::vector<std::string>>()});
    }
  }
  return kernels;
}

// The type of an operand, under the two names by which a kernel may constrain it.
struct Binding {
  const OperandSchema* operand;
  std::string type;
};

std::optional<bool> Allows(const TypeVariable& constraint, std::span<const Binding> bindings) {
  bool is_bound = false;
  for (const Binding& binding : bindings) {
    if (binding.operand->type != constraint.name && binding.operand->name != constraint.name) continue;
    // A variable has one type, so the first operand that shows it decides.
    if (!binding.type.empty()) return std::ranges::count(constraint.allowed, binding.type) > 0;
    is_bound = true;
  }
  return is_bound ? std::nullopt : std::optional(true);
}

}  // namespace

KernelTable::KernelTable(std::span<const string_view> files) {
  for (const string_view file : files) {
    for (const string_view line : absl::StrSplit(file, '\n')) {
      string_view rest = line;
      if (absl::ConsumePrefix(&rest, R"({"op": ")")) entries_[rest.substr(0, rest.find('"'))].line = line;
    }
  }
}

std::span<const Kernel> KernelTable::Find(string_view qualified_op) const {
  const auto found = entries_.find(qualified_op);
  if (found == entries_.end()) return {};
  const Entry& entry = found->second;
  std::call_once(entry.parsed, [&] { entry.kernels = ParseKernels(entry.line); });
  return entry.kernels;
}

std::span<const Kernel> KernelTable::Find(const Model& model, const Op& op) const {
  return Find(QualifiedName(model, op));
}

bool KernelTable::HasAny(string_view qualified_op) const {
  const auto found = entries_.find(qualified_op);
  return found != entries_.end() && !absl::StrContains(found->second.line, R"("kernels": [])");
}

std::vector<string_view> KernelTable::Ops() const {
  std::vector<string_view> ops;
  ops.reserve(entries_.size());
  for (const auto& [op, entry] : entries_) ops.push_back(op);
  std::ranges::sort(ops);
  return ops;
}

std::string KernelTypeText(const Model& model, TypeId type) {
  const Type& record = model[type];
  const string_view element = Info(record.element).name;
  for (const auto& [kind, opening] : kContainerOpenings) {
    if (kind != record.kind) continue;
    const std::string member =
        kind == TypeKind::kSparseTensor ? std::string(element) : KernelTypeText(model, record.member);
    if (member.empty()) return "";
    return absl::StrCat(opening, kind == TypeKind::kMap ? absl::StrCat(element, ",") : "", member, ">");
  }
  return std::string(element);
}

std::optional<bool> HasKernel(const Kernel& kernel, const Model& model, NodeId node) {
  const OpSchema* schema = model.op(node).schema;
  if (!schema || !schema->has_signature) return std::nullopt;
  std::vector<Binding> bindings;
  for (const Side side : {Side::kInputs, Side::kOutputs}) {
    for (const OperandGroup& group : GroupOperands(model, node, side)) {
      for (const ValueId value : group.values) {
        if (!group.schema || value == kNoValue) continue;
        bindings.push_back({group.schema, KernelTypeText(model, model[value].type)});
      }
    }
  }
  bool is_sure = true;
  for (const TypeVariable& constraint : kernel.types) {
    const std::optional<bool> allows = Allows(constraint, bindings);
    if (allows == false) return false;
    is_sure &= allows.has_value();
  }
  return is_sure ? std::optional(true) : std::nullopt;
}

}  // namespace oplens
