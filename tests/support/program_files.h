#pragma once

#include <string>
#include <vector>

#include "tests/support/tflite_file.h"

// Builds ExecuTorch's .pte and ONNX Runtime's .ort files.
namespace oplens::test {

// One method, "forward". The functions that add a value return its slot.
class PteFile {
 public:
  // Of float32. A constant has `data`.
  int Tensor(const std::vector<int32_t>& sizes, const std::string& data = "");
  int Int(int64_t number);
  int IntList(const std::vector<int64_t>& slots);
  int TensorList(const std::vector<int32_t>& slots);
  int Null();
  int Any(uint8_t kind, const FlatTable& contents);

  // `op` is such as "aten::add". The arguments end with what the call returns.
  void Kernel(const std::string& op, const std::string& overload, const std::vector<int32_t>& arguments);
  void Delegate(const std::string& backend, const std::vector<int32_t>& arguments,
                const std::string& compiled = "program");
  void Instruction(uint8_t kind, const FlatTable& body) { instructions_.push_back(FlatTable().Union(0, kind, body)); }

  std::string Bytes(const std::vector<int32_t>& inputs, const std::vector<int32_t>& outputs) const;

 private:
  std::vector<FlatTable> values_, instructions_, operators_, delegates_, compiled_;
  std::vector<FlatTable> buffers_ = {{}};
};

std::vector<std::string> PteSeeds();
// A model whose nodes are out of order, with weights, attributes and a nested graph.
std::vector<std::string> OrtSeeds();

}  // namespace oplens::test
