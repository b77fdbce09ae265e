#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/text.h"

// Builds small ONNX files. Each function returns encoded fields of a message, so `+` joins them:
//
//   Model(Input("x:float32[n,4]") + Node("Softmax", {"x"}, {"y"}, Int("axis", 1)) + Output("y"))
//
// A value is "NAME" or "NAME:TYPE", with the type as oplens prints it.
namespace oplens::test::onnx_file {

using Names = std::vector<std::string>;

// Any field, for what the functions below do not cover.
std::string Field(uint32_t number, string_view bytes);
std::string Field(uint32_t number, int64_t varint);
std::string Entry(uint32_t number, string_view key, string_view value);

// Whole TensorProto messages: with no data, with raw data (elements not given are zero), and with external data.
std::string TensorHead(string_view value);
std::string Tensor(string_view value, const std::vector<double>& elements = {});
std::string ExternalTensor(string_view value, string_view location, uint64_t offset, uint64_t length);

// Fields of a node.
std::string Int(string_view name, int64_t number);
std::string Ints(string_view name, const std::vector<int64_t>& numbers);
std::string Float(string_view name, float number);
std::string Text(string_view name, string_view text);
std::string TensorAttribute(string_view name, string_view tensor);
std::string Subgraph(string_view name, string_view graph);
std::string Reference(string_view name, string_view callers_attribute);
std::string NodeProperty(string_view key, string_view value);

// Fields of a graph. `op` is "NAME" or "DOMAIN::NAME".
std::string Node(string_view op, const Names& inputs, const Names& outputs, string_view more = "");
std::string Input(string_view value);
std::string Output(string_view value);
std::string ValueInfo(string_view value);
std::string Initializer(string_view value, const std::vector<double>& elements = {});
std::string SparseInitializer(string_view values, string_view indices, const std::vector<int64_t>& dims);

// Fields of a model. `nodes` come from `Node`.
std::string Opset(string_view domain, int64_t version);
std::string Function(string_view op, const Names& inputs, const Names& outputs, string_view nodes,
                     string_view more = "");

std::string Model(string_view graph, int64_t opset = 21, string_view more = "");

}  // namespace oplens::test::onnx_file

namespace oplens::test {

// A few small models that between them use every part of the format that is read.
std::vector<std::string> OnnxSeeds();

}  // namespace oplens::test
