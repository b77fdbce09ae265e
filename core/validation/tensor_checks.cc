// Stored shapes, quantization, data and side files.

#include <algorithm>
#include <cmath>
#include <map>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/validation/checks.h"

namespace oplens::validation {
namespace {

void CheckStoredShape(Context& context, ValueId id) {
  const Model& model = context.model;
  const Value& value = model[id];
  const std::span<const Dim> stored = model[model[value.initial_type].dims];
  if (!std::ranges::all_of(stored, &Dim::is_number)) {
    return context.Add(faults::kNegativeSize, kNoNode, id, context.Name(id), " is stored as ",
                       TypeText(model, value.initial_type), ", where ? is negative");
  }
  if (value.type == value.initial_type || !model.type(id).has_rank) return;
  const auto fits = [](Dim size, Dim open) { return size == open || !open.is_number(); };
  if (std::ranges::equal(stored, model[model.type(id).dims], fits)) return;
  context.Add(faults::kShapeSignature, kNoNode, id, context.Name(id), " is stored as ",
              TypeText(model, value.initial_type), ", but its signature is ", TypeText(model, value.type));
}

void CheckQuantization(Context& context, ValueId id) {
  const Model& model = context.model;
  const Quantization& quantization = model[model[id].quantization];
  const std::span<const float> scales = model[quantization.scales];
  const std::span<const int64_t> zero_points = model[quantization.zero_points];
  if (quantization.kind != QuantizationKind::kAffine || scales.empty()) return;
  const TypeId type = model[id].initial_type == kUnknownType ? model[id].type : model[id].initial_type;
  const auto note = [&](const FaultKind& kind, const auto&... what) {
    context.Add(kind, kNoNode, id, context.Name(id), " is ", TypeText(model, type), " and has ", what...);
  };
  if (zero_points.size() != scales.size()) {
    note(faults::kZeroPointCount, scales.size(), scales.size() == 1 ? " scale" : " scales", ", but ",
         zero_points.size(), zero_points.size() == 1 ? " zero point" : " zero points");
  }
  // A tensor without dimensions may be one of unknown rank.
  const std::span<const Dim> dims = model[model[type].dims];
  if (quantization.axis < 0 || (!dims.empty() && quantization.axis >= std::ssize(dims))) {
    note(faults::kQuantizedAxis, "the quantized axis ", quantization.axis);
  } else if (scales.size() > 1 && !dims.empty() && dims[quantization.axis].is_number() &&
             dims[quantization.axis].number() != std::ssize(scales)) {
    note(faults::kScaleCount, scales.size(), " scales along axis ", quantization.axis);
  }

  const ElementInfo& element = Info(model[type].element);
  if (!IsInteger(model[type].element)) return;  // Runtimes ignore what a conversion has left on others.
  const auto bad_scale = std::ranges::find_if(scales, [](float scale) { return !std::isfinite(scale) || scale < 0; });
  if (bad_scale != scales.end()) note(faults::kScaleValue, "the scale ", NumberText(*bad_scale));
  if (element.bits > 32) return;
  const int64_t count = int64_t{1} << element.bits;
  const int64_t least = element.family == ElementFamily::kSigned ? -count / 2 : 0;
  const auto bad_zero =
      std::ranges::find_if(zero_points, [&](int64_t zero) { return zero < least || zero >= least + count; });
  if (bad_zero != zero_points.end()) note(faults::kZeroPointRange, "the zero point ", *bad_zero);
}

class DataChecker {
 public:
  explicit DataChecker(Context& context) : context_(context), model_(context.model) {
    if (!model_.files()) return;
    for (uint32_t i = 1; i <= model_.files()->side_files().size(); ++i) is_pointer_.push_back(IsLfsPointer(FileId{i}));
  }

  void Check(ValueId id) {
    const Constant& constant = model_[model_[id].constant];
    if (constant.type != last_type_) dense_bytes_ = DenseBytes(model_, last_type_ = constant.type);
    if (constant.is_in_side_file() && !CheckSideFile(id, constant)) return;
    if (constant.sparsity != kNoSparsity || constant.repeats_last) return;
    if (constant.encoding == Encoding::kRaw) {
      if (dense_bytes_) Compare(id, constant.bytes.size, *dense_bytes_, " bytes");
      return;
    }
    const bool is_packed = Info(model_[constant.type].element).bits % 8 != 0;
    const std::optional<uint64_t> needed = is_packed ? dense_bytes_ : ElementCount(model_, constant.type);
    if (!needed) return;
    if (constant.counted_elements > 0) {
      Compare(id, constant.counted_elements, *needed, is_packed ? " bytes" : " elements");
    } else if (constant.encoding == Encoding::kVarints && constant.bytes.size < *needed) {
      Compare(id, constant.bytes.size, *needed, " elements at most");  // A varint takes a byte or more.
    }
  }

  // Each side file is one fault, however many tensors it holds.
  void Finish() {
    for (uint32_t i = 0; i < is_pointer_.size(); ++i) {
      // Such as the variables of a SavedModel, which no constant refers to.
      if (is_pointer_[i])
        troubles_.try_emplace(FileId{i + 1}, Trouble{&faults::kLfsPointer, kNoValue, true, kIsPointer});
    }
    for (const auto& [file, trouble] : troubles_) {
      context_.Add(trouble.is_used ? *trouble.kind : faults::kUnusedSideFile, kNoNode, trouble.value, "the file ",
                   Quoted(model_.files()->side_file(file).location), trouble.what);
    }
  }

 private:
  struct Trouble {
    const FaultKind* kind;
    ValueId value;
    bool is_used;
    std::string what;
  };
  static constexpr char kIsPointer[] = " is a Git LFS pointer, and not the weights; `git lfs pull` fetches those";

  bool IsUsed(ValueId id) const { return context_.FirstReader(id) != kNoNode || model_.topology().is_graph_output(id); }

  void Compare(ValueId id, uint64_t stored, uint64_t needed, string_view unit) {
    if (stored == needed || (stored > needed && !IsUsed(id))) return;
    const FaultKind& kind = stored > needed ? faults::kOversizedData
                            : IsUsed(id)    ? faults::kShortData
                                            : faults::kShortUnusedData;
    context_.Add(kind, kNoNode, id, context_.Name(id), " is ", TypeText(model_, model_[model_[id].constant].type),
                 " and stores ", stored, unit, ", but needs ", needed);
  }

  bool IsLfsPointer(FileId file) const {
    constexpr string_view kOpening = "version https://git-lfs";
    constexpr uint64_t kShortestPointer = 120, kLongestPointer = 1024;
    const FileSet::SideFile& side = model_.files()->side_file(file);
    if (!side.status.ok() || !side.stamp || side.stamp->size < kShortestPointer || side.stamp->size > kLongestPointer) {
      return false;
    }
    std::string start(kOpening.size(), '\0');
    return model_.files()->Read(file, 0, start).ok() && start == kOpening;
  }

  // Returns whether the file has the constant's bytes.
  bool CheckSideFile(ValueId id, const Constant& constant) {
    const FileSet::SideFile& side = model_.files()->side_file(constant.file);
    const auto note = [&](const FaultKind& kind, const auto&... what) {
      const auto known = troubles_.find(constant.file);
      if (known == troubles_.end() || (!known->second.is_used && IsUsed(id))) {
        troubles_.insert_or_assign(constant.file, Trouble{&kind, id, IsUsed(id), absl::StrCat(what...)});
      }
      return false;
    };
    if (side.path.empty() && absl::IsPermissionDenied(side.status))
      return note(faults::kSideFileLocation, " is not inside the model's folder");
    if (absl::IsNotFound(side.status)) return note(faults::kMissingSideFile, ", which holds weights, is missing");
    if (!side.status.ok() || !side.stamp) {
      return note(faults::kUnreadableSideFile, " cannot be read: ", side.status.message());
    }
    if (is_pointer_[Index(constant.file) - 1]) return note(faults::kLfsPointer, kIsPointer);
    const uint64_t size = side.stamp->size;
    // A reader may have cut the range to what the file has.
    const bool is_cut =
        IsDense(constant) && constant.bytes.size < *dense_bytes_ && constant.bytes.offset + constant.bytes.size >= size;
    if (!is_cut && (constant.bytes.size == 0 || constant.bytes.Within(size))) return true;
    return note(faults::kShortSideFile, " is cut off: it ends after ", size, " bytes, short of the tensor ",
                context_.Name(id));
  }

  bool IsDense(const Constant& constant) const {
    return dense_bytes_ && constant.encoding == Encoding::kRaw && constant.sparsity == kNoSparsity;
  }

  Context& context_;
  const Model& model_;
  std::vector<bool> is_pointer_;  // By side file.
  std::map<FileId, Trouble> troubles_;
  TypeId last_type_ = kUnknownType;
  std::optional<uint64_t> dense_bytes_;  // Of `last_type_`.
};

}  // namespace

void CheckTensors(Context& context) {
  const Model& model = context.model;
  DataChecker data(context);
  TypeId last_sound = kUnknownType;
  for (const ValueId id : model.values()) {
    context.Poll(Index(id));
    const Value& value = model[id];
    if (value.initial_type != kUnknownType && (value.initial_type != last_sound || value.type != last_sound)) {
      const size_t faults_before = context.faults.size();
      CheckStoredShape(context, id);
      if (context.faults.size() == faults_before) last_sound = value.initial_type;
    }
    if (value.quantization != kNoQuantization) CheckQuantization(context, id);
    if (value.constant == kNoConstant) continue;
    data.Check(id);
    if (value.is_variable && value.producer == kNoNode && model[value.constant].bytes.size > 0) {
      context.Add(faults::kVariableWithData, kNoNode, id, context.Name(id), " is a variable, and has a buffer of ",
                  model[value.constant].bytes.size, " bytes");
    }
  }
  data.Finish();
}

}  // namespace oplens::validation
