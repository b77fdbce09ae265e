// Rewrites that put a copy of a graph in the place of the node that runs it.
#include "core/ir/bodies.h"
#include "core/ir/tensor_data.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// Calls within calls multiply the copies. Past these limits a call stays, and its verdict is unknown.
constexpr int kMostDepth = 128;
constexpr int64_t kWorkForAnyModel = 2'000'000;  // In nodes, operands and attributes.
constexpr int64_t kWorkPerNodeOrValue = 16;

// The graph that takes a node's place, and how many of the node's inputs come before its arguments.
struct Body {
  GraphId graph = kNoGraph;
  size_t first_argument = 0;
};

template <typename T>
std::vector<T> Copy(std::span<const T> items) {
  return {items.begin(), items.end()};
}

class Inliner {
 public:
  // `bodies` has an entry for each node.
  Inliner(Rewriter& rewriter, std::vector<Body> bodies)
      : rewriter_(rewriter),
        bodies_(std::move(bodies)),
        work_left_(kWorkForAnyModel + kWorkPerNodeOrValue * (int64_t{model().node_count()} + model().value_count())) {}

  void Run() && {
    const std::vector<bool> ran = RunningGraphs(model());
    // A graph that is about to be copied needs no work of its own.
    const std::vector<bool> stays =
        RunningGraphs(model(), [&](NodeId node) { return bodies_[Index(node)].graph != kNoGraph; });
    rewriter_.Rebuild([&](NodeId node) {
      if (bodies_[Index(node)].graph == kNoGraph || !stays[Index(model()[node].graph)]) return rewriter_.Keep(node);
      const int64_t work = WorkOf(bodies_[Index(node)].graph, 0);
      if (work > work_left_) return rewriter_.Keep(node, rewriter_.Unfinished(model()[node]));
      work_left_ -= work;
      Expand(node, model()[node]);
    });
    const std::vector<bool> runs = RunningGraphs(model());
    rewriter_.Rebuild([&](NodeId node) {
      const uint32_t graph = Index(model()[node].graph);
      if (graph >= ran.size() || !ran[graph] || runs[graph]) rewriter_.Keep(node);
    });
    rewriter_.InferTypes();
  }

 private:
  // One copy of a body.
  struct Frame {
    Node call;
    bool is_function = false;
    absl::flat_hash_map<ValueId, ValueId> values;
    absl::flat_hash_map<GraphId, GraphId> graphs;  // The body and those nested in it, with where their nodes go.
  };

  const Model& model() const { return rewriter_.model(); }
  ModelBuilder& builder() { return rewriter_.builder(); }

  // What a copy of the graph costs, with the calls in it. Known beforehand, so that a hopeless call costs nothing.
  int64_t WorkOf(GraphId graph, int depth) {
    constexpr int64_t kEndless = INT64_MAX / 4;
    if (depth > kMostDepth) return kEndless;
    if (const auto [known, is_new] = work_.try_emplace(graph, kEndless); !is_new) return known->second;
    int64_t work = 1 + model()[graph].inputs.count + model()[graph].outputs.count;
    for (const NodeId id : model().nodes(graph)) {
      const Node& node = model()[id];
      work += 1 + node.inputs.count + node.outputs.count + node.attributes.count;
      for (const GraphId body : BodiesOf(model(), id)) {
        const bool is_copied = body == bodies_[Index(id)].graph || model()[body].kind == GraphKind::kNested;
        if (is_copied) work = std::min(kEndless, work + WorkOf(body, depth + 1));
      }
    }
    return work_[graph] = work;
  }

  // `call` is `original` as it reads in the place where it is being put.
  void Expand(NodeId original, Node call) {
    const Body body = bodies_[Index(original)];
    const Graph graph = model()[body.graph];
    Frame frame{call, graph.kind == GraphKind::kFunction};
    frame.graphs[body.graph] = call.graph;

    const std::span<const ValueId> arguments = model()[call.inputs];
    for (size_t i = body.first_argument; const ValueId parameter : model()[graph.inputs]) {
      frame.values[parameter] = i < arguments.size() ? arguments[i] : kNoValue;
      ++i;
    }
    const std::vector<ValueId> results = Copy(model()[call.outputs]);
    const std::vector<ValueId> returned = Copy(model()[graph.outputs]);
    for (size_t i = 0; i < std::min(results.size(), returned.size()); ++i) {
      if (results[i] == kNoValue || returned[i] == kNoValue) continue;
      const Value& value = model()[returned[i]];
      const bool is_computed = value.graph == body.graph && value.producer != kNoNode && value.constant == kNoConstant;
      if (is_computed && frame.values.try_emplace(returned[i], results[i]).second) continue;
      rewriter_.Redirect(results[i], CopyValue(returned[i], frame));
    }
    CopyNodes(body.graph, frame);
  }

  ValueId CopyValue(ValueId id, Frame& frame) {
    if (id == kNoValue) return id;
    if (const auto known = frame.values.find(id); known != frame.values.end()) return known->second;
    Value value = model()[id];
    const auto graph = frame.graphs.find(value.graph);
    if (graph == frame.graphs.end()) return id;  // A branch reads it from outside.
    value.graph = graph->second;
    return frame.values[id] = builder().AddValue(value);
  }

  Slice<ValueId> CopyValues(Slice<ValueId> values, Frame& frame) {
    std::vector<ValueId> copies = Copy(model()[values]);
    for (ValueId& value : copies) value = CopyValue(value, frame);
    return builder().AddOperands(copies);
  }

  GraphId CopyGraph(GraphId id, Frame& frame) {
    if (model()[id].kind != GraphKind::kNested) return id;
    const Graph graph = model()[id];
    const GraphId copy = frame.graphs[id] = builder().AddGraph({.name = graph.name, .kind = graph.kind});
    const Slice<ValueId> inputs = CopyValues(graph.inputs, frame);
    const Slice<ValueId> outputs = CopyValues(graph.outputs, frame);
    builder()[copy].inputs = inputs;
    builder()[copy].outputs = outputs;
    CopyNodes(id, frame);
    return copy;
  }

  // What the call, or else its function, gives for a reference.
  std::optional<Attribute> Resolve(const Attribute& reference, const Node& call) const {
    for (const Slice<Attribute> run : {call.attributes, model()[call.op].defaults}) {
      for (const Attribute& given : model()[run]) {
        if (model()[given.name] != model()[StringId(reference.word)]) continue;
        return Attribute{reference.name, given.kind, given.is_list, given.word};
      }
    }
    return std::nullopt;
  }

  Slice<Attribute> CopyAttributes(Slice<Attribute> attributes, Frame& frame) {
    std::vector<Attribute> copies;
    for (const Attribute& attribute : Copy(model()[attributes])) {
      if (attribute.kind == AttributeKind::kReference && frame.is_function) {
        rewriter_.meter().Tick(frame.call.attributes.count);
        if (const std::optional<Attribute> given = Resolve(attribute, frame.call)) copies.push_back(*given);
      } else if (attribute.kind == AttributeKind::kGraph) {
        std::vector<Word> graphs = Copy(model().items(attribute));
        for (Word& graph : graphs) graph = ToWord(CopyGraph(GraphId(graph), frame));
        copies.push_back(attribute.is_list ? builder().ListAttribute(attribute.name, attribute.kind, graphs)
                                           : Attribute{attribute.name, attribute.kind, false, graphs[0]});
      } else {
        copies.push_back(attribute);
      }
    }
    return builder().AddAttributes(copies);
  }

  void CopyNodes(GraphId graph, Frame& frame) {
    for (const NodeId id : model().nodes(graph)) {
      rewriter_.meter().Tick();
      Node node = model()[id];
      node.graph = frame.graphs[graph];
      node.origin = builder().origins().Add(node.origin, frame.call.origin);
      node.control_inputs = {};
      node.inputs = CopyValues(node.inputs, frame);
      node.outputs = CopyValues(node.outputs, frame);
      node.attributes = CopyAttributes(node.attributes, frame);
      // A branch within a branch reads this frame's values, so it waits for the next round.
      const GraphId body = bodies_[Index(id)].graph;
      const bool is_call = body != kNoGraph && model()[body].kind != GraphKind::kNested;
      is_call ? Expand(id, node) : rewriter_.Add(node, id);
    }
  }

  Rewriter& rewriter_;
  std::vector<Body> bodies_;
  int64_t work_left_;
  absl::flat_hash_map<GraphId, int64_t> work_;
};

// Returns whether any selected node of a graph that runs had a body to take its place.
bool InlineBodies(Rewriter& rewriter, const Rewrite& rewrite, absl::FunctionRef<Body(NodeId)> body_of) {
  const Model& model = rewriter.model();
  if (model.graph_count() == 1) return false;
  const std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return false;
  const std::vector<bool> runs = RunningGraphs(model);
  std::vector<Body> bodies(model.node_count());
  bool has_any = false;
  for (const NodeId node : model.nodes()) {
    if (!selected[Index(node)] || !runs[Index(model[node].graph)] || model[node].gap != kEmptyString) continue;
    bodies[Index(node)] = body_of(node);
    has_any |= bodies[Index(node)].graph != kNoGraph;
  }
  if (has_any) Inliner(rewriter, std::move(bodies)).Run();
  return has_any;
}

}  // namespace

void Inline(Rewriter& rewriter, const Rewrite& rewrite) {
  InlineBodies(rewriter, rewrite, [&](NodeId node) {
    return rewriter.graph().plan(node).is_native ? Body() : Body{rewriter.model().op(node).body};
  });
}

void TakeBranch(Rewriter& rewriter, const Rewrite& rewrite) {
  const auto taken_branch = [&](NodeId node) {
    const Model& model = rewriter.model();
    const std::vector<GraphId> branches = BodiesOf(model, node);  // "else" sorts before "then".
    const ValueId condition = model.inputs(node).empty() ? kNoValue : model.inputs(node)[0];
    if (branches.size() != 2 || condition == kNoValue || model[condition].constant == kNoConstant) return Body();
    const std::optional<std::vector<int64_t>> truth = ReadIntegers(model, model[condition].constant, 1);
    return truth && truth->size() == 1 ? Body{branches[truth->front() != 0 ? 1 : 0], 1} : Body();
  };
  for (int round = 0; round < kMostDepth && InlineBodies(rewriter, rewrite, taken_branch); ++round) continue;
}

}  // namespace oplens
