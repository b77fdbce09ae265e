#include "core/readers/tflite/tensors.h"

#include "core/ir/fault_kinds.h"
#include "core/ir/tensor_data.h"
#include "core/readers/tflite/quantization.h"

namespace oplens::tflite {

TensorReader::TensorReader(const ModelFile& file, const DialectEncoding& dialect)
    : file_(file), builder_(file.builder), dialect_(dialect), by_buffer_(file.buffers.size(), kNoConstant) {
  if (!file.flavor.has_external_buffers) return;
  const Tables buffers = file.root.Children(model_field::kExternalBuffers);
  for (uint32_t i = 0; i < buffers.size(); ++i) {
    external_buffers_[buffers[i].Get<uint32_t>(external_buffer_field::kId)] = i;
  }
}

void TensorReader::Read(const Table& tensor, GraphId graph) {
  const int8_t type_number = tensor.Get<int8_t>(tensor_field::kType);
  const ElementType element = dialect_.element_types[static_cast<uint8_t>(type_number)];
  Value value{.name = builder_.AddString(tensor.Bytes(tensor_field::kName)), .graph = graph};
  value.initial_type = ReadType(element, tensor.Vector<int32_t>(tensor_field::kShape));
  const Scalars<int32_t> signature = tensor.Vector<int32_t>(tensor_field::kShapeSignature);
  value.type = signature.empty() ? value.initial_type : ReadType(element, signature);
  value.constant = ReadConstant(tensor, value.initial_type);
  if (const Table quantization = tensor.Child(tensor_field::kQuantization)) {
    value.quantization = ReadQuantization(file_, quantization, graph, tensor.Bytes(tensor_field::kName));
  }
  value.is_variable = tensor.Get<uint8_t>(tensor_field::kIsVariable) != 0;
  const ValueId id = builder_.AddValue(value);
  const bool has_dims = builder_.model()[value.type].dims.count > 0;
  const bool has_rank = (!has_dims || !states_ranks_) && tensor.Get<uint8_t>(tensor_field::kHasRank) != 0;
  states_ranks_ |= has_rank;
  has_any_dims_ |= has_dims;
  if (!has_dims && !has_rank && value.constant == kNoConstant) rankless_.push_back(id);
  if (element == ElementType::kUnknown) {
    gaps_[id] = builder_.Intern(absl::StrCat("it uses tensor type ", int{type_number}, ", which the catalog lacks"));
  }
}

void TensorReader::Finish() {
  // Older converters never write `has_rank`, and their scalars look the same. A file without a single dimension could
  // be of either age, and is taken for a newer one if it has the metadata that those write.
  const bool is_newer =
      std::ranges::count(builder_.metadata().properties, "CONVERSION_METADATA", &Metadata::Property::name) > 0;
  if (!states_ranks_ && (has_any_dims_ || !is_newer)) return;
  for (const ValueId id : rankless_) builder_[id].type = builder_.TensorType(builder_.model().type(id).element);
}

TypeId TensorReader::ReadType(ElementType element, Scalars<int32_t> shape) {
  builder_.Spend(shape.bytes().size());
  // Neighbours often have the same type, and comparing is cheaper than hashing.
  const Type& previous = builder_.model()[previous_type_];
  bool same = previous.has_rank && previous.element == element && dims_.size() == shape.size();
  dims_.resize(shape.size());
  for (uint32_t i = 0; i < shape.size(); ++i) {
    const Dim dim = Dim::Number(shape[i]);
    same &= std::exchange(dims_[i], dim) == dim;
  }
  if (!same) previous_type_ = builder_.TensorType(element, dims_);
  return previous_type_;
}

ConstantId TensorReader::ReadConstant(const Table& tensor, TypeId type) {
  Constant constant{.type = type};
  if (!FindData(tensor, constant)) return kNoConstant;
  if (Info(builder_.model()[type].element).bits == 0) constant.encoding = Encoding::kOpaque;
  if (builder_.model()[type].element == ElementType::kString) CheckStrings(tensor, constant);
  if (const Table sparsity = tensor.Child(tensor_field::kSparsity)) constant.sparsity = ReadSparsity(sparsity);
  if (constant.file != kMainFile) return builder_.AddConstant(constant);

  ConstantId& shared = by_buffer_[tensor.Get<uint32_t>(tensor_field::kBuffer)];
  const auto reading = [](const Constant& c) { return std::tuple(c.type, c.sparsity, c.encoding); };
  if (shared == kNoConstant || reading(builder_[shared]) != reading(constant)) shared = builder_.AddConstant(constant);
  return shared;
}

// Strings start with their count, the offset of each, and that of their end: four bytes apiece.
void TensorReader::CheckStrings(const Table& tensor, const Constant& constant) {
  const uint64_t count = ElementCount(builder_.model(), constant.type).value_or(0);
  const auto [offset, size] = constant.bytes;
  const bool has_offsets = size >= 8 && (size - 8) / 4 >= count;
  if (count == 0 || (has_offsets && constant.file != kMainFile)) return;  // Side files are not opened here.
  if (has_offsets && buffer_image_.Read<uint32_t>(offset + 4 + 4 * count) <= size) return;
  builder_.NoteFault(MakeFault(faults::kShortStrings, kNoNode, ValueId{builder_.model().value_count()},
                               Quoted(tensor.Bytes(tensor_field::kName)), " has ", count,
                               count == 1 ? " string" : " strings", " and stores ", size, " bytes"));
}

bool TensorReader::FindData(const Table& tensor, Constant& constant) {
  if (!file_.flavor.has_external_buffers) {
    if (tensor.Get<uint8_t>(tensor_field::kCompression) != 0) constant.encoding = Encoding::kOpaque;
  } else if (const uint32_t id = tensor.Get<uint32_t>(tensor_field::kExternalBuffer); id != 0) {
    FindExternalData(id, constant);
    file_.has_data_outside = true;
    return true;
  }
  const uint32_t buffer = tensor.Get<uint32_t>(tensor_field::kBuffer);
  if (buffer == 0) return false;  // The one that means none.
  if (buffer >= file_.buffers.size()) {
    builder_.NoteFault(MakeFault(faults::kDanglingBuffer, kNoNode, ValueId{builder_.model().value_count()},
                                 Quoted(tensor.Bytes(tensor_field::kName)), " has buffer ", buffer,
                                 ", which does not exist: there are ", file_.buffers.size()));
    return false;
  }
  buffer_image_.Recycle();
  const Table table = file_.buffers.In(buffer_image_)[buffer];
  const std::optional<ByteRange> data = file_.Data(table, buffer_field::kData, buffer_field::kOffset);
  if (!data) return false;
  constant.bytes = *data;
  if (data->size > 0) {
    constant.is_appended = table.Range(buffer_field::kData).size == 0;
    (constant.is_appended ? file_.has_data_outside : file_.has_constants_inside) = true;
  }
  // Some writers give every computed tensor an empty vector, but a constant without elements has one too.
  return data->size > 0 || ElementCount(builder_.model(), constant.type) == 0 || tensor.Has(tensor_field::kSparsity);
}

void TensorReader::FindExternalData(uint32_t id, Constant& constant) {
  namespace field = external_buffer_field;
  const auto position = external_buffers_.find(id);
  if (position == external_buffers_.end()) ThrowMalformed("external buffer ", id, " does not exist");
  const Table buffer = file_.root.Children(model_field::kExternalBuffers)[position->second];
  const Table group =
      file_.root.Children(model_field::kExternalGroups).At(buffer.Get<uint32_t>(field::kGroup), "external group");
  constant.file = builder_.files().AddSideFile(file_.Text(group, external_group_field::kName));
  constant.bytes = {buffer.Get<uint64_t>(field::kOffset), buffer.Get<uint64_t>(field::kLength)};
  const string_view packing = buffer.Bytes(field::kPacking);
  if (!packing.empty() && packing != "unpacked") constant.encoding = Encoding::kOpaque;

  const FileSet::SideFile& side = builder_.files().side_file(constant.file);
  if (side.status.ok() && side.stamp && !constant.bytes.Within(side.stamp->size)) constant.encoding = Encoding::kOpaque;
}

SparsityId TensorReader::ReadSparsity(const Table& table) {
  Sparsity sparsity{.traversal_order = file_.Items<int32_t>(table, sparsity_field::kTraversalOrder),
                    .block_map = file_.Items<int32_t>(table, sparsity_field::kBlockMap)};
  const Tables levels = table.Children(sparsity_field::kLevels);
  for (uint32_t i = 0; i < levels.size(); ++i) {
    const Table level = levels[i];
    Sparsity::Level& added = sparsity.levels.emplace_back(level.Get<int32_t>(level_field::kDenseSize));
    if (level.Get<uint8_t>(level_field::kIsCompressed) == 0) continue;
    added.segments = ReadPositions(level, level_field::kSegmentsMember);
    added.indices = ReadPositions(level, level_field::kIndicesMember);
  }
  return builder_.AddSparsity(std::move(sparsity));
}

// Each member of the union is a table whose only field is a vector of integers.
ConstantId TensorReader::ReadPositions(const Table& level, FieldId member_field) {
  constexpr ElementType kMembers[] = {ElementType::kInt32, ElementType::kUint16, ElementType::kUint8};
  const size_t member = level.Get<uint8_t>(member_field);
  if (member < 1 || member > std::size(kMembers)) ThrowMalformed("a compressed dimension has no positions");
  const ElementType element = kMembers[member - 1];
  const uint64_t size = Info(element).bits / 8;
  const ByteRange bytes = level.Child(member_field + 1).Range(0, size);
  return builder_.AddConstant({bytes, builder_.TensorType(element, std::array{Dim::Number(bytes.size / size)})});
}

}  // namespace oplens::tflite
