#include "server/local/loan_plan.h"

#include <absl/container/flat_hash_map.h>

#include <cstring>

#include "core/ir/number_formats.h"
#include "core/ir/tensor_data.h"
#include "core/readers/open_model.h"
#include "core/readers/side_files.h"
#include "server/local/model_files.h"
#include "server/models/model_cache.h"

namespace oplens {
namespace {

// How far a reader may look past a constant's header without using the constant.
constexpr uint64_t kLongestPeek = 64;

enum class ConstantUse : uint8_t { kAlways, kOnRequest, kNever };

// Axes, shapes and scalars always go. Vectors, such as scales, and tables of indices go if a question reads them.
ConstantUse UseOf(const Model& model, const Constant& constant) {
  constexpr uint64_t kMostSmallBytes = 128;
  constexpr uint64_t kMostVectorElements = 1 << 16;
  constexpr uint64_t kMostTableElements = 1024;
  const Type& type = model[constant.type];
  const uint64_t count = ElementCount(model, constant.type).value_or(UINT64_MAX);
  const bool is_integer = IsInteger(type.element) && Info(type.element).bits >= 32;
  if (constant.bytes.size <= kMostSmallBytes) {
    return is_integer || count <= 8 ? ConstantUse::kAlways : ConstantUse::kOnRequest;
  }
  // Compiled programs and packed weights are vectors of bytes, and so are zero points, but those are short.
  const uint64_t most = type.dims.count > 1            ? (is_integer ? kMostTableElements : 0)
                        : Info(type.element).bits <= 8 ? kMostVectorElements / 4
                                                       : kMostVectorElements;
  return count <= most && constant.bytes.size <= 10 * most ? ConstantUse::kOnRequest : ConstantUse::kNever;
}

// Adds each part of `ranges` to `inside` or `outside` of `others`. Both must be ordered by offset.
void Divide(std::span<const ByteRange> ranges, std::span<const ByteRange> others, ByteSet& inside, ByteSet& outside) {
  for (const ByteRange& range : ranges) {
    for (uint64_t at = range.offset, end = at + range.size; at < end;) {
      while (!others.empty() && others[0].offset + others[0].size <= at) others = others.subspan(1);
      const bool is_inside = !others.empty() && others[0].offset <= at;
      const uint64_t stop = others.empty() ? end : std::min(end, others[0].offset + (is_inside ? others[0].size : 0));
      (is_inside ? inside : outside).Add({at, stop - at});
      at = stop;
    }
  }
}

}  // namespace

class LoanPlan::Recorder final : public ReadHook {
 public:
  struct Uses {
    ByteSet structure;
    ByteSet contents;
    // A reader that uses a constant reads it alone or in short pieces. A longer read that runs over it is a search.
    ByteSet short_reads;
    std::map<uint64_t, uint64_t> long_reads;                                     // Sizes by offset.
    absl::node_hash_map<uint64_t, std::array<char, ByteSet::kPageBytes>> pages;  // A reader takes few bytes at a time.
  };
  static bool IsUsed(const Uses& uses, ByteRange constant) {
    const auto read = uses.long_reads.lower_bound(constant.offset - std::min(constant.offset, kLongestPeek));
    const uint64_t end = constant.offset + constant.size;
    return uses.short_reads.Contains({constant.offset + constant.size / 2, 1}) ||
           std::any_of(read, uses.long_reads.lower_bound(end), [&](const auto& one) {
             const uint64_t stop = one.first + one.second;
             return stop > constant.offset && stop <= end;
           });
  }
  struct DiskPosition {
    std::string path;
    uint64_t offset;
  };

  absl::Status Read(const File& file, uint64_t offset, std::span<char> out, ReadPurpose purpose) override {
    const std::lock_guard lock(mutex_);
    if (is_locating_) {
      located_ = DiskPosition{file.path(), offset};
      return absl::OkStatus();
    }
    const auto [entry, is_new] = by_path.try_emplace(file.path().native());
    if (is_new) WaitUntilWritesWouldShow(file.stamp());
    Uses& uses = entry->second;
    (purpose == ReadPurpose::kStructure ? uses.structure : uses.contents).Add({offset, out.size()});
    if (purpose == ReadPurpose::kStructure) {
      out.size() <= kLongestPeek ? uses.short_reads.Add({offset, out.size()})
                                 : void(uses.long_reads[offset] = out.size());
    }
    longest_read = std::max<uint64_t>(longest_read, out.size());
    if (out.size() > ByteSet::kPageBytes) return file.ReadFromDisk(offset, out);
    absl::Status status;
    ForEachPagePart({offset, out.size()}, [&](uint64_t number, uint64_t start, uint64_t size) {
      const auto [page, is_unread] = uses.pages.try_emplace(number);
      const uint64_t first = number * ByteSet::kPageBytes;
      if (is_unread) {
        status.Update(
            file.ReadFromDisk(first, {page->second.data(), std::min(ByteSet::kPageBytes, file.stamp().size - first)}));
      }
      std::memcpy(out.data(), page->second.data() + start, size);
      out = out.subspan(size);
    });
    return status;
  }

  // Where on disk one of the model's files starts, which in an archive is not at 0. Absent if it was expanded.
  std::optional<DiskPosition> Locate(const Model& model, FileId file) {
    is_locating_ = true;
    char byte = 0;
    model.files()->Read(file, 0, {&byte, 1}).IgnoreError();
    return std::exchange(located_, std::nullopt);
  }

  absl::node_hash_map<std::string, Uses> by_path;
  uint64_t longest_read = 0;

 private:
  std::mutex mutex_;
  bool is_locating_ = false;
  std::optional<DiskPosition> located_;
};

absl::StatusOr<LoanPlan> LoanPlan::Read(const std::string& argument, bool with_weights) {
  const auto recorder = with_weights ? nullptr : std::make_shared<Recorder>();
  OPLENS_TRY(model, OpenModel(argument, {.hook = recorder}));
  LoanPlan plan;
  plan.model_ = std::move(model);
  OPLENS_RETURN_IF_ERROR(plan.ListFiles());
  if (recorder) plan.ChooseRanges(*recorder);
  if (plan.Changed()) return FileChangedError();
  return plan;
}

uint64_t LoanPlan::Version() const { return VersionOfAll(*model_->files()); }

bool LoanPlan::Changed() const { return model_->files()->Changed(); }

absl::Status LoanPlan::ListFiles() {
  const File& main = model_->files()->main();
  files_.push_back({main.path(), ToUtf8(main.path().filename().native()), main.stamp(), {{0, main.stamp().size}}});
  for (auto& [name, used] : UsedRanges(*model_)) {
    OPLENS_RETURN_IF_ERROR(CheckMayBeSent(name));
    const std::filesystem::path path = main.path().parent_path() / name;
    files_.push_back({path, name, FileStamp::Of(path).value_or(FileStamp()), std::move(used)});
    can_be_lent_ &= ToUtf8(name) == name;  // The API's text fields take nothing else.
  }
  return absl::OkStatus();
}

void LoanPlan::ChooseRanges(Recorder& recorder) {
  // A reader that takes more at once is copying a blob or parsing text, either of which may be weights.
  constexpr uint64_t kLongestStructure = 256 << 10;
  constexpr uint64_t kLongestHole = 32;  // Too short for weights, and cheaper to send than to describe.
  can_be_lent_ &= recorder.longest_read <= kLongestStructure;
  can_be_lent_ &= model_->files()->main().containers().empty();  // Finding it looks into the other members.
  absl::flat_hash_map<std::string, size_t> position_of;
  for (size_t i = 0; i < files_.size(); ++i) position_of.try_emplace(files_[i].path.native(), i);
  std::vector<std::vector<ByteRange>> withheld(files_.size()), weights(files_.size());
  absl::flat_hash_map<FileId, std::optional<Recorder::DiskPosition>> starts;
  for (const ConstantId id : IdRange<ConstantId>(0, model_->constant_count())) {
    const Constant& constant = (*model_)[id];
    const ConstantUse use = UseOf(*model_, constant);
    const bool is_side = constant.is_in_side_file();
    const uint64_t file_size =
        is_side ? model_->files()->side_file(constant.file).size() : model_->files()->main().size();
    if (constant.bytes.size == 0 ||
        (is_side && (constant.bytes.offset >= file_size || !model_->files()->side_file(constant.file).status.ok())))
      continue;
    const auto [start, is_new] = starts.try_emplace(constant.file);
    if (is_new && constant.file != kInModel) start->second = recorder.Locate(*model_, constant.file);
    const auto position = start->second ? position_of.find(start->second->path) : position_of.end();
    if (position == position_of.end()) {  // The reader has parsed or expanded it.
      can_be_lent_ &= use != ConstantUse::kNever;
      continue;
    }
    const ByteRange range{start->second->offset + constant.bytes.offset,
                          std::min(constant.bytes.size, file_size - constant.bytes.offset)};
    Recorder::Uses& uses = recorder.by_path[position->first];
    if (use == ConstantUse::kAlways) uses.contents.Add(range);
    if (use == ConstantUse::kOnRequest) files_[position->second].on_request.Add(range);
    const bool is_used = Recorder::IsUsed(uses, range);
    if (use == ConstantUse::kNever) weights[position->second].push_back(range);
    if (!is_used) withheld[position->second].push_back(range);
    can_be_lent_ &= !is_used || use != ConstantUse::kNever;
  }
  for (size_t i = 0; i < files_.size(); ++i) {
    Recorder::Uses& uses = recorder.by_path[files_[i].path.native()];
    std::ranges::sort(withheld[i], {}, &ByteRange::offset);
    std::ranges::sort(weights[i], {}, &ByteRange::offset);
    ByteSet blank, read_weights, others;
    Divide(uses.contents.Ranges(), weights[i], read_weights, others);
    can_be_lent_ &= read_weights.Ranges().empty();
    Divide(uses.structure.Ranges(kLongestHole), withheld[i], blank, uses.contents);
    files_[i].sent = uses.contents.Ranges();
    files_[i].blank = blank.Ranges();
  }
  recorder.by_path.clear();
}

}  // namespace oplens
