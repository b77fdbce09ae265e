#include "core/support/rewrite/rewriter.h"

namespace oplens {

Rewriter::Rewriter(const JudgedGraph& input, bool has_origins, StateOf state_of, WorkMeter& meter,
                   const Interrupt& interrupt)
    : result_{input}, has_origins_(has_origins), state_of_(std::move(state_of)), meter_(meter), interrupt_(interrupt) {}

std::vector<bool> Rewriter::Select(const Selector& selector, NodeState worst_allowed) {
  std::vector<bool> selected;
  for (const NodeId node : oplens::Select(graph(), selector, meter_)) {
    if (worst_allowed != NodeState::kRefused && StateOfNode(node) > worst_allowed) continue;
    if (selected.empty()) selected.resize(model().node_count());
    selected[Index(node)] = true;
  }
  return selected;
}

void Rewriter::CopyModel() {
  result_.graph.model = &builder_.emplace(model(), interrupt_).model();
  std::ranges::copy(model().nodes(), std::back_inserter(result_.anchors));
  if (has_origins_) return;
  OriginTable& origins = builder().origins() = OriginTable();
  for (const NodeId node : model().nodes()) {
    builder()[node].origin = origins.Single({.id = Index(node), .name = model()[node].name});
  }
}

void Rewriter::Rebuild(absl::FunctionRef<void(NodeId)> visit) {
  if (!builder_) CopyModel();
  old_graph_count_ = model().graph_count();
  for (const NodeId node : model().nodes()) {
    meter_.Tick();
    visit(node);
  }
  std::ranges::stable_sort(in_new_graphs_, {}, [](const auto& entry) { return entry.first.graph; });
  for (const auto& [node, anchor] : std::exchange(in_new_graphs_, {})) Append(node, kNoNode, anchor);
  NodeList next = std::exchange(next_, {});
  builder().ReplaceNodes(std::move(next.nodes), next.former);
  result_.anchors = std::move(next.anchors);
  ApplyRedirects();
  NoteChange();
}

void Rewriter::NoteChange() {
  JudgedGraph& changed = result_.graph;
  changed.AddMissingPlans();
  if (!changed.folds.empty()) changed.folds.resize(model().value_count());
  changed.fingerprint_table = std::make_shared<std::optional<Fingerprints>>();
}

void Rewriter::Append(const Node& node, NodeId former, NodeId anchor) {
  for (const NodeId kept : std::span(next_.former).subspan(next_.nodes.size())) next_.nodes.Add(model()[kept]);
  next_.nodes.Add(node);
  next_.former.push_back(former);
  next_.anchors.push_back(anchor);
}

void Rewriter::Keep(NodeId node) {
  if (next_.nodes.size() > 0) return Keep(node, model()[node]);
  next_.former.push_back(node);
  next_.anchors.push_back(result_.anchors[Index(node)]);
}

void Rewriter::Keep(NodeId node, const Node& changed) { Append(changed, node, result_.anchors[Index(node)]); }

void Rewriter::Add(const Node& node, NodeId anchor) {
  builder().Spend(sizeof node);
  anchor = result_.anchors[Index(anchor)];
  if (Index(node.graph) < old_graph_count_) return Append(node, kNoNode, anchor);
  in_new_graphs_.emplace_back(node, anchor);
}

Node Rewriter::Unfinished(Node node) {
  result_.unfinished = node.gap = builder().Intern("what the runtime makes of this node is not known");
  return node;
}

Node Rewriter::Tentative(Node node) {
  result_.tentative = node.gap = builder().Intern("the runtime may not make this node");
  return node;
}

ValueId Rewriter::Redirected(ValueId value) {
  const auto next = [&](ValueId from) { return Index(from) < redirects_.size() ? redirects_[Index(from)] : kNoValue; };
  ValueId last = value;
  while (next(last) != kNoValue) last = next(last);
  // Shortens the chain, so that a long run of identities stays linear.
  while (value != last) value = std::exchange(redirects_[Index(value)], last);
  return last;
}

void Rewriter::Redirect(ValueId from, ValueId to) {
  if (from == kNoValue || to == kNoValue || Redirected(to) == from || Redirected(from) != from) return;
  redirects_.resize(model().value_count(), kNoValue);
  redirects_[Index(from)] = to;
}

void Rewriter::ApplyRedirects() {
  if (redirects_.empty()) return;
  const auto redirect = [&](Slice<ValueId> values) {
    for (ValueId& value : builder()[values]) value = Redirected(value);
  };
  for (const NodeId node : model().nodes()) redirect(model()[node].inputs);
  for (const GraphId id : model().graphs()) redirect(model()[id].outputs);
  redirects_.clear();
}

ValueId Rewriter::AddValueLike(ValueId value) {
  if (value == kNoValue) return kNoValue;
  Value like = model()[value];
  like.producer = kNoNode;
  like.constant = kNoConstant;
  return builder().AddValue(like);
}

TypeId Rewriter::WithElement(TypeId type, ElementType element) {
  if (type == kUnknownType) return type;
  Type changed = model()[type];
  changed.element = element;
  const std::vector<Dim> dims(model()[changed.dims].begin(), model()[changed.dims].end());
  return builder().InternType(changed, dims);
}

OpId Rewriter::OpNamed(const std::string& name) {
  const auto [entry, is_new] = new_ops_.try_emplace(name);
  if (!is_new) return entry->second;
  const NamedOp op = OrThrow(FindQualifiedOp(name));
  const std::vector<Metadata::Opset>& imports = model().metadata().opsets;
  const auto imported = std::ranges::find(imports, op.domain, &Metadata::Opset::domain);
  const bool is_of_format = model().dialect().IsOrExtends(*op.dialect);
  const bool is_imported = is_of_format && imported != imports.end();
  const int opset = is_imported ? std::clamp<int64_t>(imported->version, 0, Dialect::kNewest) : Dialect::kNewest;
  const OpSchema* schema = op.dialect->FindOp(op.domain, op.name, opset);
  return entry->second = builder().AddOp({.domain = builder().Intern(op.domain),
                                          .name = builder().Intern(op.name),
                                          .version = is_imported ? opset : std::max(schema ? schema->since : 0, 1),
                                          .schema = schema,
                                          .dialect = is_of_format ? nullptr : op.dialect});
}

std::vector<Attribute> Rewriter::MakeAttributes(NodeId node, const NewAttributes& attributes) {
  std::vector<Attribute> made;
  for (const auto& [name, measures] : attributes) {
    Evaluator evaluator(graph().SubjectOf(node), meter_);
    Reading all;
    for (const Measure& measure : measures) {
      std::ranges::copy(evaluator.Read(measure).items, std::back_inserter(all.items));
    }
    if (!all.items.empty()) made.push_back(MakeAttribute(builder(), name, all));
  }
  return made;
}

void Rewriter::InferTypes() {
  if (!builder_) CopyModel();
  InferValues(builder());
  NoteChange();
}

KnownValues Rewriter::Compute(const std::vector<bool>& nodes) {
  if (!builder_) CopyModel();
  return InferValuesOf(builder(), nodes);
}

Rewritten Rewriter::Finish() && {
  if (builder_) {
    absl::StatusOr<std::shared_ptr<const Model>> finished = std::move(*builder_).Finish();
    if (!finished.ok()) throw StatusError(About("rewriting the graph", finished.status()));
    result_.copy = *std::move(finished);
  }
  return std::move(result_);
}

Attribute MakeAttribute(ModelBuilder& builder, string_view name, const Reading& reading) {
  const auto has = [&](Datum::Kind kind) { return std::ranges::count(reading.items, kind, &Datum::kind) > 0; };
  // A reference is a value that only a caller could supply, which facts take as unknown.
  if (has(Datum::Kind::kUnknown)) return {builder.Intern(name), AttributeKind::kReference};
  const bool is_text = has(Datum::Kind::kText);
  // Copied first, since interning may move the text of this model's own attributes.
  std::vector<std::string> texts;
  std::vector<Word> words;
  for (const Datum& item : reading.items) texts.emplace_back(item.text), words.push_back(ToWord(item.number));
  for (size_t i = 0; is_text && i < texts.size(); ++i) words[i] = ToWord(builder.Intern(texts[i]));
  const AttributeKind kind = is_text ? AttributeKind::kString : AttributeKind::kDouble;
  if (!reading.is_list && words.size() == 1) return {builder.Intern(name), kind, false, words[0]};
  return builder.ListAttribute(builder.Intern(name), kind, words);
}

}  // namespace oplens
