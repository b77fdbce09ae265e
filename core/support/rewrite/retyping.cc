// A runtime whose kernels set the types and shapes of their own results does not go by those in the file.
#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// The element type that the node gives its results; unknown if that cannot be told.
ElementType ResultType(const Model& model, NodeId node, const Rewrite& rewrite) {
  if (rewrite.type_of.empty()) return rewrite.to;
  for (const Attribute& attribute : model[model[node].attributes]) {
    if (std::ranges::count(rewrite.type_of, model[attribute.name]) == 0) continue;
    const std::string name = absl::AsciiStrToLower(AttributeText(model, attribute));
    return ParseElementType(name).value_or(ElementType::kUnknown);
  }
  for (const auto& [operand, values] : GroupOperands(model, node, Side::kInputs)) {
    if (!operand || std::ranges::count(rewrite.type_of, operand->name) == 0) continue;
    return values.empty() || values[0] == kNoValue ? ElementType::kUnknown : model.type(values[0]).element;
  }
  return ElementType::kUnknown;
}

bool IsStale(const Model& model, ValueId result, ElementType element) {
  return result != kNoValue && element != ElementType::kUnknown && model.type(result).element != element;
}

}  // namespace

void InferShapes(Rewriter& rewriter, const Rewrite& rewrite) {
  if (rewrite.when.empty() || !rewriter.Select(rewrite, NodeState::kRefused).empty()) rewriter.InferTypes();
}

void Retype(Rewriter& rewriter, const Rewrite& rewrite) {
  const auto has_stale_result = [&](NodeId node) {
    const Model& model = rewriter.model();
    if (!rewriter.graph().plan(node).IsIn(rewrite)) return false;
    const ElementType element = ResultType(model, node, rewrite);
    return std::ranges::any_of(model.outputs(node), [&](ValueId result) { return IsStale(model, result, element); });
  };
  if (std::ranges::none_of(rewriter.graph().fingerprints().samples, has_stale_result)) return;
  const std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  // In file order, so that a changed type reaches the nodes after it.
  rewriter.Rebuild([&](NodeId node) {
    rewriter.Keep(node);
    if (!selected[Index(node)]) return;
    const Model& model = rewriter.model();
    const ElementType element = ResultType(model, node, rewrite);
    for (const ValueId result : model.outputs(node)) {
      if (!IsStale(model, result, element)) continue;
      const TypeId type = rewriter.WithElement(model[result].type, element);
      const TypeId initial_type = rewriter.WithElement(model[result].initial_type, element);
      rewriter.builder()[result].type = type;
      rewriter.builder()[result].initial_type = initial_type;
    }
  });
}

}  // namespace oplens
