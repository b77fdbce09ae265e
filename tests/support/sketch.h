#pragma once

#include "core/ir/model_builder.h"

namespace oplens::test {

// Builds a one-graph model in any dialect straight into the IR, for tests of what lies behind the readers. Values are
// named with their type on first mention, "x:float32[1,4]", and by name alone after; "" is an omitted operand.
//
//   Sketch sketch("tflite");
//   sketch.Input("x:float32[1,4]");
//   sketch.Node("SOFTMAX", {"x"}, {"y:float32[1,4]"}, R"({"beta": 1.0})");
//   auto model = sketch.Finish({"y"});
class Sketch {
 public:
  explicit Sketch(string_view dialect, int opset = Dialect::kNewest);

  ModelBuilder& builder() { return builder_; }

  ValueId Value(string_view value);
  ValueId Input(string_view value);
  // Elements that are not given repeat the last that is, or are zero.
  ValueId Constant(string_view value, const std::vector<double>& elements = {});
  void Quantize(string_view value, const std::vector<float>& scales, const std::vector<int64_t>& zero_points = {0},
                int axis = 0);
  // `op` is "NAME" or "DOMAIN::NAME". `attributes` is a JSON object. The node is named after its first output.
  NodeId Node(string_view op, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
              string_view attributes = "{}", int version = 0);

  std::shared_ptr<const Model> Finish(const std::vector<std::string>& outputs = {});

 private:
  Slice<ValueId> Values(const std::vector<std::string>& values);

  ModelBuilder builder_;
  int opset_;
  absl::flat_hash_map<std::string, ValueId> values_;
  absl::flat_hash_map<std::pair<std::string, int>, OpId> ops_;
  std::vector<ValueId> inputs_;
};

}  // namespace oplens::test
