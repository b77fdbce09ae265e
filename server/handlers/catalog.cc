#include <absl/strings/match.h>

#include "core/search/node_filter.h"
#include "oplens/v1/catalog.pb.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"

namespace oplens::handlers {
namespace {

void DescribeOperands(const std::vector<OperandSchema>& operands, Repeated<std::string>& out) {
  for (const OperandSchema& operand : operands) {
    out.Add(operand.name + (operand.arity == Arity::kOptional ? "?" : operand.arity == Arity::kVariadic ? "*" : ""));
  }
}

void AddDetails(std::span<const OpSchema> versions, v1::Op& out) {
  const OpSchema& newest = versions.back();
  DescribeOperands(newest.inputs, *out.mutable_inputs());
  DescribeOperands(newest.outputs, *out.mutable_outputs());
  for (const AttributeSchema& attribute : newest.attributes) out.add_attributes(attribute.name);
  for (const OpSchema& version : versions) {
    if (version.since > 0) out.add_versions(version.since);
  }
}

}  // namespace

absl::Status ListOps(Call& call, const v1::ListOpsRequest& request, v1::ListOpsResponse& reply) {
  OPLENS_TRY(dialect, Dialect::Find(request.dialect()));
  for (const std::string& name : request.classes()) OPLENS_RETURN_IF_ERROR(CheckClassExists(*dialect, name));
  auto ops = dialect->OpNames();
  if (!request.op().empty()) {
    std::vector<string_view> names;
    names.reserve(ops.size());
    for (const auto& [domain, name] : ops) names.push_back(name);
    std::erase_if(ops, [&](const auto& op) { return !absl::EqualsIgnoreCase(op.second, request.op()); });
    if (ops.empty()) {
      return absl::NotFoundError(
          absl::StrCat("no ", dialect->name(), " op \"", request.op(), "\"", DidYouMean(request.op(), names)));
    }
  }
  v1::Op out;
  const auto add = [&](uint32_t index) {
    const auto [domain, name] = ops[index];
    const std::vector<string_view> classes = dialect->ClassesOf(domain, name);
    if (!request.classes().empty() && std::ranges::find_first_of(classes, request.classes()) == classes.end()) {
      return kSkipped;
    }
    out.mutable_name()->assign(name.data(), name.size());
    out.mutable_domain()->assign(domain.data(), domain.size());
    for (const string_view member_of : classes) out.add_classes(member_of.data(), member_of.size());
    if (!request.omit_details()) AddDetails(dialect->Versions(domain, name), out);
    return MoveToList(out, call);
  };
  return FillPage({request, ops.size()}, ops.size(), add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
