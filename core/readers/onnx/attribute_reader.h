#pragma once

#include <functional>

#include "core/readers/onnx/tensor_reader.h"

namespace oplens::onnx {

class AttributeReader {
 public:
  // Gives an id to a graph that an attribute holds. Its nodes are read later.
  using DeferGraph = std::function<GraphId(ProtoReader graph)>;

  AttributeReader(ModelBuilder& builder, TensorReader& tensors, DeferGraph defer_graph)
      : builder_(builder), tensors_(tensors), defer_graph_(std::move(defer_graph)) {}

  // Absent if its type is newer than the reader, or it lacks the tensor, graph or type that it should hold.
  std::optional<Attribute> Read(ProtoReader message);

 private:
  void ReadItems(const ProtoReader& field);

  ModelBuilder& builder_;
  TensorReader& tensors_;
  DeferGraph defer_graph_;
  std::vector<Word> items_;
};

}  // namespace oplens::onnx
