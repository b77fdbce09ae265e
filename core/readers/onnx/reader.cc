#include <absl/strings/ascii.h>

#include "core/ir/fault_kinds.h"
#include "core/readers/format.h"
#include "core/readers/onnx/graph_reader.h"

namespace oplens {
namespace onnx {
namespace {

// The first version of the format in which a model must import its opsets.
constexpr int64_t kIrVersionWithOpsets = 3;

// A SavedModel also begins with a version and a field 2, but that field is a message, which has control characters.
bool IsShortText(const ProtoReader& field) {
  constexpr uint64_t kLongestName = 1024;
  return field.is_bytes() && field.Range().size <= kLongestName &&
         std::ranges::none_of(field.String(), [](char c) { return absl::ascii_iscntrl(c); });
}

bool FitsModel(const ProtoReader& part) {
  switch (part.field()) {
    case model_field::kIrVersion:
    case model_field::kModelVersion:
      return part.is_varint();
    case model_field::kProducerName:
      return IsShortText(part);
    default:
      return part.is_bytes();
  }
}

// Protobuf has no identifier, so this goes by which fields come, and of which wire types.
bool Recognises(FileImage& image) {
  constexpr int kMostFields = 64;
  uint32_t seen = 0;  // A bit for each field up to the opsets.
  const auto has = [&](uint32_t field) { return (seen >> field & 1) != 0; };
  ProtoReader part(image);
  try {
    for (int count = 0; count < kMostFields && part.Next(); ++count) {
      if (part.field() > model_field::kOpsetImport) continue;
      if (!FitsModel(part)) return false;
      seen |= 1U << part.field();
      if (has(model_field::kGraph) && (has(model_field::kIrVersion) || has(model_field::kOpsetImport))) return true;
    }
  } catch (const StatusError&) {
    // The reader has stopped in the field that is cut off.
    if (has(model_field::kIrVersion) && part.field() == model_field::kGraph) return true;
  }
  return has(model_field::kIrVersion) && (has(model_field::kProducerName) || has(model_field::kOpsetImport));
}

void AddProperty(ModelBuilder& builder, string_view name, string_view text) {
  builder.Spend(sizeof(Metadata::Property) + name.size() + text.size());
  builder.metadata().properties.push_back({std::string(name), std::string(text), text.size()});
}

// Reads all that is not a graph or a function.
void ReadHeader(ProtoReader part, ModelBuilder& builder, Opsets& opsets) {
  Metadata& metadata = builder.metadata();
  int64_t ir_version = 0;
  string_view producer;
  string_view release;
  int graphs = 0;
  bool has_ir_version = false;  // Runtimes take a stated 0.
  bool has_training_info = false;
  while (part.Next()) {
    const uint32_t field = part.field();
    if (field == model_field::kIrVersion) ir_version = part.Int();
    if (field == model_field::kProducerName) producer = part.String();
    if (field == model_field::kProducerVersion) release = part.String();
    if (field == model_field::kDocString) metadata.description = std::string(part.String());
    if (field == model_field::kDomain && !part.String().empty()) AddProperty(builder, "domain", part.String());
    if (field == model_field::kModelVersion && part.Int() != 0) {
      AddProperty(builder, "model_version", absl::StrCat(part.Int()));
    }
    if (field == model_field::kMetadata) {
      const Entry entry(part.Message());
      AddProperty(builder, entry.key, entry.value);
    }
    if (field == model_field::kOpsetImport) {
      builder.Spend(2 * sizeof(Metadata::Opset));
      metadata.opsets.push_back(opsets.Import(part.Message()));
    }
    if (field == model_field::kGraph && ++graphs > 1) ThrowMalformed("the file holds more than one main graph");
    has_ir_version |= field == model_field::kIrVersion;
    has_training_info |= field == model_field::kTrainingInfo;
  }
  if (graphs == 0) ThrowMalformed("the file is cut off or damaged: it has no graph");
  if (opsets.versions.empty()) {
    if (ir_version < kIrVersionWithOpsets) {
      opsets.versions[""] = 1;
    } else {  // The opsets follow the graph in the file.
      builder.NoteFault(
          MakeFault(faults::kNoOpset, kNoNode, kNoValue, "the file imports no opset, and may be cut off"));
    }
  }
  if (!has_ir_version)
    builder.NoteFault(MakeFault(faults::kNoIrVersion, kNoNode, kNoValue, "the file states no IR version"));
  metadata.producer = std::string(absl::StripAsciiWhitespace(absl::StrCat(producer, " ", release)));
  metadata.format_version = ir_version;
  if (ir_version != 0) metadata.version = absl::StrCat("IR ", ir_version);
  if (has_training_info) metadata.warnings.emplace_back("the graphs in the model's training information are not shown");
}

void Read(FileImage& image, ModelBuilder& builder) {
  Opsets opsets;
  ReadHeader(ProtoReader(image), builder, opsets);
  GraphReader graphs(builder, opsets);
  for (ProtoReader part(image); part.Next();) {
    if (part.field() == model_field::kGraph) graphs.DeclareMainGraph(part.Message());
  }
  for (ProtoReader part(image); part.Next();) {
    if (part.field() == model_field::kFunction) graphs.DeclareFunction(part.Message());
  }
  graphs.ReadAll();
}

}  // namespace
}  // namespace onnx

const Format kOnnxFormat = {"onnx", onnx::Recognises, onnx::Read};

}  // namespace oplens
