#include "server/handlers/describe.h"

#include "core/ir/ir_text.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

void Describe(const Model& model, const Quantization& quantization, Detail detail, v1::Quantization& out) {
  constexpr size_t kScalesInList = 16;
  const size_t most = detail == Detail::kWhole ? SIZE_MAX : kScalesInList;
  SetText(out.mutable_text(), QuantizationText(model, quantization));
  for (const float scale : model[quantization.scales].first(std::min<size_t>(most, quantization.scales.count))) {
    out.add_scales(scale);
  }
  for (const int64_t point :
       model[quantization.zero_points].first(std::min<size_t>(most, quantization.zero_points.count))) {
    out.add_zero_points(point);
  }
  out.set_scale_count(static_cast<int32_t>(quantization.scales.count));
  out.set_axis(quantization.axis);
  out.set_block_size(quantization.block_size);
}

void Describe(const Model& model, const Type& type, v1::TypeInfo& out) {
  constexpr const char* kContainers[] = {"", "sparse_tensor", "sequence", "optional", "map"};
  SetText(out.mutable_element(), Info(type.element).name);
  if (type.kind != TypeKind::kTensor) out.set_container(kContainers[Index(type.kind)]);
  if (type.member != kUnknownType) Describe(model, model[type.member], *out.mutable_member());
  out.set_has_rank(type.has_rank);
  const bool has_names = std::ranges::any_of(model[type.dims], &Dim::is_named);
  for (const Dim dim : model[type.dims]) {
    out.add_dims(dim.is_number() ? dim.number() : -1);
    if (has_names) SetText(out.add_dim_names(), dim.is_named() ? model[dim.name()] : "");
  }
}

}  // namespace

void Describe(const Model& model, ValueId id, Detail detail, v1::Value& out) {
  if (id == kNoValue) return;
  const Value& value = model[id];
  SetText(out.mutable_name(), model[value.name]);
  SetText(out.mutable_type(), TypeText(model, value.type));
  if (!out.type().empty()) Describe(model, model[value.type], *out.mutable_type_info());
  if (value.producer != kNoNode) out.set_producer(model.Address(value.producer));
  if (value.quantization != kNoQuantization)
    Describe(model, model[value.quantization], detail, *out.mutable_quantization());
  if (value.constant == kNoConstant) return;
  const Constant& constant = model[value.constant];
  v1::Storage& storage = *out.mutable_constant();
  Describe(SizeOf(model, constant), storage);
  storage.set_sparse(constant.sparsity != kNoSparsity);
  if (constant.is_in_side_file()) {
    SetText(storage.mutable_external_file(), model.files()->side_file(constant.file).location);
  }
}

void Describe(const Model& model, Slice<ValueId> values, Repeated<v1::Value>& out) {
  for (const ValueId value : model[values]) Describe(model, value, Detail::kInList, *out.Add());
}

void Describe(const StorageSize& size, v1::Storage& out) {
  out.set_stored_bytes(static_cast<int64_t>(size.stored_bytes));
  if (size.dense_bytes && *size.dense_bytes <= INT64_MAX) out.set_dense_bytes(static_cast<int64_t>(*size.dense_bytes));
}

void Describe(const OpCount& count, v1::OpCount& out) {
  SetText(out.mutable_op(), count.op);
  SetText(out.mutable_domain(), count.domain);
  out.set_count(static_cast<int32_t>(count.count));
  out.set_newest_version(count.newest_version);
}

void Describe(std::span<const OpCount> counts, Repeated<v1::OpCount>& out) {
  for (const OpCount& count : counts) Describe(count, *out.Add());
}

}  // namespace oplens
