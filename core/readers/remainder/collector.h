#pragma once

#include "core/base/file_image.h"
#include "core/readers/remainder/remainder.h"

namespace oplens::remainder {

using Place = Remainder::Place;
using Sort = Remainder::Sort;

// Where in a file a walk is. Nearly every field is decoded, so the name is put together only when an item needs it.
struct Site {
  Site In(string_view its_label, int64_t its_index = -1) const { return {owner, sort, this, its_label, {}, its_index}; }
  // `attr "T" list shape[0]`.
  std::string Name() const;

  Place owner;
  std::optional<Sort> sort;  // Set within a message that the reader does not decode.
  const Site* parent = nullptr;
  string_view label;
  string_view key;     // In a map.
  int64_t index = -1;  // In a list.
};

// Gathers one model's remainder. Its methods throw StatusError past the limit of memory, or when interrupted.
class Collector {
 public:
  Collector(const Model& its_model, const Interrupt& interrupt);

  void Add(const Site& site, Sort sort, std::string value, Place target = {});
  // The image is of the model's file, unless `result.is_text`.
  void Add(const Site& site, Sort sort, FileImage& image, ByteRange bytes);

  // For each node or tensor.
  void Poll() {
    constexpr uint32_t kPeriod = 1 << 14;
    if (++polls_ % kPeriod == 0) CheckInterrupt();
  }
  // Counts work that a file can multiply by referring to the same bytes again.
  void Spend(uint64_t bytes);

  // Formats differ in whether a constant is a node, so what such a node holds belongs to its result.
  Place OwnerOf(NodeId node) const {
    const std::span<const ValueId> outputs = model.outputs(node);
    const bool is_constant = outputs.size() == 1 && outputs[0] != kNoValue && model[outputs[0]].constant != kNoConstant;
    return is_constant ? Place(outputs[0]) : Place(node);
  }
  // The node at a position that the file gives.
  NodeId NodeAt(GraphId graph, uint32_t position) const {
    if (Index(graph) >= model.graph_count() || position >= model[graph].nodes.count) ThrowOutOfStep();
    return NodeId{model[graph].nodes.first + position};
  }
  [[noreturn]] static void ThrowOutOfStep() { ThrowMalformed("the file has parts that the model lacks"); }

  const Model& model;
  Remainder result;

 private:
  void CheckInterrupt() const;

  const Interrupt& interrupt_;
  uint64_t allowance_;
  uint32_t polls_ = 0;
};

void WalkOnnx(FileImage& image, Collector& collector);
void WalkTensorflow(FileImage& image, Collector& collector);
void WalkTflite(FileImage& image, Collector& collector);  // And Circle.

// The attributes of the NodeDef in `range`, all of them.
void WalkFlexNode(FileImage& image, ByteRange range, const Site& site, Collector& collector);

}  // namespace oplens::remainder
