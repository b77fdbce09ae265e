#pragma once

#include <absl/strings/str_cat.h>

#include "tests/support/onnx_file.h"

namespace oplens::test {

// An ONNX model: `length` nodes of one op in a row.
inline std::string ChainOf(string_view op, int length = 3) {
  std::string graph = onnx_file::Input("v0:float32[1,4]") + onnx_file::Output(absl::StrCat("v", length));
  for (int i = 0; i < length; ++i) graph += onnx_file::Node(op, {absl::StrCat("v", i)}, {absl::StrCat("v", i + 1)});
  return onnx_file::Model(graph);
}

}  // namespace oplens::test
