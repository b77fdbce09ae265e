#include "core/lineage/opaque_links.h"

#include <absl/strings/match.h>

#include "core/compiled/compiled.h"
#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/ir/topology.h"
#include "core/lineage/op_kinds.h"

// Names and weights place some source nodes in the compiled model. Any other source node must lie after its placed
// producers and before its placed consumers. It is linked only if just one compiled node fits that.
namespace oplens::matching {
namespace {

// A set of the made model's nodes. The main graph's ids start at 0.
class MadeNodes {
 public:
  MadeNodes(uint32_t size, bool is_full) : words_((size + 63) / 64, is_full ? ~uint64_t{0} : 0) {}

  bool Has(NodeId node) const { return (words_[Index(node) / 64] >> Index(node) % 64 & 1) != 0; }
  void Add(NodeId node) { words_[Index(node) / 64] |= uint64_t{1} << Index(node) % 64; }
  void AddAll(const MadeNodes& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or()); }
  void KeepOnly(const MadeNodes& other) {
    std::ranges::transform(words_, other.words_, words_.begin(), std::bit_and());
  }

 private:
  std::vector<uint64_t> words_;
};

// A model's main graph.
struct MainGraph {
  explicit MainGraph(const Model& its_model)
      : model(its_model), order(DependencyOrder(model, kMainGraph)), producers(order.size()) {
    for (const OpId op : model.ops()) kinds.push_back(KindOf(model, model[op]));
    for (const NodeId node : order) {
      for (const std::span<const ValueId> values : {model.inputs(node), model.topology().captures(node)}) {
        for (const ValueId value : values) {
          if (value != kNoValue && Index(model[value].producer) < size())
            producers[Index(node)].push_back(model[value].producer);
        }
      }
    }
  }

  uint32_t size() const { return order.size(); }
  const OpKind& kind(NodeId node) const { return kinds[Index(model[node].op)]; }
  std::string ResultType(NodeId node) const {
    return model.outputs(node).empty() || model.outputs(node)[0] == kNoValue
               ? ""
               : TypeText(model, model[model.outputs(node)[0]].type);
  }

  const Model& model;
  std::vector<NodeId> order;
  std::vector<std::vector<NodeId>> producers;
  std::vector<OpKind> kinds;
};

class OpaqueLinker {
 public:
  OpaqueLinker(const Model& source, const Model& made, const Interrupt& interrupt)
      : old_(source),
        new_(made),
        interrupt_(interrupt),
        is_opaque_(OpaqueOps(made)),
        holders_(old_.size(), kNoNode),
        is_linked_(new_.size()) {
    FindRoles();
  }

  void Link(const NodeLink& link) {
    if (IsOpaque(link.made) && !is_variable_[Index(link.source)]) return;  // The compiler may have folded it.
    if (holders_[Index(link.source)] == kNoNode) holders_[Index(link.source)] = link.made;
    is_linked_[Index(link.made)] = true;
    links_.push_back(link);
  }

  void LinkByOrder() {
    constexpr uint64_t kMostPairs = uint64_t{1} << 28;
    constexpr int kMostPasses = 6;
    if (uint64_t{new_.size()} * std::max(new_.size(), old_.size()) > kMostPairs) return;
    FindReach();
    for (const NodeId node : old_.model.nodes(kMainGraph))
      is_pointwise_.push_back(old_.model.op(node).schema && IsPointwise(node));
    for (const NodeId node : new_.model.nodes(kMainGraph)) {
      mixes_elements_.push_back(IsInClass(new_.model, node, "reduction") || IsInClass(new_.model, node, "image"));
    }
    for (const NodeId node : old_.model.nodes(kMainGraph)) old_types_.push_back(old_.ResultType(node));
    for (const NodeId node : new_.model.nodes(kMainGraph)) new_types_.push_back(new_.ResultType(node));
    for (int pass = 0; pass < kMostPasses; ++pass) {
      const size_t known = links_.size();
      FindRooms();
      LinkTwins();
      FindRooms();
      LinkIntoOpaque();
      if (links_.size() == known) break;
    }
    LinkPieces();
  }

  OpaqueLinks Finish() && {
    OpaqueLinks result{.fates = std::vector<Fate>(old_.model.node_count(), Fate::kUnknown)};
    std::vector<uint32_t> turn(old_.size());
    for (uint32_t next = 0; const NodeId node : old_.order) {
      turn[Index(node)] = next++;
      if (!is_live_[Index(node)] || old_.kind(node).family == Family::kIdentity)
        result.fates[Index(node)] = Fate::kRemoved;
    }
    const auto place = [&](const NodeLink& link) { return std::pair(link.made, turn[Index(link.source)]); };
    std::ranges::stable_sort(links_, {}, place);
    links_.erase(std::ranges::unique(links_, {}, place).begin(), links_.end());
    for (const NodeLink& link : links_) result.fates[Index(link.source)] = Fate::kKept;
    result.links = std::move(links_);
    return result;
  }

 private:
  bool IsOpaque(NodeId made) const { return is_opaque_[Index(new_.model[made].op)]; }
  bool IsOpen(NodeId source) const { return holders_[Index(source)] == kNoNode && is_live_[Index(source)]; }
  bool MayBeIn(NodeId source, NodeId made) const { return rooms_[Index(source)].Has(made); }
  bool IsLeftOver(NodeId made) const { return !IsOpaque(made) && !is_linked_[Index(made)]; }
  bool AreTwins(NodeId source, NodeId made) const {
    return old_.kind(source).operation == new_.kind(made).operation &&
           old_types_[Index(source)] == new_types_[Index(made)];
  }
  // As a cast to the same type does. A compiler drops it.
  bool DoesNothing(NodeId source) const {
    const Model& model = old_.model;
    const std::span<const ValueId> inputs = model.inputs(source), outputs = model.outputs(source);
    const bool keeps_type = !inputs.empty() && !outputs.empty() && inputs[0] != kNoValue && outputs[0] != kNoValue &&
                            model[inputs[0]].type == model[outputs[0]].type;
    return old_.kind(source).family == Family::kIdentity || (old_.kind(source).idles_on_same_type && keeps_type);
  }
  // Softmax and LogSoftmax are activations too, but work along a dimension.
  bool IsPointwise(NodeId source) const {
    const Family family = old_.kind(source).family;
    const OpSchema* schema = old_.model.op(source).schema;
    return (family == Family::kActivation || family == Family::kElementwise) && !schema->FindAttribute("dim") &&
           !schema->FindAttribute("axis");
  }
  bool MayComeFrom(NodeId made, NodeId source) const {
    const OpKind &whole = old_.kind(source), &piece = new_.kind(made);
    const OpSchema* schema = new_.model.op(made).schema;
    if (!schema || whole.group == piece.group || whole.MayBecome(piece)) return true;
    if ((whole.is_anchor() && whole.family == piece.family) || (whole.is_adapter() && piece.is_adapter())) return true;
    if (whole.pieces || whole.family == Family::kIdentity) return false;
    return !mixes_elements_[Index(made)] || !is_pointwise_[Index(source)];
  }
  void Poll() const {
    if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
  }

  // Which source nodes depend on the elements of an input, and which lead to an output.
  void FindRoles() {
    const Model& model = old_.model;
    is_variable_.resize(old_.size());
    is_live_.resize(old_.size());
    const auto is_input = [&](ValueId value) { return value != kNoValue && model.topology().is_graph_input(value); };
    const auto is_output = [&](ValueId value) { return value != kNoValue && model.topology().is_graph_output(value); };
    for (const NodeId node : old_.order) {
      is_variable_[Index(node)] =
          old_.kind(node).family != Family::kShape && !IsInClass(model, node, "generator") &&
          (std::ranges::any_of(model.inputs(node), is_input) ||
           std::ranges::any_of(old_.producers[Index(node)], [&](NodeId one) { return is_variable_[Index(one)]; }));
    }
    for (const NodeId node : old_.order | std::views::reverse) {
      // An op that works in place, as on a cache, counts though nothing reads its result.
      const string_view op = model[model.op(node).name];
      if (std::ranges::any_of(model.outputs(node), is_output) || absl::EndsWith(op.substr(0, op.find('.')), "_"))
        is_live_[Index(node)] = true;
      if (!is_live_[Index(node)]) continue;
      for (const NodeId producer : old_.producers[Index(node)]) is_live_[Index(producer)] = true;
    }
  }

  void FindReach() {
    up_to_.assign(new_.size(), MadeNodes(new_.size(), false));
    from_ = up_to_;
    for (const NodeId node : new_.order) {
      up_to_[Index(node)].Add(node);
      for (const NodeId producer : new_.producers[Index(node)]) up_to_[Index(node)].AddAll(up_to_[Index(producer)]);
    }
    for (const NodeId node : new_.order | std::views::reverse) {
      from_[Index(node)].Add(node);
      for (const NodeId producer : new_.producers[Index(node)]) from_[Index(producer)].AddAll(from_[Index(node)]);
    }
  }

  // For each source node, the made nodes that its place in the graph allows.
  void FindRooms() {
    Poll();
    std::vector<MadeNodes> before(old_.size(), MadeNodes(new_.size(), true));
    rooms_ = before;
    for (const NodeId node : old_.order) {
      for (const NodeId producer : old_.producers[Index(node)]) {
        if (!is_variable_[Index(producer)] || !is_variable_[Index(node)]) continue;
        const NodeId holder = holders_[Index(producer)];
        rooms_[Index(node)].KeepOnly(holder == kNoNode ? rooms_[Index(producer)] : from_[Index(holder)]);
      }
    }
    for (const NodeId node : old_.order | std::views::reverse) {
      const NodeId holder = holders_[Index(node)];
      for (const NodeId producer : old_.producers[Index(node)]) {
        before[Index(producer)].KeepOnly(holder == kNoNode ? before[Index(node)] : up_to_[Index(holder)]);
      }
      rooms_[Index(node)].KeepOnly(before[Index(node)]);
    }
  }

  // Links a node that the compiler left to the source node with the same op and type. Each must be the other's only
  // candidate, and the node must not be a possible piece of a decomposed op.
  void LinkTwins() {
    std::vector<uint32_t> twin_counts(old_.size());
    std::vector<std::vector<NodeId>> twins(new_.size());
    for (const NodeId source : old_.order) {
      Poll();
      for (const NodeId made : new_.order) {
        if (!IsOpen(source) || !IsLeftOver(made) || !MayBeIn(source, made) || !AreTwins(source, made)) continue;
        ++twin_counts[Index(source)];
        if (twins[Index(made)].size() < 2) twins[Index(made)].push_back(source);
      }
    }
    for (const NodeId made : new_.order) {
      if (twins[Index(made)].size() != 1 || twin_counts[Index(twins[Index(made)][0])] != 1) continue;
      const Family family = new_.kind(made).family;
      const auto is_rival = [&](NodeId other) {
        return IsOpen(other) && twin_counts[Index(other)] == 0 && MayBeIn(other, made) &&
               old_.kind(other).operation != new_.kind(made).operation && MayComeFrom(made, other);
      };
      const bool is_never_a_piece = family == Family::kNormalization || family == Family::kPooling;
      if (is_never_a_piece || std::ranges::none_of(old_.order, is_rival))
        Link({made, twins[Index(made)][0], Evidence::kStructure});
    }
  }

  void LinkIntoOpaque() {
    for (const NodeId source : old_.order) {
      if (!IsOpen(source) || DoesNothing(source)) continue;
      Poll();
      const Family family = old_.kind(source).family;
      const bool is_one_op = family == Family::kConvolution || family == Family::kMatMul;
      uint32_t count = 0;
      NodeId last = kNoNode;
      for (const NodeId made : new_.order) {
        if (!MayBeIn(source, made)) continue;
        // A convolution that was left may have had an activation fused into it.
        const bool may_hold = IsOpaque(made) || (is_one_op ? IsLeftOver(made) && new_.kind(made).is_anchor()
                                                           : new_.kind(made).is_anchor() ||
                                                                 (IsLeftOver(made) && MayComeFrom(made, source)));
        if (may_hold) ++count, last = made;
      }
      if (count == 1 && IsOpaque(last)) Link({last, source, Evidence::kStructure});
    }
  }

  // What is left of an op that was broken down, such as the masking steps of an attention.
  void LinkPieces() {
    FindRooms();
    std::vector<NodeLink> pieces;
    for (const NodeId made : new_.order) {
      if (!IsLeftOver(made) || new_.kind(made).wraps_any_op || new_.kind(made).is_adapter()) continue;
      Poll();
      const auto is_candidate = [&](NodeId source) {
        return IsOpen(source) && MayBeIn(source, made) && MayComeFrom(made, source);
      };
      const auto first = std::ranges::find_if(old_.order, is_candidate);
      if (first != old_.order.end() && std::none_of(first + 1, old_.order.end(), is_candidate))
        pieces.push_back({made, *first, Evidence::kStructure});
    }
    for (const NodeLink& piece : pieces) Link(piece);
  }

  const MainGraph old_, new_;
  const Interrupt& interrupt_;
  const std::vector<bool> is_opaque_;  // By op.
  // By source node.
  std::vector<bool> is_variable_, is_live_, is_pointwise_;
  std::vector<NodeId> holders_;
  std::vector<MadeNodes> rooms_;
  std::vector<std::string> old_types_;
  // By made node. Both sets include the node itself.
  std::vector<bool> is_linked_, mixes_elements_;
  std::vector<MadeNodes> up_to_, from_;
  std::vector<std::string> new_types_;
  std::vector<NodeLink> links_;
};

}  // namespace

std::optional<OpaqueLinks> LinkCompiled(const Model& source, const Model& made, const Interrupt& interrupt) {
  if (CompiledParts(made).empty() || !CompiledParts(source).empty()) return std::nullopt;
  const bool share_ops = source.dialect().IsOrExtends(made.dialect());
  const std::vector<NodeLink> by_name = share_ops ? LinkByBorders(source, made) : std::vector<NodeLink>();
  const std::vector<NodeLink> by_weights =
      share_ops ? LinkByEqualWeights(source, made, interrupt) : std::vector<NodeLink>();
  if (by_name.empty()) {
    std::string mismatch = WhyNotCompiledFrom(source, made, !by_weights.empty());
    if (!mismatch.empty())
      return OpaqueLinks{{}, std::vector<Fate>(source.node_count(), Fate::kUnknown), std::move(mismatch)};
  }
  OpaqueLinker linker(source, made, interrupt);
  for (const NodeLink& link : by_name) linker.Link(link);
  for (const NodeLink& link : by_weights) linker.Link(link);
  linker.LinkByOrder();
  return std::move(linker).Finish();
}

}  // namespace oplens::matching

namespace oplens {

void Lineage::Adopt(matching::OpaqueLinks found) {
  mismatch_ = std::move(found.mismatch);
  fates_ = std::move(found.fates);
  for (const auto& [made, source, evidence] : found.links) {
    Slice<Link>& run = runs_[Index(made)];
    const uint32_t link = links_.Add({source, evidence});
    if (run.count++ > 0) continue;
    run.first = link;
    ++linked_count_;
  }
}

}  // namespace oplens
