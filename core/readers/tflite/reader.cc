#include "core/readers/format.h"
#include "core/readers/tflite/metadata.h"
#include "core/readers/tflite/operators.h"

namespace oplens {
namespace tflite {
namespace {

// Reads each table of a subgraph's list, and says which one an error is about.
template <typename Reader>
void ReadEach(const Tables& tables, string_view what, GraphId graph, Reader& reader) {
  for (uint32_t i = 0; i < tables.size(); ++i) {
    try {
      reader.Read(tables[i], graph);
    } catch (const StatusError& error) {
      if (!IsMalformed(error)) throw;
      ThrowMalformed(what, " ", Index(graph), ":", i, ": ", error.status.message());
    }
  }
}

Slice<ValueId> ReadPorts(const ModelFile& file, const Table& subgraph, FieldId field) {
  std::vector<ValueId> values;
  for (const int32_t index : file.Items<int32_t>(subgraph, field)) values.push_back(file.tensors.back().At(index));
  return file.builder.AddOperands(values);
}

void ReadGraphs(ModelFile& file) {
  ModelBuilder& builder = file.builder;
  const DialectEncoding dialect = DialectEncoding::Of(builder.model().dialect());
  TensorReader tensor_reader(file, dialect);
  OperatorReader operator_reader(file, dialect, tensor_reader);
  for (uint32_t i = 0; i < file.subgraphs.size(); ++i) {
    const Table subgraph = file.subgraphs[i];
    const Tables tensors = subgraph.Children(subgraph_field::kTensors);
    file.tensors.push_back({builder.model().value_count(), tensors.size()});
    const GraphId graph = builder.AddGraph({.name = builder.AddString(subgraph.Bytes(subgraph_field::kName)),
                                            .inputs = ReadPorts(file, subgraph, subgraph_field::kInputs),
                                            .outputs = ReadPorts(file, subgraph, subgraph_field::kOutputs)});
    ReadEach(tensors, "tensor", graph, tensor_reader);
    ReadEach(subgraph.Children(subgraph_field::kOperators), "operator", graph, operator_reader);
  }
}

template <const Flavor& kFlavor>
bool Recognises(FileImage& image) {
  return image.Bytes({sizeof(uint32_t), kFlavor.identifier.size()}) == kFlavor.identifier;  // After the root's offset.
}

template <const Flavor& kFlavor>
void Read(FileImage& image, ModelBuilder& builder) {
  ModelFile file{image, builder, kFlavor};
  if (file.subgraphs.size() == 0) ThrowMalformed("the model has no subgraph");
  ReadGraphs(file);
  ReadMetadata(file);
}

}  // namespace
}  // namespace tflite

const Format kCircleFormat = {"circle", tflite::Recognises<tflite::kCircle>, tflite::Read<tflite::kCircle>};
const Format kTfliteFormat = {"tflite", tflite::Recognises<tflite::kTflite>, tflite::Read<tflite::kTflite>};

}  // namespace oplens
