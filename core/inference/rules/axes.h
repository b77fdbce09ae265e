#pragma once

#include <bitset>

#include "core/inference/call.h"
#include "core/inference/rules/rules.h"

// What the rules share.
namespace oplens::inference {

using Tensors = std::span<const SmallTensor>;
using AxisSet = std::bitset<kHighestRank>;

// Counts a negative axis from the end. Absent if it is out of range.
std::optional<size_t> ToAxis(Term axis, size_t rank);
// The number of axes before `axis`, which may also be the rank.
std::optional<size_t> CountOfAxes(Term axis, size_t rank);
// Absent if any is unknown, out of range or repeated.
std::optional<Integers> ToAxes(std::span<const Term> axes, size_t rank);
std::optional<AxisSet> ToAxisSet(std::span<const Term> axes, size_t rank);
// As ToAxis and ToAxes, and an axis that is out of range or repeated is a misfit.
std::optional<size_t> CheckedAxis(NodeContext& call, Term axis, size_t rank);
std::optional<Integers> CheckedAxes(NodeContext& call, std::span<const Term> axes, size_t rank);
// The parameter `axes`, or else the first `count` axes.
std::optional<Integers> AxesOrFirst(NodeContext& call, size_t count, size_t rank);

// Whether they are known to be different sizes.
inline bool Differ(Term a, Term b) { return a.is_integer() && b.is_integer() && a.integer() != b.integer(); }
// The node needs a size to be one of these numbers. That is a misfit if the size is open, and none is left for it.
void DemandSize(NodeContext& call, Term size, const Integers& choices);
// The same where one of the two is a number, and they must be equal.
void DemandEqual(NodeContext& call, Term a, Term b);
// Whether a parameter has as many items as it must. If not, that is a misfit.
bool CheckLength(NodeContext& call, string_view parameter, size_t length, size_t needed);
// The `needed` items of a parameter, unknown where they are. Absent, and a misfit, if it has another number of items.
std::optional<Terms> CheckedList(NodeContext& call, string_view parameter, size_t needed);
// A misfit if the index is outside this axis of the first operand, which has this size.
void CheckIndex(NodeContext& call, Term index, Term size, size_t axis);
// For the graph of the attribute `name`, which should have had these numbers of inputs and outputs.
void NoteWrongPorts(NodeContext& call, string_view name, const Graph& graph, size_t inputs, size_t outputs);
// A misfit unless the shapes broadcast against each other.
void CheckBroadcast(NodeContext& call, std::span<const Term> a, std::span<const Term> b);
// The same, and `shape`, which is that of `value`, must not make `whole` any larger.
void CheckBroadcastOnto(NodeContext& call, std::span<const Term> whole, std::span<const Term> shape, ValueId value);

Term BroadcastSize(Term a, Term b);
Terms Broadcast(const Terms& a, const Terms& b);
Terms Joined(std::initializer_list<std::span<const Term>> parts);
// For a >= 0 and b > 0.
Term DivideUp(Term a, Term b);

// For a result that holds the first operand's elements in the same order.
void KeepElements(NodeContext& call);

}  // namespace oplens::inference
