#include "core/diff/node_changes.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "core/diff/conventions.h"
#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

using Aspect = Change::Aspect;

// "filter", "values 2", or "input 3" for one that the catalog does not name.
std::string OperandName(const Model& model, NodeId node, Side side, size_t position) {
  size_t rest = position;
  for (const OperandGroup& group : GroupOperands(model, node, side)) {
    if (rest < group.values.size() && group.schema) {
      return group.schema->arity == Arity::kVariadic ? absl::StrCat(group.schema->name, " ", rest) : group.schema->name;
    }
    rest -= std::min(rest, group.values.size());
  }
  return absl::StrCat(side == Side::kInputs ? "input " : "output ", position);
}

std::string OpText(const Model& model, const Op& op) {
  return absl::StrCat(model[op.domain], op.domain == kEmptyString ? "" : ".", model[op.name]);
}

// Its short lists of int32 are quantized biases, and not shapes.
bool ReadsOnlyTrainedValues(const Model& model, NodeId node) {
  const OpSchema* schema = model.op(node).schema;
  return schema && std::ranges::any_of(schema->inputs, NamesAScale, &OperandSchema::name);
}

bool IsReadEarly(const Model& model, NodeId node, ValueId value) {
  const NodeId producer = model[value].producer;
  return producer != kNoNode && producer >= node;
}

ValueId At(std::span<const ValueId> values, size_t position) {
  return position < values.size() ? values[position] : kNoValue;
}

}  // namespace

NodeComparer::NodeComparer(Counterparts& counterparts, ValueComparer& values, RemainderComparer& remainders)
    : counterparts_(counterparts),
      values_(values),
      remainders_(remainders),
      old_model_(counterparts.old_model),
      new_model_(counterparts.new_model),
      run_in_file_order_(RunsInFileOrder(old_model_) && RunsInFileOrder(new_model_)),
      alike_(new_model_.op_count()) {}

Changes NodeComparer::Compare(NodeId was, NodeId is) {
  counterparts_.matcher.Poll();
  old_node_ = was;
  new_node_ = is;
  const bool is_known_alike = IsKnownAlike();
  const bool has_same_op = is_known_alike || CompareOps();
  if (has_same_op && !is_known_alike) CompareOptions();
  if (changes_.empty() && !is_known_alike) {
    alike_[Index(new_model_[is].op)] = {old_model_[was].op, old_model_[was].attributes, new_model_[is].attributes};
  }
  // A runtime then gives the kernel zeros, where a table gives the defaults.
  if (const bool lacks = new_model_.lacks_options(is); has_same_op && lacks != old_model_.lacks_options(was)) {
    changes_.push_back({Aspect::kOption, "table of options", lacks ? "present" : "", lacks ? "" : "present"});
  }
  if (has_same_op) remainders_.Compare(was, is, [] { return std::string(); }, changes_);
  const size_t old_count = old_model_.inputs(was).size(), new_count = new_model_.inputs(is).size();
  for (size_t i = 0; i < std::max(old_count, new_count); ++i) CompareInput(i);
  // Some kernels refuse an omitted operand that they would do without.
  if (run_in_file_order_ && old_count != new_count && changes_.empty()) {
    changes_.push_back({Aspect::kInput, "inputs", absl::StrCat(old_count), absl::StrCat(new_count)});
  }
  CompareControlInputs();
  CompareOutputs();
  CompareIntermediates();
  ComparePlaces();
  return std::exchange(changes_, {});
}

bool NodeComparer::IsKnownAlike() const {
  const Node &was = old_model_[old_node_], &is = new_model_[new_node_];
  const std::optional<Alike>& alike = alike_[Index(is.op)];
  return alike && alike->old_op == was.op &&
         matching::AreIdentical(old_model_, alike->old_attributes, was.attributes) &&
         matching::AreIdentical(new_model_, alike->new_attributes, is.attributes);
}

// Whether it is the same op, in whatever version.
bool NodeComparer::CompareOps() {
  const Op &was = old_model_.op(old_node_), &is = new_model_.op(new_node_);
  // A function's name is often generated.
  const bool are_calls = was.body != kNoGraph && is.body != kNoGraph;
  if (are_calls ? !counterparts_.AreSame(was.body, is.body)
                : was.body != is.body || old_model_[was.name] != new_model_[is.name] ||
                      old_model_[was.domain] != new_model_[is.domain]) {
    Change& change = changes_.emplace_back(Change{Aspect::kOp, "op", OpText(old_model_, was), OpText(new_model_, is)});
    if (change.old_value == change.new_value) change.note = "another function of the same name";
    return false;
  }
  if (was.version != is.version && new_model_.metadata().opsets.empty()) {  // An opset is reported once.
    changes_.push_back({Aspect::kOp, "version", absl::StrCat(was.version), absl::StrCat(is.version)});
  }
  return true;
}

void NodeComparer::CompareOptions() {
  const Op &old_op = old_model_.op(old_node_), &new_op = new_model_.op(new_node_);
  const auto is_plainly_equal = [&](const Attribute& was, const Attribute& is) {
    return (is.kind != AttributeKind::kTensor || are_operands_) && old_model_[was.name] == new_model_[is.name] &&
           AreEqual(was, is);
  };
  const bool have_same_defaults = old_op.schema == new_op.schema || old_op.defaults.count + new_op.defaults.count == 0;
  if (have_same_defaults && std::ranges::equal(old_model_[old_model_[old_node_].attributes],
                                               new_model_[new_model_[new_node_].attributes], is_plainly_equal)) {
    return;
  }
  // A damaged file may repeat a name.
  std::map<string_view, std::array<std::vector<const Attribute*>, 2>> by_name;
  ForEachAttribute(old_model_, old_node_,
                   [&](const Attribute& was) { by_name[old_model_[was.name]][0].push_back(&was); });
  ForEachAttribute(new_model_, new_node_, [&](const Attribute& is) { by_name[new_model_[is.name]][1].push_back(&is); });
  for (auto& [name, both] : by_name) {
    if (matching::IsBookkeeping(name)) continue;
    const size_t count = std::max(both[0].size(), both[1].size());
    for (std::vector<const Attribute*>& side : both) side.resize(count);
    for (size_t i = 0; i < count; ++i) CompareOption(both[0][i], both[1][i]);
  }
}

// But for the elements of tensors.
bool NodeComparer::AreEqual(const Attribute& was, const Attribute& is) {
  if (was.kind != is.kind || was.is_list != is.is_list) return false;
  matching::Traits &old_flow = counterparts_.matcher.before.flow, &new_flow = counterparts_.matcher.after.flow;
  return std::ranges::equal(old_model_.items(was), new_model_.items(is), [&](Word old_word, Word new_word) {
    switch (is.kind) {
      case AttributeKind::kString:
      case AttributeKind::kReference:
      case AttributeKind::kJson:
        return old_model_[StringId(old_word)] == new_model_[StringId(new_word)];
      case AttributeKind::kType:
        return old_flow.TypeHash(TypeId(old_word)) == new_flow.TypeHash(TypeId(new_word));
      case AttributeKind::kTensor:
        return old_flow.TypeHash(old_model_[ConstantId(old_word)].type) ==
               new_flow.TypeHash(new_model_[ConstantId(new_word)].type);
      case AttributeKind::kGraph:
        return counterparts_.AreSame(GraphId(old_word), GraphId(new_word));
      default:
        return old_word == new_word;
    }
  });
}

void NodeComparer::CompareOption(const Attribute* was, const Attribute* is) {
  const auto name = [&] { return std::string(is ? new_model_[is->name] : old_model_[was->name]); };
  if (was && is && is->kind == AttributeKind::kTensor && was->kind == is->kind && are_operands_) return;
  if (!was || !is || !AreEqual(*was, *is)) {
    Change change{Aspect::kOption, name(), was ? AttributeText(old_model_, *was) : "",
                  is ? AttributeText(new_model_, *is) : ""};
    if (change.old_value == change.new_value) {
      change.note = !was                                ? "added, and empty"
                    : !is                               ? "removed, and was empty"
                    : is->kind == AttributeKind::kGraph ? "another graph of the same name"
                                                        : "of another type";
    }
    return changes_.push_back(std::move(change));
  }
  if (is->kind != AttributeKind::kTensor) return;
  const std::span<const Word> olds = old_model_.items(*was), news = new_model_.items(*is);
  for (size_t i = 0; i < news.size(); ++i)
    values_.CompareConstants(ConstantId(olds[i]), ConstantId(news[i]), name, changes_);
}

void NodeComparer::CompareInput(size_t position) {
  const ValueId was = At(old_model_.inputs(old_node_), position), is = At(new_model_.inputs(new_node_), position);
  const auto name = [&] {
    return is == kNoValue ? OperandName(old_model_, old_node_, Side::kInputs, position)
                          : OperandName(new_model_, new_node_, Side::kInputs, position);
  };
  const size_t count = changes_.size();
  if (!values_.CompareOperands(was, is, name, changes_) || is == kNoValue) return;
  for (Change& change : std::span(changes_).subspan(count)) {
    if (change.is_setting && (NamesAScale(change.subject) || ReadsOnlyTrainedValues(new_model_, new_node_)))
      change.is_setting = false;
  }
  if (new_model_[is].constant != kNoConstant) {
    return CompareConstantNodes(old_model_[was].producer, new_model_[is].producer, name);
  }
  if (!run_in_file_order_) return;
  if (const bool is_early = IsReadEarly(new_model_, new_node_, is);
      is_early != IsReadEarly(old_model_, old_node_, was)) {
    changes_.push_back({Aspect::kGraph, name(), is_early ? "computed before" : "computed after",
                        is_early ? "computed after" : "computed before"});
  }
}

// What a node that yields a constant has besides its elements: in TensorFlow a type, a device and control inputs.
void NodeComparer::CompareConstantNodes(NodeId was, NodeId is, NameMaker operand) {
  if (was == kNoNode || is == kNoNode) return;
  const NodeId old_reader = std::exchange(old_node_, was), new_reader = std::exchange(new_node_, is);
  const size_t count = changes_.size();
  are_operands_ = true;
  const bool has_more = old_model_[was].attributes.count > 1 || new_model_[is].attributes.count > 1;
  const bool has_same_type = std::ranges::count(changes_, Aspect::kType, &Change::aspect) == 0;
  if (CompareOps() && has_more && has_same_type) CompareOptions();
  for (size_t i = 0; i < std::max(old_model_.inputs(was).size(), new_model_.inputs(is).size()); ++i) {
    const ValueId old_input = At(old_model_.inputs(was), i), new_input = At(new_model_.inputs(is), i);
    values_.CompareOperands(old_input, new_input, [] { return std::string("input"); }, changes_);
  }
  CompareControlInputs();
  are_operands_ = false;
  old_node_ = old_reader;
  new_node_ = new_reader;
  for (Change& change : std::span(changes_).subspan(count))
    change.subject = absl::StrCat(operand(), " ", change.subject);
}

void NodeComparer::CompareControlInputs() {
  if (old_model_[old_node_].control_inputs.count + new_model_[new_node_].control_inputs.count == 0) return;
  // Those that both models have, as nodes of the new one.
  std::vector<NodeId> olds, news;
  for (const NodeId node : old_model_[old_model_[old_node_].control_inputs]) {
    if (counterparts_.nodes.NewOf(node) != kNoNode) olds.push_back(counterparts_.nodes.NewOf(node));
  }
  for (const NodeId node : new_model_[new_model_[new_node_].control_inputs]) {
    if (counterparts_.nodes.OldOf(node) != kNoNode) news.push_back(node);
  }
  std::ranges::sort(olds);
  std::ranges::sort(news);
  if (olds == news) return;
  const auto name = [&](std::string* out, NodeId node) { absl::StrAppend(out, new_model_[new_model_[node].name]); };
  changes_.push_back(
      {Aspect::kInput, "control inputs", absl::StrJoin(olds, ", ", name), absl::StrJoin(news, ", ", name)});
}

void NodeComparer::CompareOutputs() {
  const std::span<const ValueId> olds = old_model_.outputs(old_node_), news = new_model_.outputs(new_node_);
  if (olds.size() != news.size()) {
    changes_.push_back({Aspect::kType, "outputs", absl::StrCat(olds.size()), absl::StrCat(news.size())});
  }
  for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i) {
    const auto name = [&] { return news.size() == 1 ? "output" : absl::StrCat("output ", i); };
    if (olds[i] == kNoValue || news[i] == kNoValue) {
      values_.CompareOperands(olds[i], news[i], name, changes_);
    } else if (run_in_file_order_) {  // Where a result can also have stored elements, or another writer.
      const bool is_shared = old_model_[olds[i]].producer != old_node_ || new_model_[news[i]].producer != new_node_;
      if (is_shared) values_.CompareOperands(olds[i], news[i], name, changes_);
      values_.CompareWhole(olds[i], news[i], name, changes_);
    } else {
      values_.CompareRecords(olds[i], news[i], name, changes_);
    }
  }
}

void NodeComparer::CompareIntermediates() {
  const std::span<const ValueId> olds = old_model_.intermediates(old_node_), news = new_model_.intermediates(new_node_);
  for (size_t i = 0; i < std::max(olds.size(), news.size()); ++i) {
    values_.CompareOperands(At(olds, i), At(news, i), [&] { return absl::StrCat("intermediate ", i); }, changes_);
  }
}

void NodeComparer::ComparePlaces() {
  const GraphId was = old_model_[old_node_].graph, is = new_model_[new_node_].graph;
  if (counterparts_.NewOf(was) == is) return;
  changes_.push_back({Aspect::kGraph, "place",
                      absl::StrCat(old_model_.Address(old_node_), " in ", GraphText(old_model_, was)),
                      absl::StrCat(new_model_.Address(new_node_), " in ", GraphText(new_model_, is))});
}

}  // namespace oplens
