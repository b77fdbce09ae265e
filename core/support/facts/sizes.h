#pragma once

#include "core/support/facts/fact.h"

// What several tables of facts need to know of a shape. A negative axis counts from the end.
namespace oplens {

using Numbers = std::vector<double>;

// Makes a fact of a function that returns nothing when it cannot tell.
template <std::optional<Numbers> (*Measure)(const Subject&)>
void List(const Subject& s, Reading& out) {
  const std::optional<Numbers> numbers = Measure(s);
  if (!numbers) return out.Unknown();
  out.is_list = true;
  for (const double number : *numbers) out.Number(number);
}

// As Subject::Size, but 1 for a dynamic first axis, whatever size the file stores for it.
inline std::optional<int64_t> UnitBatchSize(const Subject& s, ValueId of, int64_t axis) {
  if (of == kNoValue) return std::nullopt;
  const std::span<const Dim> declared = s.model[s.model.type(of).dims];
  const bool is_first = !declared.empty() && (axis == 0 || axis == -std::ssize(declared));
  return is_first && !declared.front().is_number() ? 1 : s.Size(of, axis);
}

// Whether the node's attribute `mask`, such as a strided slice's `begin_mask`, has the bit of this axis.
inline bool IsMasked(const Subject& s, string_view mask, size_t axis) {
  constexpr size_t kMaskBits = 32;
  const Attribute* bits = s.FindAttribute(mask);
  return bits && axis < kMaskBits && (bits->word >> axis & 1);
}

}  // namespace oplens
