#pragma once

#include <absl/functional/function_ref.h>

#include "core/diff/counterparts.h"
#include "core/diff/weights.h"
#include "core/readers/remainder/remainder.h"

namespace oplens {

// Names what is being compared. It is called only if that differs.
using NameMaker = absl::FunctionRef<std::string()>;

// Compares what two files hold beyond their IR. Its methods throw StatusError.
class RemainderComparer {
 public:
  RemainderComparer(const Remainder& before, const Remainder& after, Counterparts& counterparts,
                    WeightComparer& weights);

  // Adds to `changes`, which already has the owner's other changes.
  void Compare(Remainder::Place was, Remainder::Place is, NameMaker owner, Changes& changes) {
    if (has_items_ && last_kind_ >= is.kind) CompareItems(before_.ItemsOf(was), after_.ItemsOf(is), owner, changes);
  }

  // Differences in what unknown fields may point to, or in whole files. They are evidence only if nothing else differs.
  Changes LastResorts();
  // Why the files may differ even if no change is found.
  std::vector<std::string> Doubts(Aspects ignored);

 private:
  using Item = Remainder::Item;
  using Items = std::span<const Item>;

  void CompareItems(Items olds, Items news, NameMaker owner, Changes& changes);
  void CompareNamesakes(Items olds, Items news, NameMaker owner, Changes& changes);
  bool AreEqual(const Item& was, const Item& is);
  bool HaveEqualFiles();

  const Remainder &before_, &after_;
  Counterparts& counterparts_;
  WeightComparer& weights_;
  const bool has_items_;
  Remainder::Place::Kind last_kind_{};  // No item belongs to a later kind of place.
  bool has_incomparable_ = false;
  Changes guesses_;
};

}  // namespace oplens
