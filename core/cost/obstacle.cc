#include "core/cost/obstacle.h"

#include <absl/strings/str_join.h>

#include "core/ir/bodies.h"
#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

std::string Cut(string_view text) {
  constexpr size_t kLongestQuote = 200;
  return std::string(text.substr(0, kLongestQuote));
}

std::string Quoted(const Model& model, StringId name) { return absl::StrCat("\"", Cut(model[name]), "\""); }

bool HasShape(const Model& model, ValueId value) {
  const Type& type = model.type(value);
  return type.kind == TypeKind::kTensor || type.kind == TypeKind::kSparseTensor;
}

// What the first node that calls a function passes for one of its inputs.
ValueId FirstArgument(const Model& model, const CostRules& rules, ValueId parameter) {
  const GraphId function = model[parameter].graph;
  const std::span<const ValueId> formal = model[model[function].inputs];
  const size_t position = std::ranges::find(formal, parameter) - formal.begin();
  if (model[function].kind != GraphKind::kFunction || position == formal.size()) return kNoValue;
  for (const NodeId node : model.nodes()) {
    if (rules[node].runs == Runs::kOnce && position < model[node].inputs.count &&
        BodiesOf(model, node) == std::vector{function}) {
      return model.inputs(node)[position];
    }
  }
  return kNoValue;
}

CostGap ExplainShape(const Model& model, const Obstacle& obstacle, std::span<const ValueId> inputs,
                     bool names_suffice) {
  constexpr int kMostCalls = 16;  // Each is a search of all nodes.
  OpenSizes sizes(model);
  const CostRules rules(model);
  std::vector<bool> seen(model.value_count());
  const auto is_open = [&](ValueId value) {
    return value != kNoValue && !seen[Index(value)] && model.type(value).element != ElementType::kResource &&
           !(names_suffice ? sizes.Explains(model.type(value)) : ElementCount(model, model[value].type).has_value());
  };
  NodeId node = obstacle.node;
  ValueId origin = obstacle.value;
  for (int calls = 0;;) {
    seen[Index(origin)] = true;
    ValueId earlier = kNoValue;
    if (model[origin].producer != kNoNode) {
      node = model[origin].producer;
      const std::span<const ValueId> operands = model.inputs(node);
      if (const auto open = std::ranges::find_if(operands, is_open); open != operands.end()) earlier = *open;
    } else if (++calls <= kMostCalls) {
      earlier = FirstArgument(model, rules, origin);
    }
    if (!is_open(earlier)) break;
    origin = earlier;
  }
  const std::string name = Quoted(model, model[origin].name);
  const std::string type = Cut(TypeText(model, model[origin].type));
  const std::string shown = absl::StrCat(name, type.empty() ? "" : ", ", type, type.empty() ? "" : ",");
  if (std::ranges::count(inputs, origin) > 0) {
    return {node, absl::StrCat("the input ", shown, " has no fixed shape"), HowToFixShapes(model, inputs)};
  }
  const std::string remedy = HowToFixShapes(model, inputs);
  return {
      node,
      absl::StrCat("the shape of ", shown, " does not follow from the inputs' ", remedy.empty() ? "shapes" : "names"),
      remedy};
}

std::string ReasonOf(const Model& model, const Obstacle& obstacle) {
  using enum Obstacle::Kind;
  const std::string value = obstacle.value == kNoValue ? "" : Quoted(model, model[obstacle.value].name);
  switch (obstacle.kind) {
    case kElementSize:
      return absl::StrCat("the elements of ", value, " have no fixed size");
    case kNoData:
      return absl::StrCat("the file has no data for ", value, ", and nothing computes it");
    case kNoRule:
      if (const auto gap = Gap(model, obstacle.node); !gap.empty()) return std::string(gap);
      return "the catalog has no cost rule for this op, as it is used here";
    case kHidesWeights:
      return "it may hold weights that its operands' shapes do not show";
    case kRunsGraphs:
      return "which graphs it runs, and how often, is decided when the model runs";
    case kUnderFlow:
      return "it is in a branch or loop, so how often it runs is decided when the model runs";
    case kOrder:
      return absl::StrCat("it reads ", value, " before that is computed");
    default:
      return "the count is too large, or calls nest too deeply";
  }
}

}  // namespace

CostGap Explain(const Model& model, const Obstacle& obstacle, std::span<const ValueId> inputs, bool names_suffice) {
  if (obstacle.kind == Obstacle::Kind::kShape) return ExplainShape(model, obstacle, inputs, names_suffice);
  return {obstacle.node, ReasonOf(model, obstacle)};
}

std::string HowToFixShapes(const Model& model, std::span<const ValueId> inputs) {
  constexpr size_t kMostListed = 4;
  std::vector<std::string> options;
  size_t open = 0;
  for (const ValueId input : inputs) {
    if (!HasShape(model, input) || ElementCount(model, model[input].type) || ++open > kMostListed) continue;
    const std::string dims = absl::StrJoin(model[model.type(input).dims], ",", [&](std::string* text, Dim dim) {
      absl::StrAppend(text, dim.is_number() ? absl::StrCat(dim.number()) : "N");
    });
    options.push_back(absl::StrCat("--input-shape ", Cut(model[model[input].name]), "=",
                                   model.type(input).has_rank ? Cut(dims) : "N,..."));
  }
  if (open == 0) return "";
  return absl::StrCat("pass ", absl::StrJoin(options, " "),
                      open > kMostListed ? absl::StrCat(" and ", open - kMostListed, " more") : "",
                      ", with a size for each N");
}

std::string GapText(const Model& model, const CostGap& gap) {
  std::string text;
  if (gap.node != kNoNode) {
    absl::StrAppend(&text, model.Address(gap.node), " ", Cut(model[model.op(gap.node).name]), " ",
                    Quoted(model, model[gap.node].name), ": ");
  }
  return absl::StrCat(text, gap.reason, gap.remedy.empty() ? "" : "; ", gap.remedy);
}

}  // namespace oplens
