#pragma once

#include "core/support/facts/measurer.h"

namespace oplens {

// Says what a measure found, in the user's words: `the input is 25 x 5 x 96, so its height is 25`.
class Wording {
 public:
  explicit Wording(Measurer& measurer) : measurer_(measurer) {}

  // Of a long list it shows just `item`. Empty if the fact is nothing that a user could act on.
  std::string Clause(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item);

 private:
  std::string OperandText(const Slot& slot) const;
  std::string Fill(string_view phrase, const Measure& measure, const Slot& slot) const;
  // With {s} where the plural has one. `its` stands for the operand, which has just been named.
  std::string Noun(const Measure& measure, const Slot& slot, bool its);
  std::string ArgumentText(const Argument& argument);
  std::string PicksText(const Measure& measure, string_view one, string_view many);

  Measurer& measurer_;
};

std::string DatumText(const Datum& datum);
// `the input` or `"y"`.
std::string OperandNameText(string_view name);
// "a, b or c".
std::string JoinWords(std::span<const std::string> words, string_view conjunction);

}  // namespace oplens
