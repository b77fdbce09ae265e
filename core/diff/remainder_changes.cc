#include "core/diff/remainder_changes.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/ir/ir_text.h"

namespace oplens {
namespace {

using Aspect = Change::Aspect;
using Item = Remainder::Item;
using Kind = Remainder::Place::Kind;
using Sort = Remainder::Sort;

Aspect AspectOf(Sort sort) {
  switch (sort) {
    case Sort::kFormat:
      return Aspect::kFormat;
    case Sort::kMetadata:
      return Aspect::kMetadata;
    case Sort::kType:
      return Aspect::kType;
    case Sort::kQuantization:
      return Aspect::kQuantization;
    case Sort::kOption:
    case Sort::kRawOptions:
      return Aspect::kOption;
    default:
      return Aspect::kOther;
  }
}

uint64_t SizeOf(const Item& item) { return item.stored.size + item.value.size(); }

// Short text as it is, less the NULs that pad it; anything else by its size.
std::string ItemText(const Model& model, const Item& item) {
  constexpr size_t kLongestText = 100;
  if (item.target.kind == Kind::kGraph) return GraphText(model, GraphId{item.target.index});
  if (item.target.kind == Kind::kNode) return absl::StrCat(model[model[NodeId{item.target.index}].name], item.value);
  if (SizeOf(item) == 0) return "empty";
  const std::string text = item.value.substr(0, item.value.find_last_not_of('\0') + 1);
  const bool is_text = !text.empty() && text.size() <= kLongestText && ToUtf8(text) == text &&
                       std::ranges::none_of(text, absl::ascii_iscntrl);
  return is_text ? text : absl::StrCat(SizeOf(item), SizeOf(item) == 1 ? " byte" : " bytes");
}

std::span<const Item> TakeNamed(std::span<const Item>& items, const std::string& name) {
  size_t count = 0;
  while (count < items.size() && items[count].name == name) ++count;
  return std::exchange(items, items.subspan(count)).first(count);
}

}  // namespace

RemainderComparer::RemainderComparer(const Remainder& before, const Remainder& after, Counterparts& counterparts,
                                     WeightComparer& weights)
    : before_(before),
      after_(after),
      counterparts_(counterparts),
      weights_(weights),
      has_items_(!before.is_whole_file && !after.is_whole_file) {
  for (const Remainder* side : {&before, &after}) {
    if (!side->items.empty()) last_kind_ = std::max(last_kind_, side->items.back().owner.kind);
  }
}

void RemainderComparer::CompareItems(Items olds, Items news, NameMaker owner, Changes& changes) {
  while (!olds.empty() || !news.empty()) {
    const bool is_old_first = news.empty() || (!olds.empty() && olds[0].name < news[0].name);
    const std::string& name = is_old_first ? olds[0].name : news[0].name;
    CompareNamesakes(TakeNamed(olds, name), TakeNamed(news, name), owner, changes);
  }
}

// One change at most: the first of them that differs.
void RemainderComparer::CompareNamesakes(Items olds, Items news, NameMaker owner, Changes& changes) {
  const Item& first = olds.empty() ? news[0] : olds[0];
  if (first.sort == Sort::kUnknown && before_.is_text != after_.is_text) {
    has_incomparable_ = true;
    return;
  }
  size_t at = 0;
  while (at < std::min(olds.size(), news.size()) && AreEqual(olds[at], news[at])) ++at;
  if (at == std::max(olds.size(), news.size())) return;
  if (first.sort == Sort::kRawOptions && std::ranges::count(changes, Aspect::kOption, &Change::aspect) > 0) return;
  Change change{AspectOf(first.sort), owner(), at < olds.size() ? ItemText(counterparts_.old_model, olds[at]) : "",
                at < news.size() ? ItemText(counterparts_.new_model, news[at]) : ""};
  absl::StrAppend(&change.subject, change.subject.empty() ? "" : " ", first.name);
  if (change.old_value == change.new_value) change.note = "the stored bytes differ";
  (first.sort == Sort::kGuess ? guesses_ : changes).push_back(std::move(change));
}

bool RemainderComparer::AreEqual(const Item& was, const Item& is) {
  if (was.target.kind != is.target.kind || SizeOf(was) != SizeOf(is)) return false;
  const uint32_t old_index = was.target.index, new_index = is.target.index;
  if (is.target.kind == Kind::kGraph && !counterparts_.AreSame(GraphId{old_index}, GraphId{new_index})) return false;
  if (is.target.kind == Kind::kNode) {
    const auto name = [](const Model& model, uint32_t node) { return model[model[NodeId{node}].name]; };
    const NodeId partner = counterparts_.nodes.NewOf(NodeId{old_index});
    const bool is_namesake = name(counterparts_.old_model, old_index) == name(counterparts_.new_model, new_index);
    if (partner == kNoNode ? !is_namesake : partner != NodeId{new_index}) return false;
  }
  if (was.stored.size == is.stored.size) return was.value == is.value && weights_.AreEqual(was.stored, is.stored);
  // That of a text file has been copied.
  const bool is_old_stored = was.stored.size > 0;
  const Model& model = is_old_stored ? counterparts_.old_model : counterparts_.new_model;
  std::string bytes(SizeOf(is), '\0');
  if (absl::Status status = model.files()->Read(kMainFile, (is_old_stored ? was : is).stored.offset, bytes);
      !status.ok()) {
    throw StatusError(std::move(status));
  }
  return bytes == (is_old_stored ? is : was).value;
}

bool RemainderComparer::HaveEqualFiles() {
  const FileSet *olds = counterparts_.old_model.files(), *news = counterparts_.new_model.files();
  return olds && news && weights_.AreEqual({0, olds->main().size()}, {0, news->main().size()});
}

Changes RemainderComparer::LastResorts() {
  if (has_items_ || HaveEqualFiles()) return guesses_;
  return {{.aspect = Aspect::kOther,
           .subject = "the file",
           .note = "its bytes differ, and not all of its fields can be told apart"}};
}

std::vector<std::string> RemainderComparer::Doubts(Aspects ignored) {
  std::vector<std::string> doubts;
  const auto either = [&](std::string Remainder::* text) {
    return (before_.*text).empty() ? after_.*text : before_.*text;
  };
  if (const std::string unread = either(&Remainder::unread); !unread.empty()) doubts.push_back(unread);
  if (const std::string unread = either(&Remainder::unread_weights);
      !unread.empty() && !ignored.Has(Aspect::kWeights)) {
    doubts.push_back(unread);
  }
  if (has_incomparable_)
    doubts.emplace_back("fields that oplens does not know are text in one file and binary in the other");
  if (const std::string field = either(&Remainder::unbounded); !field.empty() && !HaveEqualFiles()) {
    doubts.push_back(absl::StrCat("the files' bytes differ, and oplens does not know what \"", field, "\" points to"));
  }
  if (!has_items_ && ignored.bits() != 0 && !HaveEqualFiles()) {
    doubts.emplace_back("the files' bytes differ, and not all of their fields can be told apart");
  }
  return doubts;
}

}  // namespace oplens
