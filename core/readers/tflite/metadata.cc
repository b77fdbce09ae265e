#include "core/readers/tflite/metadata.h"

#include "core/containers/zip.h"
#include "core/ir/fault_kinds.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

namespace oplens::tflite {
namespace {

// Where each entry's data is. Of entries with one name the last counts, as in the runtimes.
using Entries = absl::flat_hash_map<std::string, ByteRange>;

// The data as text, less the NULs that pad it; empty if it is binary or long.
std::string TextOf(const ModelFile& file, ByteRange data) {
  constexpr uint64_t kLongestText = 4096;
  if (data.size > kLongestText) return {};
  file.builder.Spend(data.size);
  string_view text = file.image.Bytes(data);
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); };
  return std::ranges::any_of(text, is_control) || ToUtf8(text) != text ? "" : std::string(text);
}

// An offline memory plan is 32-bit integers, one for each tensor after a header. As text they have spaces between.
std::string MemoryPlanText(const ModelFile& file, ByteRange data) {
  constexpr uint64_t kLongestPlan = 4 << 20;
  if (data.size > kLongestPlan) return {};
  file.builder.Spend(3 * data.size);
  std::vector<int32_t> words(data.size / sizeof(int32_t));
  std::copy_n(file.image.Bytes(data).data(), words.size() * sizeof(int32_t), reinterpret_cast<char*>(words.data()));
  return absl::StrJoin(words, " ");
}

Entries ReadProperties(const ModelFile& file) {
  Entries entries;
  const Tables tables = file.root.Children(model_field::kMetadata);
  for (uint32_t i = 0; i < tables.size(); ++i) {
    const Table table = tables[i];
    const std::string name = file.Text(table, metadata_field::kName);
    const uint32_t buffer = table.Get<uint32_t>(metadata_field::kBuffer);
    if (buffer >= file.buffers.size()) {
      file.Warn(absl::StrCat("metadata \"", name, "\" is ignored: buffer ", buffer, " does not exist"));
      continue;
    }
    const ByteRange data = entries[name] = file.Buffer(buffer).value_or(ByteRange{});
    std::string text = name == "OfflineMemoryAllocation" ? MemoryPlanText(file, data) : TextOf(file, data);
    file.builder.metadata().properties.push_back({name, std::move(text), data.size});
  }
  return entries;
}

std::vector<Signature::Port> ReadPorts(const ModelFile& file, const Tables& tables, GraphId graph) {
  std::vector<Signature::Port> ports;
  for (uint32_t i = 0; i < tables.size(); ++i) {
    const Table port = tables[i];
    ports.push_back(
        {file.Text(port, port_field::kName), file.tensors[Index(graph)].At(port.Get<uint32_t>(port_field::kTensor))});
  }
  return ports;
}

void ReadSignature(const ModelFile& file, const Table& table) {
  const GraphId graph{table.Get<uint32_t>(signature_field::kSubgraph)};
  if (Index(graph) >= file.subgraphs.size()) ThrowMalformed("subgraph ", Index(graph), " does not exist");
  file.builder.Spend(sizeof(Signature));
  file.builder.metadata().signatures.push_back({file.Text(table, signature_field::kKey), graph,
                                                ReadPorts(file, table.Children(signature_field::kInputs), graph),
                                                ReadPorts(file, table.Children(signature_field::kOutputs), graph)});
}

void ReadProducer(const ModelFile& file, const Table& conversion) {
  constexpr FieldId kEnvironment = 0;
  constexpr FieldId kTensorflowVersion = 0;
  const std::string version = file.Text(conversion.Child(kEnvironment), kTensorflowVersion);
  if (!version.empty()) file.builder.metadata().producer = absl::StrCat("TensorFlow Lite converter ", version);
}

// The files of the zip archive that TFLite's metadata tools append.
std::vector<ContainerMember> ReadAttachments(const ModelFile& file) {
  std::vector<ContainerMember> members = ListZip(file.builder.files().main());
  for (const ContainerMember& member : members) {
    file.builder.Spend(sizeof member + member.name.size());
    file.builder.metadata().attachments.push_back({member.name, member.size});
  }
  return members;
}

// For an entry that is a FlatBuffer of its own.
void ReadNested(const ModelFile& file, const Entries& entries, string_view name,
                absl::FunctionRef<void(const ModelFile&, const Table&)> read) {
  const auto entry = entries.find(name);
  if (entry == entries.end() || entry->second.size == 0) return;
  FileImage nested(file.image.Bytes(entry->second));
  file.ReadOrWarn(name, [&] { read(file, Table(nested, 0)); });
}

}  // namespace

void ReadMetadata(const ModelFile& file) {
  Metadata& metadata = file.builder.metadata();
  metadata.format_version = file.root.Get<uint32_t>(model_field::kVersion);
  metadata.version = absl::StrCat(metadata.format_version);
  metadata.has_data_outside = file.has_data_outside;
  if (file.has_data_outside) {
    absl::StrAppend(&metadata.version, ", with ", file.has_constants_inside ? "some " : "",
                    "buffers outside the FlatBuffer");
  }
  metadata.description = file.Text(file.root, model_field::kDescription);
  const Tables signatures = file.root.Children(model_field::kSignatures);
  for (uint32_t i = 0; i < signatures.size(); ++i) {
    const Table signature = signatures[i];
    if (!signature.Has(signature_field::kKey)) {
      file.builder.NoteFault(MakeFault(faults::kUnnamedSignature, kNoNode, kNoValue, "signature ", i, " has no key"));
    } else if (!signature.Has(signature_field::kInputs) || !signature.Has(signature_field::kOutputs)) {
      file.builder.NoteFault(MakeFault(faults::kUnlistedPorts, kNoNode, kNoValue, "signature ", i, " has no list of ",
                                       signature.Has(signature_field::kInputs) ? "outputs" : "inputs"));
    }
    const size_t read_before = metadata.signatures.size();
    file.ReadOrWarn(absl::StrCat("signature ", i), [&] { ReadSignature(file, signature); });
    if (metadata.signatures.size() > read_before) continue;
    file.builder.NoteFault(MakeFault(faults::kDanglingSignature, kNoNode, kNoValue, "signature ", i,
                                     " refers to something that the file lacks"));
  }

  Entries entries = ReadProperties(file);
  ReadNested(file, entries, "CONVERSION_METADATA", &ReadProducer);
  ReadNested(file, entries, "debug_metadata", &ReadDebugMetadata);
  const string_view source_table = file.image.Bytes(entries["ONE_source_table"]);
  const string_view op_table = file.image.Bytes(entries["ONE_op_table"]);
  file.ReadOrWarn("the record of origins", [&] { ReadOneTables(file, source_table, op_table); });
  std::vector<ContainerMember> attachments;
  file.ReadOrWarn("the appended zip archive", [&] { attachments = ReadAttachments(file); });
  // Another identifier is another schema.
  if (const ByteRange card = entries["TFLITE_METADATA"];
      card.size >= 8 && file.image.Bytes({card.offset + 4, 4}) == "M001") {
    ReadNested(file, entries, "TFLITE_METADATA",
               [&](const ModelFile& in, const Table& root) { ReadModelCard(in, root, attachments); });
  }
}

}  // namespace oplens::tflite
