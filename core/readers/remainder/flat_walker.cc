#include "core/readers/remainder/flat_walker.h"

#include "core/containers/zip.h"

namespace oplens::remainder {

void FlatWalker::AddSlotsAfter(const Table& table, int last, const Site& site) {
  if (!table) return;
  end_ = std::max(end_, table.End());
  for (uint32_t slot = last + 1; slot < table.field_limit(); ++slot) AddSlot(table, slot, site);
}

void FlatWalker::AddSlot(const Table& table, FieldId slot, const Site& outer) {
  collector_.Spend(1);
  if (!table.Has(slot)) return;
  collector_.Spend(table.field_limit());
  const std::string label = absl::StrCat("field ", slot);
  const Site site = outer.In(label);
  const ByteRange range = table.Slot(slot);
  string_view bytes = image_.Bytes(range);
  bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);  // Less any padding.
  uint64_t number = 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof number), reinterpret_cast<char*>(&number));
  collector_.Add(site, Sort::kUnknown, bytes.size() > sizeof number ? std::string(bytes) : absl::StrCat(number));

  constexpr uint64_t kWord = sizeof(uint32_t);
  const uint64_t target = range.offset + static_cast<uint32_t>(number);
  const bool may_be_offset = range.size >= kWord && target % kWord == 0 && target >= range.offset + range.size &&
                             target + kWord <= image_.size();
  if (!may_be_offset) return;
  collector_.result.unbounded = site.Name();
  const uint64_t count = image_.Read<uint32_t>(target), room = image_.size() - target - kWord;
  if (count >= room) return;
  const bool is_string = count > 0 && image_.Bytes({target + kWord, 1}).front() >= ' ' &&
                         image_.Read<char>(target + kWord + count) == '\0';
  collector_.Add(site.In("(where it points)"), Sort::kGuess, image_,
                 {target, kWord + (is_string ? count : std::min(count * kWord, room))});
}

void FlatWalker::AddNumber(int64_t number, const Site& site, Sort sort) {
  if (number != 0) collector_.Add(site, sort, absl::StrCat(number));
}

void FlatWalker::AddVector(const Table& table, FieldId field, uint64_t item_size, const Site& site, Sort sort) {
  const ByteRange range = table.Range(field, item_size);
  Reach(range);
  if (range.size > 0) collector_.Add(site, sort, image_, range);
}

ByteRange FlatWalker::DataOf(const Table& table, FieldId vector, FieldId offset) {
  const ByteRange inside = table.Range(vector);
  Reach(inside);
  const uint64_t outside = table.Get<uint64_t>(offset);
  if (inside.size > 0 || outside <= 1) return inside;
  const ByteRange range = image_.Checked({outside, table.Get<uint64_t>(offset + 1)});
  Reach(range);
  return range;
}

bool FlatWalker::WalkFlex(ByteRange custom, const Site& site) {
  const uint64_t end = custom.offset + custom.size, name_end = 1 + image_.Read<uint8_t>(custom.offset) + 1;
  for (const uint64_t width : {1, 2, 4}) {
    const uint64_t start = custom.offset + (name_end + width - 1) / width * width + width;
    if (start > end) return false;
    uint32_t size = 0;
    std::ranges::copy(image_.Bytes({start - width, width}), reinterpret_cast<char*>(&size));
    constexpr uint64_t kLongestVector = 32;
    if (size >= end - start || end - start - size > kLongestVector) continue;
    const size_t count = collector_.result.items.size();
    const absl::Status walked = CatchStatus([&] {
      WalkFlexNode(image_, {start, size}, site, collector_);
      return absl::OkStatus();
    });
    if (!walked.ok() && !absl::IsInvalidArgument(walked)) throw StatusError(walked);
    if (!walked.ok()) {
      collector_.result.items.resize(count);
      return false;
    }
    collector_.Add(site.In("custom_options"), Sort::kRawOptions,
                   absl::StrCat(image_.Bytes({custom.offset, start - custom.offset}),
                                image_.Bytes({start + size, end - start - size})));
    return true;
  }
  return false;
}

void FlatWalker::WalkTail() {
  uint64_t tail_end = image_.size();
  using Attachments = absl::StatusOr<std::vector<ContainerMember>>;
  const Attachments attached = CatchStatus([&]() -> Attachments { return ListZip(collector_.model.files()->main()); });
  if (attached.ok() &&
      std::ranges::all_of(*attached, [](const ContainerMember& file) { return file.problem.empty(); })) {
    for (const ContainerMember& file : *attached) {
      collector_.Add({.label = "attached file", .key = file.name}, Sort::kMetadata, image_, file.stored);
      tail_end = std::min(tail_end, file.header);
    }
  }
  // Writers pad with zeros.
  while (end_ < tail_end && image_.Read<char>(end_) == '\0') ++end_;
  if (end_ >= tail_end || !collector_.result.unbounded.empty()) return;  // An unknown field's data would count.
  collector_.Add({.label = "the bytes after the model"}, Sort::kOther, image_, {end_, tail_end - end_});
}

}  // namespace oplens::remainder
