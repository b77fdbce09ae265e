#include "core/diff/weights.h"

#include <absl/strings/str_join.h>

#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "core/diff/conventions.h"
#include "core/ir/ir_text.h"
#include "core/ir/number_formats.h"
#include "core/ir/tensor_data.h"

namespace oplens {

struct WeightComparer::Tally {
  void Add(bool differs, double was, double is) {
    differing += differs;
    largest = std::max(largest, std::abs(is - was));  // Ignores NaN.
  }

  // Of two packed arrays.
  void AddAll(ElementType element, std::span<const char> olds, std::span<const char> news, uint64_t count) {
    constexpr uint64_t kBatch = 1024;
    const unsigned bits = Info(element).bits;
    std::array<double, kBatch> was{}, is{};
    for (uint64_t first = 0; first < count; first += kBatch) {
      const size_t size = std::min(kBatch, count - first);
      ToNumbers(element, olds, first, std::span(was).first(size));
      ToNumbers(element, news, first, std::span(is).first(size));
      for (size_t i = 0; i < size; ++i)
        Add(BitsAt(olds, bits, first + i) != BitsAt(news, bits, first + i), was[i], is[i]);
    }
  }

  std::string Text(std::optional<uint64_t> count) const {
    if (differing == 0) return "";
    if (!count) return "the stored bytes differ";
    std::string text =
        absl::StrCat(differing, " of ", *count, differing == 1 ? " elements differs" : " elements differ");
    if (largest > 0) absl::StrAppend(&text, differing == 1 ? ", by " : ", by at most ", largest);
    return text;
  }

  uint64_t differing = 0;
  double largest = 0;
};

namespace {

std::optional<std::string> FewNumbersText(const Model& model, ConstantId constant) {
  constexpr uint64_t kFew = 8;
  if (const auto integers = ReadIntegers(model, constant, kFew))
    return absl::StrCat("[", absl::StrJoin(*integers, ","), "]");
  const std::optional<std::vector<double>> numbers = ReadNumbers(model, constant, kFew / 2);
  if (!numbers) return std::nullopt;
  return absl::StrCat("[", absl::StrJoin(*numbers, ","), "]");
}

bool HoldsWeights(string_view location) { return IsWeightFolder(location.substr(0, location.find('/'))); }

// Fails for a side file that is missing or cut off, where equal bytes would prove nothing.
absl::Status CheckReadable(const Model& model, const Constant& constant) {
  if (!constant.is_in_side_file()) return absl::OkStatus();
  const FileSet::SideFile& side = model.files()->side_file(constant.file);
  if (!side.status.ok()) return About(side.location, side.status);
  const uint64_t size = side.stamp.value_or(FileStamp()).size;
  const bool is_dense = constant.encoding == Encoding::kRaw && constant.sparsity == kNoSparsity;
  const bool is_short = is_dense && constant.bytes.size < DenseBytes(model, constant.type).value_or(0);
  const bool is_cut_off =
      !constant.bytes.Within(size) || (is_short && constant.bytes.offset + constant.bytes.size == size);
  return is_cut_off ? absl::DataLossError(absl::StrCat(side.location, " is cut off")) : absl::OkStatus();
}

// Each as one opaque constant, by location.
std::map<std::string, Constant> StateFiles(const Model& model, bool ignores_weights) {
  std::map<std::string, Constant> files;
  const nlohmann::json* folders = model.dialect().Setting("state_folders");
  if (!folders || !model.files()) return files;
  for (uint32_t id = 1; const FileSet::SideFile& side : model.files()->side_files()) {
    const uint64_t size = side.stamp.value_or(FileStamp()).size;
    const Constant whole{.bytes = {0, size}, .file = FileId{id++}, .encoding = Encoding::kOpaque};
    const std::string folder = side.location.substr(0, side.location.find('/'));
    if (ignores_weights && HoldsWeights(side.location)) continue;
    if (std::count(folders->begin(), folders->end(), folder) > 0) files[side.location] = whole;
  }
  return files;
}

}  // namespace

void WeightComparer::NoteUnread(const absl::Status& status) {
  if (unread_count_++ == 0) first_failure_ = status;
}

bool WeightComparer::AreEqual(ByteRange was, ByteRange is) {
  if (was.size != is.size || is.size == 0) return was.size == is.size;
  const auto [known, is_new] = known_ranges_.try_emplace({was.offset, is.offset, is.size});
  if (!is_new) return known->second;
  const absl::StatusOr<Tally> tally =
      CompareBytes({.bytes = was, .encoding = Encoding::kOpaque}, {.bytes = is, .encoding = Encoding::kOpaque});
  if (!tally.ok()) throw StatusError(tally.status());
  return known->second = tally->differing == 0;
}

Changes WeightComparer::CompareStateFiles(bool ignores_weights) {
  Changes changes;
  if (&old_model_ == &new_model_) return changes;
  const auto note = [&](const std::string& file, const char* what) {
    changes.push_back(
        {.aspect = Change::Aspect::kWeights, .subject = file, .note = what, .is_setting = !HoldsWeights(file)});
  };
  std::map<std::string, Constant> olds = StateFiles(old_model_, ignores_weights);
  for (const auto& [location, is] : StateFiles(new_model_, ignores_weights)) {
    const auto was = olds.extract(location);
    if (!was) {
      note(location, "added");
      continue;
    }
    absl::Status readable = old_model_.files()->side_file(was.mapped().file).status;
    readable.Update(new_model_.files()->side_file(is.file).status);
    const absl::StatusOr<Tally> tally = readable.ok() ? CompareBytes(was.mapped(), is) : About(location, readable);
    if (!tally.ok()) NoteUnread(tally.status());
    if (tally.ok() && tally->differing > 0) note(location, "the stored bytes differ");
  }
  for (const auto& [location, was] : olds) note(location, "removed");
  return changes;
}

bool WeightComparer::AreComparedByElement(const Constant& was, const Constant& is) const {
  return IsStoredPlainly(old_model_, was) && IsStoredPlainly(new_model_, is) &&
         IsDecodable(new_model_[is.type].element);
}

// Only whether they differ, unless they are compared by element.
absl::StatusOr<WeightComparer::Tally> WeightComparer::CompareBytes(const Constant& was, const Constant& is) {
  if (was.bytes.size != is.bytes.size) return Tally{.differing = 1};
  Tally tally;
  const ElementType element = new_model_[is.type].element;
  for (uint64_t offset = 0; offset < is.bytes.size; offset += matching::ConstantReader::kMostBytes) {
    if (absl::Status status = offset == 0 ? absl::OkStatus() : interrupt_(); !status.ok())
      throw StatusError(std::move(status));
    OPLENS_TRY(olds, old_reader_.Read(was, offset));
    OPLENS_TRY(news, new_reader_.Read(is, offset));
    if (std::memcmp(olds.data(), news.data(), news.size()) == 0) continue;
    if (!AreComparedByElement(was, is)) return Tally{.differing = 1};
    const unsigned bits = Info(element).bits;
    const uint64_t left = *ElementCount(new_model_, is.type) - offset * 8 / bits;  // The last byte may have padding.
    tally.AddAll(element, olds, news, std::min(left, news.size() * 8 / bits));
  }
  return tally;
}

absl::StatusOr<bool> WeightComparer::HaveSamePositions(const Sparsity& was, const Sparsity& is) {
  if (was.traversal_order != is.traversal_order || was.block_map != is.block_map ||
      was.levels.size() != is.levels.size()) {
    return false;
  }
  std::vector<std::pair<ConstantId, ConstantId>> lists = {{was.indices, is.indices}};
  for (size_t i = 0; i < is.levels.size(); ++i) {
    if (was.levels[i].dense_size != is.levels[i].dense_size) return false;
    lists.emplace_back(was.levels[i].segments, is.levels[i].segments);
    lists.emplace_back(was.levels[i].indices, is.levels[i].indices);
  }
  for (const auto& [old_list, new_list] : lists) {
    if ((old_list == kNoConstant) != (new_list == kNoConstant)) return false;
    if (new_list == kNoConstant) continue;
    if (TypeText(old_model_, old_model_[old_list].type) != TypeText(new_model_, new_model_[new_list].type))
      return false;
    OPLENS_TRY(tally, CompareBytes(old_model_[old_list], new_model_[new_list]));
    if (tally.differing > 0) return false;
  }
  return true;
}

absl::StatusOr<std::string> WeightComparer::CompareAnew(ConstantId old_id, ConstantId new_id) {
  const Constant &was = old_model_[old_id], &is = new_model_[new_id];
  OPLENS_RETURN_IF_ERROR(CheckReadable(old_model_, was));
  OPLENS_RETURN_IF_ERROR(CheckReadable(new_model_, is));
  if ((was.sparsity == kNoSparsity) != (is.sparsity == kNoSparsity))
    return is.sparsity == kNoSparsity ? "now dense" : "now sparse";
  if (is.sparsity != kNoSparsity) {
    OPLENS_TRY(same, HaveSamePositions(old_model_[was.sparsity], new_model_[is.sparsity]));
    if (!same) return "other elements are stored";
  }
  OPLENS_TRY(stored, CompareBytes(was, is));
  if (stored.differing == 0 && was.encoding == is.encoding && was.repeats_last == is.repeats_last) return "";

  const std::optional<std::string> old_text = FewNumbersText(old_model_, old_id),
                                   new_text = FewNumbersText(new_model_, new_id);
  if (old_text && new_text && old_text != new_text) return absl::StrCat(*old_text, " -> ", *new_text);
  const std::optional<uint64_t> count = ElementCount(new_model_, is.type);
  if (AreComparedByElement(was, is)) return stored.Text(count);
  // The same numbers can be stored in several ways.
  constexpr uint64_t kMostDecoded = 1 << 24;
  if (Info(new_model_[is.type].element).bits == 64 && IsInteger(new_model_[is.type].element)) {  // Beyond a double.
    const auto exact = ReadIntegers(old_model_, old_id, kMostDecoded);
    if (exact && exact == ReadIntegers(new_model_, new_id, kMostDecoded)) return "";
    return Tally{.differing = 1}.Text(std::nullopt);
  }
  const auto olds = ReadNumbers(old_model_, old_id, kMostDecoded), news = ReadNumbers(new_model_, new_id, kMostDecoded);
  if (!olds || !news || olds->size() != news->size()) return Tally{.differing = 1}.Text(std::nullopt);
  Tally decoded;
  for (size_t i = 0; i < news->size(); ++i) {
    decoded.Add(ToWord((*olds)[i]) != ToWord((*news)[i]), (*olds)[i], (*news)[i]);
  }
  return decoded.Text(count);
}

std::string WeightComparer::Compare(ConstantId old_id, ConstantId new_id) {
  if (&old_model_ == &new_model_ && old_id == new_id) return "";
  constexpr uint64_t kLargeBytes = 4096;
  const bool is_large = new_model_[new_id].bytes.size >= kLargeBytes || new_model_[new_id].repeats_last;
  if (const auto known = is_large ? known_.find({old_id, new_id}) : known_.end(); known != known_.end())
    return known->second;
  const absl::StatusOr<std::string> difference = CompareAnew(old_id, new_id);
  if (!difference.ok()) NoteUnread(difference.status());
  if (is_large) known_[{old_id, new_id}] = difference.value_or("");
  return difference.value_or("");
}

}  // namespace oplens
