#include "core/support/facts/measurer.h"

#include <cmath>

#include "core/inference/rules/axes.h"
#include "core/ir/topology.h"

namespace oplens {
namespace {

using Kind = Datum::Kind;
using Items = decltype(Reading::items);

constexpr double kFarthest = 1e9;  // Beyond any list, and still a whole number of 32 bits.

int64_t Whole(const Datum& datum) {
  return std::isnan(datum.number) ? 0 : std::clamp(datum.number, -kFarthest, kFarthest);
}
bool AreNumbers(const Reading& reading) { return std::ranges::all_of(reading.items, &Datum::is_number); }
Reading UnknownReading() { return {{Datum()}}; }

// The operands of the graph in an attribute.
std::span<const ValueId> Ports(const Subject& s, const OperandRef& ref) {
  const Attribute* called = s.model.FindAttribute(s.node, ref.name);
  if (!called || called->is_list || called->kind != AttributeKind::kGraph) return {};
  const Graph& graph = s.model[GraphId(called->word)];
  return s.model[ref.kind == OperandRef::Kind::kGraphInputs ? graph.inputs : graph.outputs];
}

// For a node whose first input is a variable's handle: the tensor that the first such node writes to it or reads.
std::span<const ValueId> FirstAccess(const Subject& s) {
  const std::span<const ValueId> inputs = s.model.inputs(s.node);
  if (inputs.empty() || inputs[0] == kNoValue) return {};
  const NodeId first = s.model.topology().consumers(inputs[0]).front();
  const std::span<const ValueId> accessed =
      s.model.inputs(first).size() > 1 ? s.model.inputs(first).subspan(1) : s.model.outputs(first);
  return accessed.first(std::min<size_t>(1, accessed.size()));
}

// The inputs of the node that computes the named operand, or else the first input that is not constant.
std::span<const ValueId> ProducerInputs(const Subject& s, const OperandRef& ref) {
  auto inputs = ref.name.empty() ? s.model.inputs(s.node) : OperandsNamed(s.model, s.node, ref.name);
  const auto is_computed = [&](ValueId input) { return input != kNoValue && s.model[input].constant == kNoConstant; };
  for (int step = 0; step < ref.producers; ++step) {
    const auto input = std::ranges::find_if(inputs, is_computed);
    if (input == inputs.end() || s.model[*input].producer == kNoNode) return {};
    inputs = s.model.inputs(s.model[*input].producer);
  }
  return inputs;
}

// An item that the list lacks is `missing`, or is left out.
void Pick(const Reading& positions, const std::optional<Datum>& missing, Reading& reading) {
  Items picked;
  for (const Datum& position : positions.items) {
    const std::optional<size_t> at = inference::ToAxis(Whole(position), reading.items.size());
    if (at || missing) picked.push_back(at ? reading.items[*at] : *missing);
  }
  reading = {std::move(picked), positions.is_list && positions.items.size() != 1};
}

void Skip(const Reading& positions, Reading& reading) {
  std::vector<bool> is_skipped(reading.items.size());
  for (const Datum& position : positions.items) {
    if (const std::optional<size_t> at = inference::ToAxis(Whole(position), is_skipped.size())) is_skipped[*at] = true;
  }
  Items kept;
  for (size_t i = 0; i < is_skipped.size(); ++i) {
    if (!is_skipped[i]) kept.push_back(reading.items[i]);
  }
  reading = {std::move(kept), true};
}

// Where a range ends or begins in a list of this length.
int64_t Bound(const Datum& bound, int64_t length) {
  return std::clamp<int64_t>(Whole(bound) < 0 ? Whole(bound) + length : Whole(bound), 0, length);
}

Datum Combine(const Datum& a, Key key, const Datum& b) {
  if (!a.is_number() || !b.is_number()) return {};
  const double x = a.number, y = b.number;
  const double result = key == Key::kTimes ? x * y : key == Key::kPlus ? x + y : key == Key::kMinus ? x - y : x / y;
  // Runtimes compute with scales in single precision.
  if (a.kind == Kind::kFloat || b.kind == Kind::kFloat) return {Kind::kFloat, static_cast<float>(result)};
  return {Kind::kNumber, result};
}

// A single number goes with every item of a list.
void Calculate(Key key, const Reading& other, Reading& reading) {
  if (reading.is_list && other.is_list && reading.items.size() != other.items.size()) {
    reading = UnknownReading();
    return;
  }
  if (!reading.is_list && other.is_list) reading = {Items(other.items.size(), reading.items[0]), true};
  for (size_t i = 0; i < reading.items.size(); ++i) {
    reading.items[i] = Combine(reading.items[i], key, other.items[other.is_list ? i : 0]);
  }
}

Reading Reduced(string_view how, const Reading& reading) {
  if (how == "count") return {{Datum{Kind::kNumber, static_cast<double>(reading.items.size())}}};
  if (!AreNumbers(reading)) return UnknownReading();
  if (how == "min" || how == "max") {
    if (reading.items.empty()) return {};
    const auto [least, greatest] = std::ranges::minmax(reading.items, {}, &Datum::number);
    return {{how == "min" ? least : greatest}};
  }
  Datum total{Kind::kNumber, how == "product" ? 1.0 : 0.0};
  for (const Datum& item : reading.items) total = Combine(total, how == "product" ? Key::kTimes : Key::kPlus, item);
  return {{total}};
}

}  // namespace

std::span<const Fact> AllFacts() {
  static const auto* const facts = [] {
    const std::array tables{kNodeFacts,     kKernelFacts,       kWindowFacts, kOperandFacts,
                            kConstantFacts, kQuantizationFacts, kGraphFacts};
    const auto all = std::views::join(tables);
    return new std::vector<Fact>(all.begin(), all.end());
  }();
  return *facts;
}

Datum ToDatum(const Literal::Item& item) {
  if (const std::string* text = std::get_if<std::string>(&item)) return {Kind::kText, 0, *text};
  if (const double* number = std::get_if<double>(&item)) return {Kind::kNumber, *number};
  return {Kind::kBool, std::get<bool>(item) ? 1.0 : 0.0};
}

Reading ToReading(const Literal& literal) {
  Reading reading{.is_list = literal.is_list};
  for (const Literal::Item& item : literal.items) reading.items.push_back(ToDatum(item));
  return reading;
}

std::span<const ValueId> Measurer::Resolve(const OperandRef& ref) const {
  using enum OperandRef::Kind;
  const std::span<const ValueId> all = ref.kind == kNamed            ? node_.Operands(ref.name)
                                       : ref.kind == kInputs         ? node_.inputs()
                                       : ref.kind == kOutputs        ? node_.outputs()
                                       : ref.kind == kIntermediates  ? subject().model.intermediates(subject().node)
                                       : ref.kind == kFirstAccess    ? FirstAccess(subject())
                                       : ref.kind == kProducerInputs ? ProducerInputs(subject(), ref)
                                                                     : Ports(subject(), ref);
  if (ref.first == 0 && !ref.is_single && !ref.follows_each) return all;
  const std::optional<size_t> first = inference::ToAxis(ref.first, all.size());
  const size_t at = first.value_or(all.size()) + (ref.follows_each ? each_.member * ref.step : 0);
  if (at >= all.size()) return {};
  return all.subspan(at, ref.is_single || ref.follows_each ? 1 : std::dynamic_extent);
}

bool Measurer::MayRead(Reads reads) {
  if (!subject().is_question) wanted_ = std::max(wanted_, reads);
  return reads <= most_read_;
}

bool Measurer::AskFact(const Measure& measure, const Slot& slot, Reading& out) {
  const Takes takes = measure.fact->takes;
  if (slot.is_unknown) return out.Unknown(), true;
  if (slot.value == kNoValue && slot.ref && takes != Takes::kSlot) return false;
  Query query{node_, measure, slot.value};
  if (measure.with) {
    if (!MayResolve(*measure.with)) return out.Unknown(), true;
    const std::span<const ValueId> others = Resolve(*measure.with);
    if (others.empty() || others[0] == kNoValue) return false;
    query.with = others[0];
  }
  node_.reads_ = Reads::kTypes;
  node_.ignored_ = measure.Setting(Key::kIgnoring);
  measure.fact->measure(query, out);
  node_.meter().Tick(1 + out.items.size());
  if (!MayRead(node_.reads_)) out = UnknownReading();
  return true;
}

Reading Measurer::Take(const Measure& measure) {
  Reading all;
  ForEachReading(measure, [&](const Slot&, const Reading& reading) {
    all.is_list |= reading.is_list || !all.items.empty();
    all.items.insert(all.items.end(), reading.items.begin(), reading.items.end());
  });
  return all;
}

Reading Measurer::Take(const Argument& argument) {
  const Literal* literal = std::get_if<Literal>(&argument);
  return literal ? ToReading(*literal) : Take(std::get<Measure>(argument));
}

Reading Measurer::Positions(const Argument& argument, const Measure& measure, const Slot& slot, size_t length) {
  Reading positions = Take(argument);
  if (AreNumbers(positions)) return positions;
  const AxisRole* role = std::holds_alternative<Literal>(argument) ? FindAxisRole(positions.items[0].text) : nullptr;
  // A window's facts list only the spatial axes.
  const string_view layout = !role ? "" : measure.fact->takes == Takes::kNode ? "*" : node_.LayoutOf(slot.value);
  if (layout.empty()) return UnknownReading();
  positions = {.is_list = role->letters.size() > 1};
  for (const int64_t axis : AxesIn(layout, length, role->letters)) positions.Number(axis);
  return positions;
}

void Measurer::ApplySteps(const Measure& measure, const Slot& slot, Reading& reading) {
  const auto length = std::ssize(reading.items);
  int64_t dropped = 0;  // From the front, by `from`.
  for (const auto& [key, argument] : measure.steps) {
    if (key < Key::kSort || reading.is_unknown()) continue;
    if (reading.is_absent()) {
      if (key == Key::kDefault) reading = Take(argument);
      continue;
    }
    const bool picks = key == Key::kAt || key == Key::kSkip;
    const Reading given = picks ? Positions(argument, measure, slot, reading.items.size()) : Take(argument);
    if (given.is_unknown() || (key == Key::kOnly && !AreNumbers(reading)) || (picks && !AreNumbers(given))) {
      reading = UnknownReading();
    } else if (given.is_absent()) {
      if (key != Key::kSkip) reading = {};
    } else if (key == Key::kSort && given.items[0].number != 0) {
      AreNumbers(reading) ? void(std::ranges::sort(reading.items, {}, &Datum::number))
                          : void(std::ranges::fill(reading.items, Datum()));
    } else if (key == Key::kAt) {
      // A position that the model itself gives should be there.
      const Literal* fallback = measure.Setting(Key::kDefault);
      const Measure* source = std::get_if<Measure>(&argument);
      Pick(given, fallback ? ToDatum(fallback->items[0]) : source ? std::optional(Datum()) : std::nullopt, reading);
    } else if (key == Key::kSkip) {
      Skip(given, reading);
    } else if (key == Key::kFrom || key == Key::kTo) {
      if (given.is_list) reading = UnknownReading();
      if (given.is_list) continue;
      const auto bound = reading.items.begin() + std::max<int64_t>(Bound(given.items[0], length) - dropped, 0);
      if (key == Key::kFrom) dropped = bound - reading.items.begin();
      key == Key::kFrom ? reading.items.erase(reading.items.begin(), bound)
                        : reading.items.erase(bound, reading.items.end());
      reading.is_list = true;
    } else if (key == Key::kOnly) {
      reading = {Items(std::ranges::count(reading.items, given.items[0].number, &Datum::number), given.items[0]), true};
    } else if (key == Key::kReduce) {
      reading = Reduced(given.items[0].text, reading);
    } else if (key == Key::kRound) {
      for (Datum& item : reading.items)
        item.number = given.items[0].text == "up" ? std::ceil(item.number) : std::floor(item.number);
    } else if (key >= Key::kTimes) {
      Calculate(key, given, reading);
    }
  }
}

}  // namespace oplens
