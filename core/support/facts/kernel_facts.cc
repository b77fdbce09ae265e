// Facts of the profile's kernel table. It has rows for ranges of opsets, not of op versions, since a runtime may lack
// the function body of one version in some opsets. A row may also limit an attribute.
#include "core/support/facts/evaluator.h"

namespace oplens {
namespace {

// A present operand, with its type as kernels spell it; that is empty if it is unknown.
struct Binding {
  bool IsCalled(string_view name) const { return operand->type == name || operand->name == name; }

  const OperandSchema* operand;
  std::string type;
};

// A variadic operand goes by its first member of known type.
std::vector<Binding> Bindings(const NodeView& node) {
  std::vector<Binding> bindings;
  for (const Side side : {Side::kInputs, Side::kOutputs}) {
    for (const auto& [operand, values] : node.Groups(side)) {
      for (const ValueId value : values) {
        if (!operand || value == kNoValue) continue;
        if (bindings.empty() || bindings.back().operand != operand) bindings.push_back({operand});
        if (bindings.back().type.empty()) bindings.back().type = node.KernelTypeOf(value);
      }
    }
  }
  return bindings;
}

// A type variable has one type, so the first operand that shows it decides. Null if no operand has that name.
const Binding* Decider(std::span<const Binding> bindings, string_view name) {
  const Binding* decider = nullptr;
  for (const Binding& binding : bindings) {
    if (binding.IsCalled(name) && (!decider || decider->type.empty())) decider = &binding;
  }
  return decider;
}

// A row spells an attribute's values as text, with "" for one that is not set.
Truth Meets(NodeView& node, std::span<const Binding> bindings, const TypeVariable& limit) {
  std::string found;
  if (const Binding* decider = Decider(bindings, limit.name)) {
    if (decider->type.empty()) return Truth::kUnknown;
    found = decider->type;
  } else if (node.op().schema->FindAttribute(limit.name)) {
    if (node.is_question() && std::ranges::count(node.AttributeNames(), limit.name) == 0) return Truth::kUnknown;
    const Reading value = node.AttributeValue(limit.name);
    if (std::ranges::any_of(value.items, &Datum::is_unknown)) return Truth::kUnknown;
    if (!value.items.empty()) found = DatumText(value.items[0]);
  } else {
    return Truth::kTrue;
  }
  return std::ranges::count(limit.allowed, found) > 0 ? Truth::kTrue : Truth::kFalse;
}

auto RowsInOpset(const NodeView& node) {
  return node.Kernels() | std::views::filter([opset = node.op().version](const Kernel& row) {
           return row.since <= opset && opset <= row.until;
         });
}

// What the node has that this release does not know, or omits though it is required; empty if there is nothing. An
// omitted operand that keeps its position is one too many.
std::string Misfit(const NodeView& node) {
  if (node.Kernels().empty()) return "";
  const std::vector<string_view> attributes = node.AttributeNames();
  for (const std::string& part : node.Kernels()[0].lacks) {
    if (std::ranges::count(attributes, part) > 0)
      return absl::StrCat("this release does not know the attribute ", part);
    if (!node.Operands(part).empty()) return absl::StrCat("this release does not know the operand \"", part, "\"");
  }
  for (const std::string& part : node.Kernels()[0].needs) {
    if (std::ranges::count(attributes, part) > 0 || node.Operand(part) != kNoValue || node.is_question()) continue;
    return absl::StrCat("this release requires \"", part, "\"");
  }
  return "";
}

void HasKernel(const Query& q, Reading& out) {
  const OpSchema* schema = q.node.op().schema;
  if (!schema || !schema->has_signature) return out.Unknown();
  const std::vector<Binding> bindings = Bindings(q.node);
  if (q.node.TypeFault() || !Misfit(q.node).empty()) return out.Bool(false);
  Truth any = Truth::kFalse;
  for (const Kernel& row : RowsInOpset(q.node)) {
    Truth all = Truth::kTrue;
    for (const TypeVariable& limit : row.types) {
      if (all != Truth::kFalse) all = std::min(all, Meets(q.node, bindings, limit));
    }
    if (all == Truth::kTrue) return out.Bool(true);
    any = std::max(any, all);
  }
  any == Truth::kUnknown ? out.Unknown() : out.Bool(false);
}

// Names the operand to mend, where one alone is to blame.
std::string ExplainKernel(const Query& q) {
  if (!q.node.op().schema || RowsInOpset(q.node).empty()) return "";
  if (std::string misfit = Misfit(q.node); !misfit.empty()) return misfit;
  const std::vector<Binding> bindings = Bindings(q.node);
  const auto clause = [](const Binding& binding) {
    return absl::StrCat(OperandNameText(binding.operand->name), " is ",
                        binding.type.empty() ? "of unknown type" : binding.type);
  };
  std::vector<std::string> seen;
  for (const Binding& binding : bindings) {
    if (!binding.operand->type.empty() && Decider(bindings, binding.operand->type) != &binding) continue;
    seen.push_back(clause(binding));
    std::set<std::string> taken;
    bool is_limited = !binding.type.empty();
    for (const Kernel& row : RowsInOpset(q.node)) {
      const auto limit =
          std::ranges::find_if(row.types, [&](const TypeVariable& of) { return binding.IsCalled(of.name); });
      is_limited &= limit != row.types.end();
      if (is_limited) taken.insert(limit->allowed.begin(), limit->allowed.end());
    }
    if (!is_limited || taken.contains(binding.type)) continue;
    return absl::StrCat(seen.back(), ", and the kernels take ",
                        JoinWords(std::vector(taken.begin(), taken.end()), "or"));
  }
  return q.node.TypeFault() ? ToUtf8(q.node.TypeFault()->message) : JoinWords(seen, "and");
}

void KernelOpsets(const Query& q, Reading& out) {
  const std::span<const Kernel> rows = q.node.Kernels();
  if (rows.empty()) return;
  out.is_list = true;
  out.Number(std::ranges::min_element(rows, {}, &Kernel::since)->since);
  out.Number(std::ranges::max_element(rows, {}, &Kernel::until)->until);
}

std::string ExplainOpsets(const Query& q) {
  Reading range;
  KernelOpsets(q, range);
  if (range.is_absent()) return "the runtime has no kernels for it";
  return absl::StrCat("the runtime has it from opset ", DatumText(range.items[0]),
                      range.items[1].number == INT_MAX ? " on" : " to " + DatumText(range.items[1]));
}

constexpr FactDetails kKernelDetails{.explain = ExplainKernel};
constexpr FactDetails kOpsetDetails{.explain = ExplainOpsets};

using enum Takes;
using enum Gives;
constexpr Fact kKernelTable[] = {
    {"has_kernel", kNode, kBool, HasKernel, "a kernel takes it|no kernel takes it", kNoName, kKernelDetails},
    {"kernel_opsets", kNode, kNumbers, KernelOpsets, "the opset{s} of its kernels", kNoName, kOpsetDetails},
};

}  // namespace

constexpr std::span<const Fact> kKernelFacts = kKernelTable;

}  // namespace oplens
