#include <absl/strings/match.h>

#include <algorithm>

#include "core/readers/remainder/flat_walker.h"
#include "core/readers/tflite/options.h"

namespace oplens::remainder {
namespace {

using namespace tflite;

// The slots that the reader has no use for.
constexpr FieldId kOldMetadataBuffers = 5;                 // Of the model.
constexpr FieldId kDataFormat = 5;                         // Of a subgraph, in Circle.
constexpr FieldId kHasRank = 8, kVariantTensors = 9;       // Of a tensor.
constexpr FieldId kMin = 0, kMax = 1;                      // Of its quantization.
constexpr FieldId kCustomFormat = 6, kMutatingInputs = 7;  // Of an operator.
constexpr FieldId kOldTag = 3;                             // Of a signature.

// Metadata that says who wrote the file, where its nodes came from, or where its buffers are.
constexpr string_view kIgnoredMetadata[] = {"CONVERSION_METADATA", "debug_metadata", "ONE_source_table", "ONE_op_table",
                                            "buffer_location"};

class TfliteWalker : FlatWalker {
 public:
  TfliteWalker(FileImage& image, Collector& collector) : FlatWalker(image, collector) {}

  void WalkModel() {
    const Site site;
    collector_.Add(site.In("schema version"), Sort::kFormat,
                   absl::StrCat(root_.Get<uint32_t>(tflite::model_field::kVersion)));
    AddSlotsAfter(
        root_, flavor_.has_external_buffers ? tflite::model_field::kExternalBuffers : tflite::model_field::kSignatures,
        site);
    Reach(root_.Range(tflite::model_field::kDescription));
    ForEachTable(root_, tflite::model_field::kSubgraphs,
                 [&](const Table& subgraph, uint32_t i) { WalkSubgraph(subgraph, GraphId{i}); });
    ForEachTable(root_, tflite::model_field::kOperatorCodes, [&](const Table& code, uint32_t i) { WalkCode(code, i); });
    WalkSignatures();
    WalkMetadata();
    if (flavor_.has_external_buffers) WalkExternalBuffers();
    ForEachTable(root_, tflite::model_field::kBuffers, [&](const Table& buffer, uint32_t i) {
      if (!used_buffers_[i]) AddBuffer(buffer, site.In("an unused buffer"), Sort::kOther);
    });
    WalkTail();
  }

 private:
  // For the long lists, which are read through an image that is recycled.
  Table Windowed(const Tables& tables, uint32_t index) {
    collector_.Poll();
    window_.Recycle();
    return tables.In(window_)[index];
  }

  ByteRange WalkBuffer(const Table& buffer, const Site& site) {
    AddSlotsAfter(buffer, buffer_field::kSize, site);
    return DataOf(buffer, buffer_field::kData, buffer_field::kOffset);
  }

  void AddBuffer(const Table& buffer, const Site& site, Sort sort) {
    if (const ByteRange data = WalkBuffer(buffer, site); data.size > 0) collector_.Add(site, sort, image_, data);
  }

  Table UseBuffer(uint32_t index) {
    buffer_window_.Recycle();
    const Table buffer = buffers_.In(buffer_window_).At(index, "buffer");
    used_buffers_[index] = true;
    return buffer;
  }

  void WalkSubgraph(const Table& subgraph, GraphId graph) {
    const Site site{graph};
    AddSlotsAfter(subgraph, flavor_.subgraph_debug_index, site);
    if (flavor_.subgraph_debug_index != kDataFormat)
      AddNumber(subgraph.Get<uint8_t>(kDataFormat), site.In("data_format"));
    Reach(subgraph.Range(subgraph_field::kName));
    for (FieldId list = subgraph_field::kTensors; list <= subgraph_field::kOperators; ++list) {
      Reach(subgraph.Range(list, sizeof(uint32_t)));
    }
    const Tables tensors = subgraph.Children(subgraph_field::kTensors);
    const Tables operators = subgraph.Children(subgraph_field::kOperators);
    if (tensors.size() > model_.value_count() - next_value_) Collector::ThrowOutOfStep();
    for (uint32_t i = 0; i < tensors.size(); ++i) WalkTensor(Windowed(tensors, i), ValueId{next_value_++});
    for (uint32_t i = 0; i < operators.size(); ++i) WalkOperator(Windowed(operators, i), collector_.NodeAt(graph, i));
  }

  void WalkTensor(const Table& tensor, ValueId value) {
    const Site site{value};
    AddSlotsAfter(tensor, tflite::tensor_field::kExternalBuffer, site);
    const ByteRange shape = tensor.Range(tflite::tensor_field::kShape, sizeof(int32_t));
    Reach(shape);
    Reach(tensor.Range(tflite::tensor_field::kName));
    Reach(tensor.Range(tflite::tensor_field::kShapeSignature, sizeof(int32_t)));
    const bool is_constant = model_[value].constant != kNoConstant;
    if (shape.size == 0 && !is_constant) AddNumber(tensor.Get<uint8_t>(kHasRank), site.In("has_rank"), Sort::kType);
    if (model_.type(value).element == ElementType::kUnknown) {
      AddNumber(tensor.Get<uint8_t>(tflite::tensor_field::kType), site.In("element type"), Sort::kType);
    }
    const uint32_t external =
        flavor_.has_external_buffers ? tensor.Get<uint32_t>(tflite::tensor_field::kExternalBuffer) : 0;
    if (!flavor_.has_external_buffers)
      AddNumber(tensor.Get<uint8_t>(tflite::tensor_field::kCompression), site.In("compression"));
    if (const uint32_t buffer = tensor.Get<uint32_t>(tflite::tensor_field::kBuffer); buffer != 0 && external == 0) {
      WalkBuffer(UseBuffer(buffer), site.In("buffer"));
    }
    if (tensor.Has(tflite::tensor_field::kQuantization))
      WalkQuantization(tensor.Child(tflite::tensor_field::kQuantization), value);
    if (tensor.Has(tflite::tensor_field::kSparsity)) {
      if (!is_constant) Collector::ThrowOutOfStep();
      WalkSparsity(tensor.Child(tflite::tensor_field::kSparsity), site.In("sparsity"));
    }
    if (!tensor.Has(kVariantTensors)) return;
    ForEachTable(tensor, kVariantTensors, [&](const Table& member, uint32_t i) {
      const Site inner = site.In("variant_tensors", i);
      AddSlotsAfter(member, 2, inner);
      AddVector(member, 0, sizeof(int32_t), inner.In("shape"), Sort::kType);
      collector_.Add(inner.In("type"), Sort::kType, absl::StrCat(member.Get<uint8_t>(1)));
      AddNumber(member.Get<uint8_t>(2), inner.In("has_rank"), Sort::kType);
    });
  }

  void WalkQuantization(const Table& table, ValueId value) {
    const Site site{value}, named = site.In("quantization");
    AddSlotsAfter(table, quantization_field::kAxis, named);
    for (const FieldId field : {kMin, kMax}) {
      const Site bound = site.In(field == kMin ? "min" : "max");
      if (table.Range(field, sizeof(float)).size != sizeof(float)) {
        AddVector(table, field, sizeof(float), bound, Sort::kQuantization);
        continue;
      }
      Reach(table.Range(field, sizeof(float)));
      collector_.Add(bound, Sort::kQuantization, NumberText(table.Vector<float>(field)[0]));
    }
    Reach(table.Range(quantization_field::kScales, sizeof(float)));
    Reach(table.Range(quantization_field::kZeroPoints, sizeof(int64_t)));
    if (model_[value].quantization == kNoQuantization) {
      AddVector(table, quantization_field::kZeroPoints, sizeof(int64_t), site.In("zero point"), Sort::kQuantization);
    }
    const size_t member = table.Get<uint8_t>(quantization_field::kDetailsMember);
    const Table details = table.Child(quantization_field::kDetails);
    const Site inner = named.In("details");
    switch (member < flavor_.quantization_details.size() ? flavor_.quantization_details[member]
                                                         : QuantizationDetails::kNone) {
      case QuantizationDetails::kNone:
        return AddSlotsAfter(details, -1, inner);
      case QuantizationDetails::kCustom:
        AddVector(details, 0, 1, site.In("custom"), Sort::kQuantization);
        return AddSlotsAfter(details, 0, inner);
      case QuantizationDetails::kMx:
        return AddSlotsAfter(details, mx_field::kAxis, inner);
      default:
        Reach(details.Range(blocks_field::kShapeOrAxes, sizeof(int32_t)));
        return AddSlotsAfter(details, blocks_field::kShapeOrAxes, inner);
    }
  }

  void WalkSparsity(const Table& table, const Site& site) {
    constexpr uint64_t kPositionSizes[] = {0, 4, 2, 1};  // By member of the union.
    AddSlotsAfter(table, sparsity_field::kLevels, site);
    Reach(table.Range(sparsity_field::kTraversalOrder, sizeof(int32_t)));
    Reach(table.Range(sparsity_field::kBlockMap, sizeof(int32_t)));
    ForEachTable(table, sparsity_field::kLevels, [&](const Table& level, uint32_t i) {
      const Site inner = site.In("dimension", i);
      const uint8_t format = level.Get<uint8_t>(level_field::kIsCompressed);
      if (format > 1) AddNumber(format, inner.In("format"));
      AddSlotsAfter(level, format == 0 ? level_field::kDenseSize : level_field::kIndices, inner);
      if (format == 0) return;
      for (const FieldId member : {level_field::kSegmentsMember, level_field::kIndicesMember}) {
        const Table positions = level.Child(member + 1);
        AddSlotsAfter(positions, 0, inner);
        Reach(positions.Range(0, kPositionSizes[level.Get<uint8_t>(member) % std::size(kPositionSizes)]));
      }
    });
  }

  void WalkOperator(const Table& op, NodeId node) {
    const Site site{node};
    AddSlotsAfter(op, operator_field::kDebugIndex, site);
    for (const FieldId list : {operator_field::kInputs, operator_field::kOutputs, operator_field::kIntermediates}) {
      Reach(op.Range(list, sizeof(int32_t)));
    }
    if (const uint32_t code = op.Get<uint32_t>(operator_field::kCodeIndex); code < code_users_.size()) {
      code_users_[code] = node;
    }
    AddNumber(op.Get<uint8_t>(kCustomFormat), site.In("custom_options_format"), Sort::kOption);
    AddVector(op, kMutatingInputs, 1, site.In("mutating_variable_inputs"), Sort::kOption);
    WalkOptions(op, node, 1, operator_field::kOptionsMember);
    WalkOptions(op, node, 2, operator_field::kOptions2Member);
    const ByteRange custom = DataOf(op, operator_field::kCustomOptions, operator_field::kLargeCustomOptionsOffset);
    if (custom.size == 0) return;
    if (absl::StartsWith(model_[model_.op(node).name], "Flex") && WalkFlex(custom, site)) return;
    collector_.Add(site.In("custom_options"), Sort::kRawOptions, image_, custom);
  }

  void WalkOptions(const Table& op, NodeId node, int union_number, FieldId member_field) {
    const uint8_t member = op.Get<uint8_t>(member_field);
    if (member == 0 && !op.Has(member_field + 1)) return;
    const Table options = op.Child(member_field + 1);
    const Site operation{node}, site = operation.In("options");
    const OptionsEncoding& encoding = EncodingOf(model_[node].op);
    if (encoding.union_number != union_number || encoding.member != member) {
      if (!dialect_.empty_tables[union_number - 1][member])
        AddNumber(member, site.In("table", union_number), Sort::kOption);
      return AddSlotsAfter(options, -1, site);
    }
    AddSlotsAfter(options, UINT16_MAX, site);
    for (uint32_t index = 0; index < options.field_limit(); ++index) {
      const auto slot = static_cast<FieldId>(index);
      const auto field = std::ranges::find(encoding.fields, slot, &OptionField::id);
      if (field == encoding.fields.end()) {
        AddSlot(options, slot, site);
      } else if (field->is_list || field->type.kind == AttributeKind::kString) {
        Reach(options.Range(slot, field->is_list ? field->type.size : 1));
      }
    }
  }

  const OptionsEncoding& EncodingOf(OpId id) {
    std::optional<OptionsEncoding>& encoding = encodings_[Index(id)];
    if (encoding) return *encoding;
    const Op& op = model_[id];
    const bool is_builtin = op.schema && model_[op.domain] != kCustomDomain;
    return encoding.emplace(is_builtin ? OptionsEncoding::Of(model_.dialect(), *op.schema) : OptionsEncoding());
  }

  // The interpreter looks up every code, even one that no operator uses.
  void WalkCode(const Table& code, uint32_t index) {
    const NodeId user = code_users_[index];
    const string_view custom_code = code.Bytes(code_field::kCustomCode);
    const int32_t number =
        std::max<int32_t>(code.Get<uint8_t>(code_field::kByteCode), code.Get<int32_t>(code_field::kCode));
    const std::string key = absl::StrCat(number, custom_code.empty() ? "" : " ", custom_code, ", version ",
                                         code.Get<int32_t>(code_field::kVersion, 1));
    const Site site{.label = "operator code", .key = key};
    AddSlotsAfter(code, code_field::kCode, site);
    Reach(code.Range(code_field::kCustomCode));
    if (user == kNoNode) return collector_.Add(site, Sort::kOther, "listed but unused");
    if (!custom_code.empty() && model_[model_.op(user).domain] != kCustomDomain)
      collector_.Add(site, Sort::kOther, "listed");
  }

  void WalkSignatures() {
    // The reader leaves out one that is damaged.
    if (root_.Children(tflite::model_field::kSignatures).size() != model_.metadata().signatures.size()) {
      Collector::ThrowOutOfStep();
    }
    ForEachTable(root_, tflite::model_field::kSignatures, [&](const Table& signature, uint32_t) {
      const Site site{.label = "signature", .key = signature.Bytes(signature_field::kKey)};
      AddSlotsAfter(signature, signature_field::kSubgraph, site);
      Reach(signature.Range(signature_field::kKey));
      AddVector(signature, kOldTag, 1, site.In("tag"));
      for (const FieldId side : {signature_field::kInputs, signature_field::kOutputs}) {
        ForEachTable(signature, side, [&](const Table& port, uint32_t) {
          Site inner = site.In(side == signature_field::kInputs ? "input" : "output");
          inner.key = port.Bytes(port_field::kName);
          AddSlotsAfter(port, port_field::kTensor, inner);
          Reach(port.Range(port_field::kName));
        });
      }
    });
  }

  void WalkMetadata() {
    ForEachTable(root_, tflite::model_field::kMetadata, [&](const Table& entry, uint32_t) {
      const Site site{.label = "metadata", .key = entry.Bytes(metadata_field::kName)};
      AddSlotsAfter(entry, metadata_field::kBuffer, site);
      Reach(entry.Range(metadata_field::kName));
      const ByteRange data = WalkBuffer(UseBuffer(entry.Get<uint32_t>(metadata_field::kBuffer)), site);
      if (std::ranges::count(kIgnoredMetadata, site.key) == 0) collector_.Add(site, Sort::kMetadata, image_, data);
    });
    Reach(root_.Range(kOldMetadataBuffers, sizeof(int32_t)));
    const Scalars<uint32_t> listed = root_.Vector<uint32_t>(kOldMetadataBuffers);
    for (uint32_t i = 0; i < listed.size(); ++i) {
      AddBuffer(UseBuffer(listed[i]), {.label = "metadata_buffer", .index = i}, Sort::kMetadata);
    }
  }

  void WalkExternalBuffers() {
    ForEachTable(root_, tflite::model_field::kExternalGroups, [&](const Table& group, uint32_t) {
      AddSlotsAfter(group, external_group_field::kName, {.label = "an external group's"});
      Reach(group.Range(external_group_field::kName));
    });
    ForEachTable(root_, tflite::model_field::kExternalBuffers, [&](const Table& buffer, uint32_t) {
      const Site site{.label = "external buffer", .index = buffer.Get<uint32_t>(external_buffer_field::kId)};
      AddSlotsAfter(buffer, external_buffer_field::kPacking, site);
      Reach(buffer.Range(external_buffer_field::kPacking));
      if (buffer.Bytes(external_buffer_field::kPacking) == "unpacked") return;
      AddVector(buffer, external_buffer_field::kPacking, 1, site.In("packing"));
    });
  }

  const Model& model_ = collector_.model;
  FileImage window_{model_.files()->main()}, buffer_window_{model_.files()->main()};
  const Flavor& flavor_ = image_.Bytes({sizeof(uint32_t), 4}) == kCircle.identifier ? kCircle : kTflite;
  const DialectEncoding dialect_ = DialectEncoding::Of(model_.dialect());
  const Table root_{image_, 0};
  const Tables buffers_ = root_.Children(tflite::model_field::kBuffers);
  std::vector<bool> used_buffers_ = std::vector<bool>(buffers_.size());
  std::vector<NodeId> code_users_ = std::vector(root_.Children(tflite::model_field::kOperatorCodes).size(), kNoNode);
  std::vector<std::optional<OptionsEncoding>> encodings_{model_.op_count()};
  uint32_t next_value_ = 0;
};

}  // namespace

void WalkTflite(FileImage& image, Collector& collector) { TfliteWalker(image, collector).WalkModel(); }

}  // namespace oplens::remainder
