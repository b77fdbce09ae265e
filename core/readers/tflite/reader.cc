#include <nlohmann/json.hpp>

#include "core/ir/fault_kinds.h"
#include "core/readers/format.h"
#include "core/readers/tflite/metadata.h"
#include "core/readers/tflite/operators.h"

namespace oplens {
namespace tflite {
namespace {

// An image keeps all that it has read, which for a deep model is as much again as the model itself. So tensors and
// operators are read through one of their own, which is recycled as they go by.
class Window {
 public:
  explicit Window(const ModelFile& file) : image_(file.builder.files().main()) {}

  // The table is good until the next call.
  Table At(const Tables& tables, uint32_t index) {
    image_.Recycle();
    return tables.In(image_)[index];
  }

 private:
  FileImage image_;
};

// The number of tensors up to the last that the operator uses.
uint32_t TensorsNeeded(const Table& op) {
  int32_t last = -1;
  for (const FieldId field : {operator_field::kInputs, operator_field::kOutputs}) {
    const Scalars<int32_t> indices = op.Vector<int32_t>(field);
    for (uint32_t i = 0; i < indices.size(); ++i) last = std::max(last, indices[i]);
  }
  return static_cast<uint32_t>(last) + 1;
}

// Makes an error say which tensor or operator it is about.
template <typename Work>
auto Concerning(string_view what, GraphId graph, uint32_t index, Work work) {
  try {
    return work();
  } catch (const StatusError& error) {
    if (!IsMalformed(error)) throw;
    ThrowMalformed(what, " ", Index(graph), ":", index, ": ", error.status.message());
  }
}

class GraphReader {
 public:
  explicit GraphReader(ModelFile& file) : file_(file) {}

  void Read(const Table& subgraph) {
    ModelBuilder& builder = file_.builder;
    const Tables tensors = subgraph.Children(subgraph_field::kTensors);
    const Tables operators = subgraph.Children(subgraph_field::kOperators);
    file_.tensors.push_back({builder.model().value_count(), tensors.size()});
    const GraphId graph = builder.AddGraph({.name = builder.AddString(subgraph.Bytes(subgraph_field::kName)),
                                            .inputs = ReadPorts(subgraph, subgraph_field::kInputs),
                                            .outputs = ReadPorts(subgraph, subgraph_field::kOutputs)});
    // Converters write each operator beside its results, so taking them in turn passes over the file once.
    uint32_t next = 0;
    const auto read_tensors = [&](uint32_t end) {
      for (; next < std::min(end, tensors.size()); ++next) {
        Concerning("tensor", graph, next, [&] { tensor_reader_.Read(window_.At(tensors, next), graph); });
      }
    };
    for (uint32_t i = 0; i < operators.size(); ++i) {
      read_tensors(Concerning("operator", graph, i, [&] { return TensorsNeeded(window_.At(operators, i)); }));
      Concerning("operator", graph, i, [&] { operator_reader_.Read(window_.At(operators, i), graph); });
    }
    read_tensors(tensors.size());
  }

  void Finish() {
    operator_reader_.AddUnusedCodes();
    tensor_reader_.Finish();
  }

 private:
  Slice<ValueId> ReadPorts(const Table& subgraph, FieldId field) {
    std::vector<ValueId> values;
    const TensorRun& run = file_.tensors.back();
    for (const int32_t index : file_.Items<int32_t>(subgraph, field)) {
      if (static_cast<uint32_t>(index) < run.count) {
        values.push_back(run.At(index));
        continue;
      }
      file_.builder.NoteFault(MakeFault(faults::kDanglingTensor, kNoNode, kNoValue, "graph ", file_.tensors.size() - 1,
                                        " has the ", field == subgraph_field::kInputs ? "input" : "output", " tensor ",
                                        index, ", which does not exist: there are ", run.count));
    }
    return file_.builder.AddOperands(values);
  }

  ModelFile& file_;
  const DialectEncoding dialect_ = DialectEncoding::Of(file_.builder.model().dialect());
  TensorReader tensor_reader_{file_, dialect_};
  OperatorReader operator_reader_{file_, dialect_, tensor_reader_};
  Window window_{file_};
};

template <const Flavor& kFlavor>
bool Recognises(FileImage& image) {
  return image.Bytes({sizeof(uint32_t), kFlavor.identifier.size()}) == kFlavor.identifier;  // After the root's offset.
}

template <const Flavor& kFlavor>
void Read(FileImage& image, ModelBuilder& builder) {
  ModelFile file{image, builder, kFlavor};
  if (file.subgraphs.size() == 0) ThrowMalformed("the model has no subgraph");
  GraphReader graphs(file);
  for (uint32_t i = 0; i < file.subgraphs.size(); ++i) graphs.Read(file.subgraphs[i]);
  ReadMetadata(file);
  graphs.Finish();
  const uint32_t version = file.root.Get<uint32_t>(model_field::kVersion);
  if (const nlohmann::json* wanted = builder.model().dialect().Setting("schema_version");
      wanted && wanted->is_number() && *wanted != version) {
    builder.NoteFault(MakeFault(faults::kSchemaVersion, kNoNode, kNoValue, "the file states schema version ", version,
                                ", but the format's is ", wanted->get<int>()));
  }
}

}  // namespace
}  // namespace tflite

const Format kCircleFormat = {"circle", tflite::Recognises<tflite::kCircle>, tflite::Read<tflite::kCircle>};
const Format kTfliteFormat = {"tflite", tflite::Recognises<tflite::kTflite>, tflite::Read<tflite::kTflite>};

}  // namespace oplens
