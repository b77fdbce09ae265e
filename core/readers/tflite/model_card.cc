// TFLITE_METADATA: what the model's author says of it and of its inputs and outputs, in TFLite Support's schema.

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/readers/tflite/metadata.h"

namespace oplens::tflite {
namespace {

std::string ContentText(const Table& content) {
  enum : uint8_t { kFeatures = 1, kImage, kBoundingBoxes, kAudio };
  enum : uint8_t { kRgb = 1, kGrayscale };
  const Table properties = content.Child(1);
  switch (content.Get<uint8_t>(0)) {
    case kImage:
      return properties.Get<uint8_t>(0) == kRgb         ? "RGB image"
             : properties.Get<uint8_t>(0) == kGrayscale ? "grayscale image"
                                                        : "image";
    case kBoundingBoxes:
      return "bounding boxes";
    case kAudio:
      return properties.Has(0) ? absl::StrCat("audio at ", properties.Get<uint32_t>(0), " Hz") : "audio";
    default:
      return "";
  }
}

std::vector<std::string> ReadLabels(const ModelFile& file, std::span<const ContainerMember> attachments,
                                    string_view name) {
  constexpr uint64_t kLongestLabels = 4 << 20;
  const auto member = std::ranges::find(attachments, name, &ContainerMember::name);
  if (member == attachments.end() || !member->problem.empty() || member->size > kLongestLabels) return {};
  const File& model = file.builder.files().main();
  const std::string text = Expander(model, 2 * kLongestLabels).Head(model, *member, kLongestLabels);
  file.builder.Spend(text.size());
  std::vector<std::string> labels;
  if (text.empty()) return labels;
  for (const string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    file.builder.Spend(sizeof(std::string));
    labels.emplace_back(absl::StripSuffix(line, "\r"));
  }
  return labels;
}

Metadata::PortNote ReadPortNote(const ModelFile& file, std::span<const ContainerMember> attachments,
                                const Table& tensor, ValueId value) {
  constexpr FieldId kName = 0, kDescription = 1, kContent = 3, kProcessUnits = 4, kFiles = 6;
  constexpr uint8_t kNormalization = 1, kAxisLabels = 2, kValueLabels = 3;
  Metadata::PortNote note{value, file.Text(tensor, kName), file.Text(tensor, kDescription),
                          ContentText(tensor.Child(kContent))};
  const Tables units = tensor.Children(kProcessUnits), files = tensor.Children(kFiles);
  file.builder.Spend(sizeof note + uint64_t{units.size()} + files.size());
  for (uint32_t i = 0; i < units.size() && note.mean.empty(); ++i) {
    if (units[i].Get<uint8_t>(0) != kNormalization) continue;
    note.mean = file.Items<float>(units[i].Child(1), 0);
    note.deviation = file.Items<float>(units[i].Child(1), 1);
  }
  // Further files of labels are translations of the first.
  for (uint32_t i = 0; i < files.size() && note.labels_file.empty(); ++i) {
    if (const auto type = files[i].Get<uint8_t>(2); type == kAxisLabels || type == kValueLabels)
      note.labels_file = file.Text(files[i], 0);
  }
  if (!note.labels_file.empty()) note.labels = ReadLabels(file, attachments, note.labels_file);
  return note;
}

}  // namespace

void ReadModelCard(const ModelFile& file, const Table& root, std::span<const ContainerMember> attachments) {
  constexpr std::pair<FieldId, const char*> kTexts[] = {
      {0, "name"}, {1, "description"}, {2, "version"}, {4, "author"}, {5, "license"}};
  constexpr FieldId kSubgraphs = 3, kInputs = 2, kOutputs = 3;
  std::vector<Metadata::Property> properties;
  for (const auto& [field, name] : kTexts) {
    if (std::string text = file.Text(root, field); !text.empty()) properties.push_back({name, text, text.size()});
  }
  std::vector<Metadata::PortNote> notes;
  const Model& model = file.builder.model();
  const Table subgraph = root.Children(kSubgraphs).size() > 0 ? root.Children(kSubgraphs)[0] : Table();
  for (const auto& [field, ports] :
       {std::pair(kInputs, model[kMainGraph].inputs), std::pair(kOutputs, model[kMainGraph].outputs)}) {
    const Tables tensors = subgraph.Children(field);
    if (tensors.size() == 0) continue;
    // They are matched by position alone.
    if (tensors.size() != ports.count) {
      ThrowMalformed("it describes ", tensors.size(), field == kInputs ? " inputs" : " outputs", ", but the model has ",
                     ports.count);
    }
    for (uint32_t i = 0; i < tensors.size(); ++i)
      notes.push_back(ReadPortNote(file, attachments, tensors[i], model[ports][i]));
  }
  Metadata& metadata = file.builder.metadata();
  metadata.properties.insert(metadata.properties.end(), properties.begin(), properties.end());
  metadata.port_notes = std::move(notes);
}

}  // namespace oplens::tflite
