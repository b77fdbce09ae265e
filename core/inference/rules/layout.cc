// Ops that keep every element, and arrange them anew.

#include <numeric>
#include <tuple>

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

void Identity(NodeContext& call) { call.GiveWhole(0, call.Whole(0)); }

// The size that makes `others` hold as many elements as `whole`.
Term MissingFactor(Terms whole, const Terms& others) {
  Term divisor = 1;
  for (const Term size : others) {
    const auto same = std::ranges::find(whole, size);
    if (same == whole.end() || size == 0) {
      divisor = divisor * size;
    } else {
      whole.erase(same);
    }
  }
  const Term count = Product(whole);
  const Term factor = count / divisor;
  return factor * divisor == count ? factor : Term();
}

// The number of elements as a number times some symbols. The number is unknown if any size is.
struct Count {
  explicit Count(const Terms& sizes) {
    for (const Term size : sizes) size.is_symbol() ? AddFactors(size) : void(number = number * size);
  }

  // `12*batch` adds 12 to the number, and `batch` to the symbols.
  void AddFactors(Term size) {
    const Symbols::Polynomial sum = size.symbols()->Expand(size);
    if (sum.size() != 1) return symbols.push_back(size);
    number = number * sum.begin()->second;
    for (const StringId factor : sum.begin()->first) symbols.emplace_back(*size.symbols(), factor);
  }

  Term number = 1;
  Terms symbols;
};

// False if no input can have as many elements as `stated`, in which a size that is not known may be any.
bool MayHoldElements(NodeContext& call, const Terms& input, Terms stated) {
  const auto is_free = [](Term size) { return size == -1 || !size.is_known(); };
  const auto free_sizes = std::ranges::remove_if(stated, is_free);
  bool has_free_factor = !free_sizes.empty();
  stated.erase(free_sizes.begin(), free_sizes.end());
  Count from(input);
  const Count to(stated);
  for (const Term symbol : to.symbols) {
    const auto same = std::ranges::find(from.symbols, symbol);
    if (same == from.symbols.end()) {
      has_free_factor = true;
    } else {
      from.symbols.erase(same);
    }
  }
  if (to.number == 0) {
    // An input is not empty, but a size that the file does not name may be a count of matches.
    const auto may_be_zero = [&](Term size) { return call.types().symbols().IsHidden(size.dim()); };
    return !IsAtMost(1, from.number) || std::ranges::any_of(from.symbols, may_be_zero);
  }
  if (!from.number.is_integer() || !IsAtMost(1, to.number)) return true;
  const int64_t had = from.number.integer(), wanted = to.number.integer();
  if (has_free_factor) return !from.symbols.empty() || had % wanted == 0;
  if (from.symbols.empty() || had == 0) return had == wanted;
  if (wanted % had != 0) return false;
  if (from.symbols.size() == 1 && to.symbols.empty()) DemandEqual(call, from.symbols.front(), wanted / had);
  return true;
}

void Reshape(NodeContext& call) {
  const std::optional<Terms> input = call.Shape();
  std::optional<Terms> shape = call.List("shape");
  if (!shape || shape->size() > kHighestRank) return;
  if (call.Has("lone_zero_is_scalar") && shape->size() == 1 && shape->front() == 0) shape->clear();
  const bool zero_copies = call.Int("allowzero") != 1;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if ((*shape)[axis] != 0 || !zero_copies) continue;
    if (input && axis >= input->size()) {
      call.Misfit(faults::kParameterValue, "the new shape ", call.ListText(*shape), " copies the size of axis ", axis,
                  ", but ", call.Describe(0));
    }
    (*shape)[axis] = input && axis < input->size() ? (*input)[axis] : Term();
  }
  const auto is_negative = [](Term size) { return size.is_integer() && size.integer() < 0; };
  if (const auto open = std::ranges::count_if(*shape, is_negative);
      open > 1 || open != std::ranges::count(*shape, Term(-1))) {
    call.Misfit(faults::kParameterValue, "the new shape ", call.ListText(*shape),
                " may have one -1, and no other negative size");
  } else if (input && !MayHoldElements(call, *input, *shape)) {
    call.Misfit(faults::kOperandShapes, call.Describe(0), ", whose elements do not make the shape ",
                call.ListText(*shape));
    return call.Give(Terms(shape->size()));  // Either side may be wrong, so later nodes are not blamed too.
  }
  Terms known;
  for (Term& size : *shape) {
    size = AsSize(size);
    if (size.is_known()) known.push_back(size);
  }
  if (input && known.size() + 1 == shape->size()) {
    *std::ranges::find_if_not(*shape, &Term::is_known) = MissingFactor(*input, known);
  }
  call.Give(shape);
  KeepElements(call);
}

void Flatten(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  if (!shape) return call.Give(Terms(2));
  const std::optional<size_t> axis = CountOfAxes(call.Int("axis", 1), shape->size());
  if (!axis) {
    return call.Misfit(faults::kParameterValue, "axis ", call.Int("axis", 1),
                       " lies outside its input: ", call.Describe(0));
  }
  const std::span<const Term> sizes = *shape;
  call.Give(Terms{Product(sizes.first(*axis)), Product(sizes.subspan(*axis))});
  KeepElements(call);
}

void Squeeze(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  const std::optional<Terms> axes = call.Has("axes") ? call.List("axes") : Terms();
  if (!shape || !axes) return;
  AxisSet dropped;  // An axis may be named twice.
  bool are_known = true;
  for (const Term stated : *axes) {
    const std::optional<size_t> axis = CheckedAxis(call, stated, shape->size());
    if (axis) dropped.set(*axis);
    are_known &= axis.has_value();
    if (axis) DemandEqual(call, (*shape)[*axis], 1);
    if (!axis || !Differ((*shape)[*axis], 1)) continue;
    call.Misfit(faults::kOperandShapes, call.Describe(0), ", so its axis ", *axis, " is not of size 1 and cannot go");
  }
  if (!are_known && axes->size() > shape->size()) return;
  if (!are_known) return call.Give(Terms(shape->size() - axes->size()));
  Terms result;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    const Term size = (*shape)[axis];
    // Without axes all ones go. Runtimes disagree on whether an empty list means the same.
    if (axes->empty() && (!size.is_integer() || (size == 1 && call.Has("axes") && !call.Has("empty_means_all"))))
      return;
    if (axes->empty() ? size != 1 : !dropped[axis]) result.push_back(size);
  }
  call.Give(result);
  KeepElements(call);
}

void Unsqueeze(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  const std::optional<Terms> axes = call.List("axes");
  if (!shape || !axes) return;
  Terms result(shape->size() + axes->size());
  CheckedAxes(call, *axes, result.size());
  if (const std::optional<AxisSet> added = ToAxisSet(*axes, result.size())) {
    for (size_t axis = 0, next = 0; axis < result.size(); ++axis) result[axis] = (*added)[axis] ? 1 : (*shape)[next++];
  }
  call.Give(result);
  KeepElements(call);
}

void Transpose(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  std::optional<Terms> stated = call.Has("perm") ? call.List("perm") : Terms();
  if (!stated) return;
  if (!shape) return stated->empty() ? void() : call.Give(Terms(stated->size()));
  if (stated->empty()) {
    for (int64_t axis = std::ssize(*shape); axis-- > 0;) stated->emplace_back(axis);
  }
  const std::optional<Integers> order = ToAxes(*stated, shape->size());
  if (!order || order->size() != shape->size()) {
    if (!ToIntegers(*stated)) return;
    return call.Misfit(faults::kParameterValue, call.ListText(*stated), " is no order of its axes: ", call.Describe(0));
  }
  Terms result;
  for (const int64_t axis : *order) result.push_back((*shape)[axis]);
  call.Give(result);
  call.Compute([&](Tensors operands, const Integers& index, size_t) {
    Integers source(index.size());
    for (size_t axis = 0; axis < index.size(); ++axis) source[(*order)[axis]] = index[axis];
    return operands[0].At(source);
  });
}

bool IsEmpty(const Terms& shape) { return std::ranges::count(shape, Term(0)) > 0; }

// Whether the operands, every `stride`th, have one rank and the same sizes but along `free_axis`. With such an
// axis, runtimes let an empty operand have any shape.
void CheckAlike(NodeContext& call, size_t stride, std::optional<size_t> free_axis) {
  std::optional<Terms> first;
  size_t first_operand = 0;
  for (size_t i = 0; i < call.operand_count(); i += stride) {
    const std::optional<Terms> shape = call.Shape(i);
    if (!shape || (free_axis && IsEmpty(*shape))) continue;
    if (!first) std::tie(first, first_operand) = std::pair(shape, i);
    if (shape->size() != first->size()) {
      return call.Misfit(faults::kOperandRank, call.Describe(first_operand), ", but ", call.Describe(i));
    }
    for (size_t axis = 0; axis < shape->size(); ++axis) {
      if (axis == free_axis) continue;
      DemandEqual(call, (*shape)[axis], (*first)[axis]);
      if (!Differ((*shape)[axis], (*first)[axis])) continue;
      return call.Misfit(faults::kOperandShapes, call.Describe(first_operand), " and ", call.Describe(i),
                         ", which differ along axis ", axis);
    }
  }
}

void Concat(NodeContext& call) {
  const size_t stride = call.Int("every", 1);  // Quantized ops put a scale and a zero point after each tensor.
  std::optional<Terms> result;
  for (size_t i = 0; !result && i < call.operand_count(); i += stride) result = call.Shape(i);
  const std::optional<size_t> axis = result ? ToAxis(call.Int("axis", 1), result->size()) : std::nullopt;
  if (result && !IsEmpty(*result) && call.Has("axis")) CheckedAxis(call, call.Int("axis"), result->size());
  if (result && !IsEmpty(*result) && (axis || result->empty())) CheckAlike(call, stride, axis);
  if (!axis) return;
  Terms ends;
  for (size_t i = 0; i < call.operand_count(); i += stride) {
    const Terms shape = call.Shape(i).value_or(Terms(result->size()));
    if (shape.size() != result->size()) return;
    // Runtimes let the other sizes of an empty operand differ.
    for (size_t other = 0; other < shape.size(); ++other) {
      const Term size = (*result)[other];
      const bool clash = size.is_integer() && shape[other].is_integer() && size != shape[other];
      if (clash && other != *axis) return;
      (*result)[other] = Better(size, shape[other]);
    }
    ends.push_back(ends.empty() ? shape[*axis] : ends.back() + shape[*axis]);
  }
  (*result)[*axis] = ends.back();
  call.Give(result);
  call.Compute([&](Tensors operands, Integers index, size_t) {
    size_t part = 0;
    while (part + 1 < ends.size() && ends[part].integer() <= index[*axis]) ++part;
    if (part > 0) index[*axis] -= ends[part - 1].integer();
    return operands[part * stride].At(index);
  });
}

// Equal parts, of which the last may fall short.
Terms EvenParts(Term whole, size_t count) {
  const auto parts = static_cast<int64_t>(count);
  Terms sizes(count, DivideUp(whole, parts));
  sizes.back() = whole - sizes.front() * (parts - 1);
  return sizes;
}

void Split(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<size_t> axis = shape ? CheckedAxis(call, call.Int("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  const size_t count = call.result_count();
  Terms sizes = call.Has("split") ? call.List("split").value_or(Terms(count)) : Terms();
  const Term whole = (*shape)[*axis];
  if (sizes.empty()) {
    if (whole.is_integer() && whole.integer() % count != 0 && !call.Has("num_outputs")) {
      call.Misfit(faults::kOperandShapes, call.Describe(0), ", whose axis ", *axis, " has no ", count, " equal parts");
    }
    sizes = EvenParts(whole, count);
  }
  if (sizes.size() != count) {
    return call.Misfit(faults::kParameterValue, "it has ", count, " outputs for the parts ", call.ListText(sizes));
  }
  if (const auto rest = std::ranges::find(sizes, Term(-1)); rest != sizes.end()) {
    *rest = 0;
    *rest = (*shape)[*axis] - std::accumulate(sizes.begin(), sizes.end(), Term(0));
  }
  if (Differ(std::accumulate(sizes.begin(), sizes.end(), Term(0)), whole)) {
    call.Misfit(faults::kOperandShapes, call.Describe(0), ", whose axis ", *axis, " is not the sum of the parts ",
                call.ListText(sizes));
  }
  Term start = 0;
  for (size_t i = 0; i < count; start = start + sizes[i++]) {
    (*shape)[*axis] = AsSize(sizes[i]);
    call.Give(i, *shape);
    const auto cell = [&](Tensors operands, Integers index, size_t) {
      const Term at = start + index[*axis];
      index[*axis] = at.integer();
      return at.is_integer() ? operands[0].At(index) : Term();
    };
    call.Compute(cell, i);
  }
}

void Stack(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<size_t> axis = shape ? CheckedAxis(call, call.Int("axis"), shape->size() + 1) : std::nullopt;
  if (!axis) return;
  CheckAlike(call, 1, std::nullopt);
  shape->insert(shape->begin() + *axis, static_cast<int64_t>(call.operand_count()));
  call.Give(shape);
  call.Compute([&](Tensors operands, Integers index, size_t) {
    const int64_t part = index[*axis];
    index.erase(index.begin() + *axis);
    return operands[part].At(index);
  });
}

void Unstack(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<size_t> axis = shape ? CheckedAxis(call, call.Int("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  if (Differ((*shape)[*axis], static_cast<int64_t>(call.result_count()))) {
    call.Misfit(faults::kOperandShapes, call.Describe(0), ", but its axis ", *axis, " is to make ", call.result_count(),
                " outputs");
  }
  shape->erase(shape->begin() + *axis);
  call.Give(shape);
  for (size_t i = 0; i < call.result_count(); ++i) {
    const auto cell = [&](Tensors operands, Integers index, size_t) {
      index.insert(index.begin() + *axis, static_cast<int64_t>(i));
      return operands[0].At(index);
    };
    call.Compute(cell, i);
  }
}

constexpr NamedRule kLayoutRules[] = {{"identity", Identity}, {"reshape", Reshape},     {"flatten", Flatten},
                                      {"squeeze", Squeeze},   {"unsqueeze", Unsqueeze}, {"transpose", Transpose},
                                      {"concat", Concat},     {"split", Split},         {"stack", Stack},
                                      {"unstack", Unstack}};

}  // namespace

std::span<const NamedRule> LayoutRules() { return kLayoutRules; }

}  // namespace oplens::inference
