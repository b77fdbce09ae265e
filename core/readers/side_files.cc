#include "core/readers/side_files.h"

#include <algorithm>

#include "core/ir/tensor_data.h"
#include "core/readers/tensorflow/state_files.h"

namespace oplens {
namespace {

template <typename Visit>
void ForEachExternalConstant(const Model& model, Visit visit) {
  for (const ConstantId id : IdRange<ConstantId>(0, model.constant_count())) {
    const Constant& constant = model[id];
    if (constant.is_in_side_file()) visit(constant);
  }
}

std::vector<ByteRange> Merged(std::vector<ByteRange> ranges, uint64_t file_size) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> merged;
  for (const auto& [offset, size] : ranges) {
    if (size == 0 || offset >= file_size) continue;
    if (merged.empty() || offset > merged.back().offset + merged.back().size) merged.push_back({offset, 0});
    const uint64_t end = offset + std::min(size, file_size - offset);
    merged.back().size = std::max(merged.back().size, end - merged.back().offset);
  }
  return merged;
}

bool IsCutOff(const Model& model, const Constant& constant) {
  const bool is_dense = constant.encoding == Encoding::kRaw && constant.sparsity == kNoSparsity;
  return !constant.bytes.Within(model.files()->side_file(constant.file).size()) ||
         (is_dense && constant.bytes.size < DenseBytes(model, constant.type).value_or(0));
}

}  // namespace

std::map<std::string, std::vector<ByteRange>> UsedRanges(const Model& model) {
  const FileSet& files = *model.files();
  std::vector<std::vector<ByteRange>> by_file(files.side_files().size() + 1);
  ForEachExternalConstant(model, [&](const Constant& in) { by_file[Index(in.file)].push_back(in.bytes); });

  std::map<std::string, std::vector<ByteRange>> used;
  for (size_t id = 1; const FileSet::SideFile& side : files.side_files()) {
    std::vector<ByteRange>& ranges = by_file[id++];
    if (!side.status.ok() || side.member) continue;
    if (side.is_used_whole) ranges = {{0, side.size()}};
    // "w.bin" and "./w.bin" are one file.
    std::vector<ByteRange>& all = used[std::filesystem::path(side.location).lexically_normal()];
    ranges.insert(ranges.end(), all.begin(), all.end());
    all = Merged(std::move(ranges), side.size());
  }
  return used;
}

absl::Status CheckSideFilesWhole(const Model& model) {
  absl::Status fault;
  for (const FileSet::SideFile& side : model.files()->side_files()) fault.Update(About(side.location, side.status));
  ForEachExternalConstant(model, [&](const Constant& constant) {
    if (!fault.ok() || !IsCutOff(model, constant)) return;
    fault = absl::DataLossError(absl::StrCat(model.files()->side_file(constant.file).location, " is cut off"));
  });
  fault.Update(tensorflow::CheckCheckpointWhole(model));
  if (fault.ok()) return fault;
  return absl::FailedPreconditionError(absl::StrCat("the model is not whole: ", fault.message()));
}

}  // namespace oplens
