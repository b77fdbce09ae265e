// A node becomes nodes of the backend's own dialect.
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// A profile's lowerings may loop or multiply.
constexpr int kMostRounds = 16;
constexpr uint64_t kNodesForAnyModel = 4096;
constexpr uint64_t kNodesPerNode = 32;

constexpr uint32_t kNoChoice = UINT32_MAX;

// The lowerings that a node goes through, in order, each with whether it is sure to apply.
struct Choice {
  std::vector<std::pair<const Lowering*, bool>> lowerings;
  const Lowering* main = nullptr;
  bool is_undecided = false;  // The file does not tell whether `main` fits.
};

Choice Choose(Evaluator& evaluator, const OpPlan& plan) {
  Choice choice;
  for (const Lowering* lowering : plan.lowerings) {
    const Truth fits = lowering->role == Lowering::Role::kMain ? evaluator.When(lowering->when) : Truth::kFalse;
    if (fits == Truth::kFalse) continue;
    choice = {.main = lowering, .is_undecided = fits == Truth::kUnknown};
    break;
  }
  if (!choice.main || choice.is_undecided) return choice;
  for (const Lowering::Role role : {Lowering::Role::kBefore, Lowering::Role::kAfter}) {
    for (const Lowering* lowering : plan.lowerings) {
      const Truth fits = lowering->role == role ? evaluator.When(lowering->when) : Truth::kFalse;
      if (fits != Truth::kFalse) choice.lowerings.emplace_back(lowering, fits == Truth::kTrue);
    }
    if (role == Lowering::Role::kBefore) choice.lowerings.emplace_back(choice.main, true);
  }
  // Nodes share a choice only if their new attributes agree as well, so these have to count as read.
  for (const auto& [lowering, is_certain] : choice.lowerings) {
    for (const Lowering::Step& step : lowering->steps) {
      for (const Measure& measure : std::views::join(std::views::values(step.attributes))) evaluator.Read(measure);
    }
  }
  return choice;
}

// Puts the steps of a node's lowerings in its place. A step that writes one of the node's operands gets a new value of
// that type, which later steps read in its stead; the last to write a result writes the real one.
class StepWriter {
 public:
  explicit StepWriter(Rewriter& rewriter) : rewriter_(rewriter) {}

  void Replace(NodeId id, const Choice& choice) {
    const Node old = rewriter_.model()[id];
    Evaluator evaluator(rewriter_.graph().SubjectOf(id), rewriter_.meter());
    nodes_.clear();
    latest_.clear();
    for (const auto& [lowering, is_certain] : choice.lowerings) {
      for (const Lowering::Step& step : lowering->steps) {
        if (!step.is_typed) continue;
        Node node{OpOf(step), old.name, old.graph, old.origin, old.gap};
        node.inputs = Operands(evaluator, step.inputs, false);
        node.outputs = Operands(evaluator, step.outputs, true);
        node.attributes = rewriter_.builder().AddAttributes(rewriter_.MakeAttributes(id, step.attributes));
        nodes_.push_back(is_certain ? node : rewriter_.Tentative(node));
      }
    }
    const auto restore_results = [&](Slice<ValueId> operands) {
      for (ValueId& value : rewriter_.builder()[operands]) {
        for (const ValueId result : rewriter_.model()[old.outputs]) value = Latest(result) == value ? result : value;
      }
    };
    for (const Node& node : nodes_) {
      restore_results(node.inputs);
      restore_results(node.outputs);
      rewriter_.Add(node, id);
    }
    if (nodes_.empty() && old.inputs.count > 0 && old.outputs.count > 0) {
      rewriter_.Redirect(rewriter_.model()[old.outputs][0], rewriter_.model()[old.inputs][0]);
    }
  }

 private:
  OpId OpOf(const Lowering::Step& step) {
    const auto [entry, is_new] = ops_.try_emplace(&step);
    if (is_new) entry->second = rewriter_.OpNamed(absl::StrCat(rewriter_.graph().profile->lowers_to, ".", step.op));
    return entry->second;
  }

  ValueId Latest(ValueId operand) const {
    const auto found =
        std::ranges::find(latest_.rbegin(), latest_.rend(), operand, &std::pair<ValueId, ValueId>::first);
    return found == latest_.rend() ? operand : found->second;
  }

  Slice<ValueId> Operands(const Evaluator& evaluator, const std::vector<Lowering::Operand>& operands,
                          bool are_written) {
    values_.clear();
    for (const Lowering::Operand& operand : operands) {
      if (const std::string* type = std::get_if<std::string>(&operand)) {
        values_.push_back(AddValueOfType(rewriter_.builder(), *rewriter_.graph().profile, *type).value_or(kNoValue));
        continue;
      }
      const std::span<const ValueId> named = evaluator.Resolve(std::get<OperandRef>(operand));
      if (named.empty()) values_.push_back(kNoValue);
      for (const ValueId value : named) {
        if (are_written) latest_.emplace_back(value, rewriter_.AddValueLike(value));
        values_.push_back(Latest(value));
      }
    }
    return rewriter_.builder().AddOperands(values_);
  }

  Rewriter& rewriter_;
  absl::flat_hash_map<const Lowering::Step*, OpId> ops_;
  std::vector<Node> nodes_;
  std::vector<std::pair<ValueId, ValueId>> latest_;
  std::vector<ValueId> values_;
};

// For each node, the first that has the same choice and passed all rules. Empty if no node has another.
std::vector<NodeId> FindStandIns(const Rewriter& rewriter, std::span<const Choice> choices,
                                 std::span<const uint32_t> choice_of) {
  const Model& model = rewriter.model();
  std::vector<NodeId> firsts(choices.size(), kNoNode), stand_ins;
  // The readers of a node that is lowered to nothing get other operands than their fingerprints say.
  std::vector<bool> is_redirected(model.value_count());
  const auto changes = [&](ValueId value) { return value != kNoValue && is_redirected[Index(value)]; };
  for (const NodeId node : model.nodes()) {
    const uint32_t index = choice_of[Index(node)];
    if (index == kNoChoice || !choices[index].main->steps.empty()) continue;
    for (const ValueId output : model.outputs(node)) {
      if (output != kNoValue) is_redirected[Index(output)] = true;
    }
  }
  bool has_any = false;
  for (const NodeId node : model.nodes()) {
    const uint32_t index = choice_of[Index(node)];
    const bool is_alike = index != kNoChoice && rewriter.StateOfNode(node) == NodeState::kTaken &&
                          std::ranges::none_of(model.inputs(node), changes) &&
                          std::ranges::none_of(model.outputs(node), changes);
    if (is_alike && firsts[index] == kNoNode) firsts[index] = node;
    has_any |= stand_ins.emplace_back(is_alike ? firsts[index] : node) != node;
  }
  return has_any ? stand_ins : std::vector<NodeId>();
}

}  // namespace

bool Lower(Rewriter& rewriter, absl::FunctionRef<bool(NodeId)> skips, std::vector<NodeId>* stand_ins) {
  const uint64_t most_nodes = kNodesForAnyModel + kNodesPerNode * rewriter.model().node_count();
  StepWriter writer(rewriter);
  for (int round = 0;; ++round) {
    const auto may_change = [](const OpPlan& plan) {
      return !std::ranges::all_of(plan.lowerings, &Lowering::is_label);
    };
    const JudgedGraph& graph = rewriter.graph();
    if (std::ranges::none_of(*graph.plans, may_change)) return true;
    const bool is_last = round == kMostRounds || graph.model->node_count() > most_nodes;
    std::vector<Choice> choices;
    std::vector<uint32_t> choice_of(graph.model->node_count(), kNoChoice);
    FingerprintCache<uint32_t> cache(graph, rewriter.meter());
    bool lowers_any = false;
    for (const NodeId node : graph.model->nodes()) {
      if (graph.plan(node).lowerings.empty() || skips(rewriter.Anchor(node))) continue;
      const uint32_t& index = cache.Of(node, [&](Evaluator& evaluator) {
        choices.push_back(Choose(evaluator, graph.plan(node)));
        return choices.size() - 1;
      });
      const Choice& choice = choices[index];
      const bool is_local = cache.IsShared(index) && !(choice.main && choice.main->steps.empty());
      if (round > 0 && !is_local && stand_ins && !stand_ins->empty()) return false;
      if (!choice.main || choice.main->is_label()) continue;
      choice_of[Index(node)] = index;
      lowers_any |= !choice.is_undecided && !is_last;
    }
    if (std::ranges::all_of(choice_of, [](uint32_t index) { return index == kNoChoice; })) return true;
    const bool samples = round == 0 && stand_ins;
    if (samples) *stand_ins = FindStandIns(rewriter, choices, choice_of);
    rewriter.Rebuild([&](NodeId node) {
      if (samples && !stand_ins->empty() && (*stand_ins)[Index(node)] != node) return;
      const uint32_t index = choice_of[Index(node)];
      if (index == kNoChoice) return rewriter.Keep(node);
      if (is_last || choices[index].is_undecided)
        return rewriter.Keep(node, rewriter.Unfinished(rewriter.model()[node]));
      writer.Replace(node, choices[index]);
    });
    if (!lowers_any) return true;
  }
}

std::vector<string_view> LabelsOf(const JudgedGraph& graph, NodeId node) {
  std::vector<string_view> labels;
  if (graph.plan(node).lowerings.empty()) return labels;
  WorkMeter meter;
  Evaluator evaluator(graph.SubjectOf(node), meter);
  for (const auto& [lowering, is_certain] : Choose(evaluator, graph.plan(node)).lowerings) {
    if (!is_certain || !lowering->is_label()) continue;
    for (const Lowering::Step& step : lowering->steps) labels.emplace_back(step.op);
  }
  return labels;
}

// A native type is kept as a quantization scheme known by that name, where the fact `native_type` finds it.
std::optional<ValueId> AddValueOfType(ModelBuilder& builder, const Profile& profile, string_view type) {
  const string_view name = type.substr(0, type.find('['));
  const auto row = std::ranges::find(profile.native_types, name, [](const auto& one) { return string_view(one.name); });
  const bool is_native = row != profile.native_types.end();
  const std::optional<TypeId> parsed = builder.ParseType(
      is_native ? absl::StrCat(Info(row->element).name, type.substr(name.size())) : std::string(type));
  if (!parsed) return std::nullopt;
  Value value{.type = *parsed};
  if (is_native) {
    value.quantization =
        builder.AddQuantization({.kind = QuantizationKind::kOther, .description = builder.Intern(name)});
  }
  return builder.AddValue(value);
}

}  // namespace oplens
