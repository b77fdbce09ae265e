#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>

#include "core/readers/onnx/common.h"

namespace oplens::onnx {

// The properties in which PyTorch's exporter records where a node came from.
struct TorchProperties {
  void Note(const Entry& entry);

  string_view name_scopes;      // A Python list: the enclosing modules' paths, then the name of the FX node.
  string_view class_hierarchy;  // A Python list: those modules' classes, then the ATen op.
  string_view stack_trace;      // As Python prints it, outermost call first.
};

// Gives the nodes that one FX node became one origin.
class TorchOrigins {
 public:
  explicit TorchOrigins(ModelBuilder& builder) : builder_(builder) {}

  // kNoOrigin if the properties name no FX node.
  OriginId Find(const TorchProperties& properties);

 private:
  ModelBuilder& builder_;
  absl::flat_hash_map<std::tuple<StringId, StringId, StringId, StringId, uint32_t>, OriginId> origins_;
};

}  // namespace oplens::onnx
