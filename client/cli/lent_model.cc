#include "client/cli/lent_model.h"

#include <absl/strings/strip.h>

#include "client/cli/output/phrases.h"
#include "client/cli/output/progress.h"
#include "core/base/file_image.h"
#include "server/local/model_files.h"

namespace oplens::cli {
namespace {

uint64_t TotalOf(std::span<const ByteRange> ranges) {
  uint64_t total = 0;
  for (const ByteRange& range : ranges) total += range.size;
  return total;
}

std::vector<ByteRange> RangesIn(const v1::LentRanges& message) {
  std::vector<ByteRange> ranges;
  for (int i = 0; i < std::min(message.offsets_size(), message.sizes_size()); ++i) {
    ranges.push_back({static_cast<uint64_t>(message.offsets(i)), static_cast<uint64_t>(message.sizes(i))});
  }
  return ranges;
}

}  // namespace

absl::StatusOr<LentModel> LentModel::Read(const std::string& argument, bool with_weights) {
  OPLENS_TRY(plan, LoanPlan::Read(argument, with_weights));
  LentModel lent;
  lent.name_ = argument;
  lent.plan_ = std::move(plan);
  lent.with_weights_ = with_weights;
  return lent;
}

std::vector<std::string> LentModel::Summary() const {
  constexpr size_t kMostListed = 20;
  uint64_t sent = 0, size = 0;
  std::vector<std::string> lines(1);
  for (const LoanPlan::PlannedFile& part : plan_.files()) {
    sent += TotalOf(part.sent);
    size += part.stamp.size;
    if (&part == &plan_.files().front() || part.sent.empty() || lines.size() > kMostListed) continue;
    lines.push_back(absl::StrCat("  from ", part.name, ", ", Bytes(static_cast<int64_t>(TotalOf(part.sent)))));
  }
  lines[0] = absl::StrCat("sending ", Bytes(static_cast<int64_t>(sent)), " of ", name_, " (",
                          Bytes(static_cast<int64_t>(size)), "), ",
                          with_weights_ ? "with its weights" : "without its weights", "; the server keeps nothing");
  return lines;
}

absl::Status LentModel::Send(size_t part, std::span<const ByteRange> ranges, bool is_blank, LendingStream& stream,
                             absl::FunctionRef<void(uint64_t)> progress) const {
  constexpr size_t kMessageBytes = 256 << 10;
  constexpr size_t kBytesPerRange = 16;
  if (ranges.empty()) return absl::OkStatus();
  OPLENS_TRY(file, File::Open(plan_.files()[part].path, {"/"}));
  FileImage image(*file);
  v1::LendModelsRequest step;
  v1::LentRanges& message = *step.mutable_ranges();
  const auto flush = [&] {
    message.set_model(name_);
    message.set_file(static_cast<int32_t>(part));
    message.set_blank(is_blank);
    // What is at these offsets in another version of the file may be weights.
    const bool is_same = file->stamp() == plan_.files()[part].stamp && file->stamp() == FileStamp::Of(file->path());
    absl::Status status = is_same ? stream.Send(step) : FileChangedError();
    progress(message.data().size());
    message.Clear();
    return status;
  };
  return CatchStatus([&] {
    for (const ByteRange& range : ranges) {
      for (uint64_t at = range.offset, end = at + range.size; at < end;) {
        const uint64_t size = std::min<uint64_t>(end - at, ByteSet::kPageBytes - at % ByteSet::kPageBytes);
        message.add_offsets(static_cast<int64_t>(at));
        message.add_sizes(static_cast<int64_t>(size));
        if (!is_blank) absl::StrAppend(message.mutable_data(), image.Bytes({at, size}));
        image.Recycle();
        at += size;
        if (message.data().size() + kBytesPerRange * message.sizes_size() >= kMessageBytes)
          OPLENS_RETURN_IF_ERROR(flush());
      }
    }
    return flush();
  });
}

absl::Status LentModel::SendTo(LendingStream& stream) const {
  constexpr uint64_t kWorthABar = 8 << 20;
  v1::LendModelsRequest step;
  v1::LentModel& announced = *step.mutable_model();
  announced.set_name(name_);
  announced.set_member(std::string(absl::StripPrefix(MemberSuffixOf(name_), "#")));
  announced.set_version(plan_.Version());  // So that a page token also holds for an answer made here.
  uint64_t total = 0, done = 0;
  for (const LoanPlan::PlannedFile& part : plan_.files()) {
    v1::UploadFile& file = *announced.add_files();
    file.set_path(part.name);
    file.set_bytes(static_cast<int64_t>(part.stamp.size));
    total += TotalOf(part.sent);
  }
  OPLENS_RETURN_IF_ERROR(stream.Send(step));
  ProgressBar bar("sending", total);
  const auto progress = [&](uint64_t bytes) {
    if (total >= kWorthABar) bar.Show(done += bytes);
  };
  for (size_t i = 0; i < plan_.files().size(); ++i) {
    OPLENS_RETURN_IF_ERROR(Send(i, plan_.files()[i].sent, false, stream, progress));
    OPLENS_RETURN_IF_ERROR(Send(i, plan_.files()[i].blank, true, stream, progress));
  }
  return absl::OkStatus();
}

bool LentModel::MayAlsoSend(const v1::LentRanges& missing) const {
  if (static_cast<size_t>(missing.file()) >= plan_.files().size()) return false;
  const LoanPlan::PlannedFile& part = plan_.files()[missing.file()];
  return std::ranges::all_of(RangesIn(missing), [&](ByteRange range) {
    return range.Within(part.stamp.size) && part.on_request.Contains(range);
  });
}

absl::Status LentModel::AlsoSend(const v1::LentRanges& missing, LendingStream& stream) const {
  return Send(missing.file(), RangesIn(missing), false, stream, [](uint64_t) {});
}

}  // namespace oplens::cli
