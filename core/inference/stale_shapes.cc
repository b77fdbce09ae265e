#include "core/inference/stale_shapes.h"

#include "core/inference/single_node.h"
#include "core/ir/bodies.h"
#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"

namespace oplens::inference {
namespace {

// The depth from which a stale record is believed.
constexpr uint32_t kBelieved = 2;
// The further rounds that a late clash may need: one for each step that an optimiser takes by default.
constexpr uint32_t kMostRounds = 10;
// How many nodes back the search for a record goes, so that a long chain without any stays cheap.
constexpr uint32_t kFarthestRecord = 16;

bool IsInClass(const Op& op, string_view name) { return op.schema && op.schema->HasClass(name); }

}  // namespace

bool StaleShapes::IsStated(ValueId value, TypeId type) const {
  const auto states = [](Dim size, Dim recorded) { return !size.is_number() || size == recorded; };
  return !records_.empty() && types_[record(value)].has_rank &&
         std::ranges::equal(types_.Dims(type), types_.Dims(record(value)), states);
}

bool StaleShapes::ShowsOnLoading(ValueId value) {
  if (records_.empty() || !stale_.empty()) return false;
  if (!shows_on_loading_.empty()) return shows_on_loading_[Index(value)];
  for (const ValueId id : model_.values()) {
    const bool is_fed = model_[id].graph == kMainGraph && model_[id].producer == kNoNode;
    shows_on_loading_.push_back(is_fed || ElementCount(types_.holder(), record(id)).has_value());
  }
  const auto serves = [&](ValueId input) {
    if (input == kNoValue || model_[input].constant != kNoConstant) return true;
    const bool may_hold_sizes =
        model_[input].producer != kNoNode && types_.Element(model_[input].type) == ElementType::kInt64;
    return shows_on_loading_[Index(input)] && !may_hold_sizes;
  };
  for (const NodeId node : model_.nodes()) {
    const Op& op = model_.op(node);
    if (op.domain != kEmptyString || !BodiesOf(model_, node).empty()) continue;
    if (!std::ranges::all_of(model_.inputs(node), serves)) continue;
    for (const ValueId output : model_.outputs(node)) {
      if (output != kNoValue) shows_on_loading_[Index(output)] = true;
    }
  }
  return shows_on_loading_[Index(value)];
}

bool StaleShapes::Broadcast(TypeId a, TypeId b) const {
  const std::span<const Dim> first = types_.Dims(a), second = types_.Dims(b);
  const auto fit = [](Dim x, Dim y) {
    return x == y || !x.is_number() || !y.is_number() || x.number() == 1 || y.number() == 1;
  };
  const auto [left, right] = std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend(), fit);
  return left == first.rend() || right == second.rend();
}

bool StaleShapes::ComputesSizes(NodeId node) const {
  const std::span<const ValueId> inputs = model_.inputs(node);
  return std::ranges::any_of(inputs.subspan(std::min<size_t>(1, inputs.size())), [&](ValueId input) {
    if (input == kNoValue || model_[input].producer == kNoNode || model_[input].constant != kNoConstant) return false;
    return types_.Element(model_[input].type) == ElementType::kInt64;
  });
}

// Whether a runtime knows its sizes. Those of a value with no record come from the nodes before it.
bool StaleShapes::IsInSight(ValueId value) const {
  for (uint32_t steps = 0; value != kNoValue; ++steps) {
    if (types_[record(value)].has_rank) return IsStated(value, model_[value].type);
    const NodeId producer = model_[value].producer;
    if (producer == kNoNode || model_.inputs(producer).empty() || steps == kFarthestRecord) break;
    if (ComputesSizes(producer)) return false;
    value = model_.inputs(producer).front();
  }
  return true;
}

// Whether an optimiser may drop the node, or fold its constants into those before it. One record then goes too.
bool StaleShapes::MayBeMerged(NodeId node, const Belief& input) const {
  const Op& op = model_.op(node);
  const auto is_constant = [&](ValueId value) { return value != kNoValue && model_[value].constant != kNoConstant; };
  if (IsInClass(op, "elementwise") || IsInClass(op, "normalization")) {
    return input.takes_constants && std::ranges::any_of(model_.inputs(node), is_constant);
  }
  const auto computes = [&](string_view name) { return IsInClass(op, name); };
  return std::ranges::none_of(std::array{"activation", "convolution", "matmul", "pooling", "reduction"}, computes);
}

// Whether nothing contradicts its record, be its producer's stale inputs set aside or believed.
bool StaleShapes::SurvivesFirstRound(ValueId value) {
  const NodeId node = model_[value].producer;
  const auto integers = [&](ValueId input) {
    return model_[input].constant == kNoConstant ? std::nullopt : ReadIntegers(model_, model_[input].constant);
  };
  const auto agrees = [](Dim inferred, Dim recorded) {
    return inferred == recorded || !inferred.is_number() || !recorded.is_number();
  };
  const auto survives = [&](bool is_believed) {
    const auto type_of = [&](ValueId input) {
      if (!stale_.contains(input)) return model_[input].type;
      return is_believed ? record(input) : types_.Either(record(input), model_[input].type);
    };
    const auto sizes = InferShapeAlone(model_, node, value, type_of, integers, [](string_view) { return false; });
    return sizes && std::ranges::equal(*sizes, types_.Dims(record(value)), agrees);
  };
  const auto is_stale = [&](ValueId input) { return stale_.contains(input); };
  return std::ranges::any_of(model_.inputs(node), is_stale) && survives(false) && survives(true);
}

// The nearer operand gets its true shape while the farther one is still believed.
void StaleShapes::CheckClash(NodeId node, ValueId near, ValueId far) {
  const auto believed = beliefs_.find(far);
  if (near == kNoValue || believed == beliefs_.end() || believed->second.source != far) return;
  const Belief farther = believed->second, nearer = beliefs_.contains(near) ? beliefs_.at(near) : Belief();
  if (farther.depth < nearer.depth + kBelieved || Broadcast(model_[near].type, record(far))) return;
  const std::string harm = absl::StrCat("and meets ", TypeText(model_, model_[near].type));
  Note(node, far, harm);
  // A record of another rank is dropped whole, which hurries the later ones.
  if (types_.Dims(record(far)).size() != types_.Dims(stale_.at(far)).size()) return;
  if (nearer.depth == 0 && !noted_rounds_.contains(faults::kStaleShapeClash.name)) {
    if (!Broadcast(record(near), record(far)) && SurvivesFirstRound(far))
      Note(node, far, harm, faults::kStaleShapeClash);
  } else if (nearer.source == near && nearer.is_correctable && nearer.depth <= kMostRounds &&
             farther.firm_depth >= nearer.firm_depth + kBelieved) {
    Note(node, far, harm, faults::kLateShapeClash, nearer.depth);
  }
}

void StaleShapes::Visit(NodeId node) {
  Belief deepest;
  uint32_t least_depth = UINT32_MAX;
  const bool computes_sizes = ComputesSizes(node);
  bool is_correctable = !computes_sizes;
  bool is_in_sight = true;  // The runtime knows the sizes that would show a stale result.
  bool has_sound_tensor = false;
  for (const ValueId input : model_.inputs(node)) {
    const auto found = beliefs_.find(input);
    if (found == beliefs_.end()) {
      is_in_sight &= IsInSight(input);
      has_sound_tensor |=
          input != kNoValue && model_[input].constant == kNoConstant && types_.Dims(model_[input].type).size() > 1;
      continue;
    }
    least_depth = std::min(least_depth, found->second.depth);
    is_correctable &= found->second.is_correctable;
    if (found->second.depth > deepest.depth) deepest = found->second;
  }
  const Op& op = model_.op(node);
  const bool is_nested = model_[model_[node].graph].kind == GraphKind::kNested;
  if (deepest.depth >= kBelieved) {
    if (const std::span<const ValueId> pair = model_.inputs(node);
        pair.size() == 2 && model_[node].graph == kMainGraph && IsInClass(op, "elementwise") &&
        !IsInClass(op, "activation")) {
      CheckClash(node, pair[0], pair[1]);
      CheckClash(node, pair[1], pair[0]);
      has_sound_tensor &= pair[0] != deepest.source && pair[1] != deepest.source;
    }
    if (has_sound_tensor) least_depth = 0;
    // At some time the nearer operand has its true shape, and the farther one still its recorded shape.
    const uint32_t lead = deepest.depth - least_depth;
    if (IsInClass(op, "elementwise") ? lead >= kBelieved && !deepest.broadcasts : lead > 0) {
      Note(node, deepest.source, "and meets a value that is corrected earlier");
    }
    if (IsInClass(op, "shape")) Note(node, deepest.source, "and its shape is read");
    if (IsInClass(op, "matmul")) Note(node, deepest.source, "and an optimiser may reshape it to that");
    if (is_nested) Note(node, deepest.source, "and a nested graph reads it");
    if (op.body != kNoGraph) Note(node, deepest.source, "and a function reads it");
  }
  for (const ValueId output : model_.outputs(node)) {
    if (const auto stale = stale_.find(output); stale != stale_.end()) {
      // A call stands for several nodes.
      const bool skips_a_round = deepest.depth > 0 ? op.body != kNoGraph : !is_in_sight;
      const uint32_t depth = deepest.depth + (skips_a_round ? kBelieved : 1);
      const bool is_merged = MayBeMerged(node, deepest);
      beliefs_[output] = {.depth = depth,
                          .firm_depth = deepest.firm_depth + !is_merged,
                          .broadcasts = Broadcast(record(output), stale->second),
                          .source = output,
                          .is_correctable = is_correctable && is_in_sight,
                          .takes_constants = is_merged || IsInClass(op, "convolution") || IsInClass(op, "matmul") ||
                                             IsInClass(op, "activation")};
      if (is_nested && depth >= kBelieved) Note(node, output, "inside a nested graph");
      if (computes_sizes) Note(node, output, "and its sizes are computed");
      if (depth >= kBelieved && types_.Dims(record(output)).size() != types_.Dims(stale->second).size()) {
        Note(node, output, "and so with another rank");
      }
    } else if (output != kNoValue && deepest.depth > 0 && !IsStated(output, model_[output].type)) {
      // What is inferred from a believed shape, where the record is silent, stays as if it were recorded.
      (beliefs_[output] = deepest).depth += deepest.depth >= kBelieved;
    }
  }
}

void StaleShapes::CheckSharedShapes() {
  CheckSharedNames();
  absl::flat_hash_map<TypeId, ValueId> believed;  // The first value, by its recorded type.
  for (const ValueId value : model_.values()) {
    const auto belief = beliefs_.find(value);
    if (belief != beliefs_.end() && belief->second.source == value && belief->second.depth >= kBelieved) {
      believed.try_emplace(record(value), value);
    }
  }
  for (const ValueId value : model_.values()) {
    if (model_[value].producer == kNoNode || model_[value].constant != kNoConstant) continue;
    const auto own = stale_.find(value);
    const auto other = believed.find(own == stale_.end() ? model_[value].type : record(value));
    const TypeId type = own == stale_.end() ? model_[value].type : own->second;
    if (other == believed.end() || !types_.ShapesClash(type, stale_.at(other->second))) continue;
    Note(model_[other->second].producer, other->second, "like a value of another size");
  }
}

// Records that name their open sizes alike are believed to have one shape, even if none of them can be refuted.
void StaleShapes::CheckSharedNames() {
  absl::flat_hash_map<TypeId, ValueId> first;  // By its recorded type.
  for (const ValueId value : model_.values()) {
    const std::span<const Dim> sizes = types_.Dims(record(value));
    if (model_[value].producer == kNoNode || std::ranges::all_of(sizes, &Dim::is_number)) continue;
    if (std::ranges::any_of(sizes, &Dim::is_unknown)) continue;
    const ValueId other = first.try_emplace(record(value), value).first->second;
    if (types_.ShapesClash(model_[value].type, model_[other].type))
      Note(model_[value].producer, value, "like a value of another size");
  }
}

void StaleShapes::Note(NodeId node, ValueId value, string_view harm, const FaultKind& kind, uint32_t rounds) {
  const auto [noted, is_new] = noted_rounds_.try_emplace(kind.name, rounds);
  if (!is_new && noted->second <= rounds) return;
  noted->second = rounds;
  Fault fault = MakeFault(kind, node, value, Quoted(model_[model_[value].name]), " is wrongly recorded as ",
                          TypeText(model_, record(value)), ", ", harm);
  fault.rounds = rounds;
  findings_.Add(std::move(fault));
}

}  // namespace oplens::inference
