#include "tests/support/onnx_file.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <bit>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/catalog/element_type.h"

// The numbers here are spelled out again rather than shared with the reader, so that a wrong one there shows.
namespace oplens::test::onnx_file {
namespace {

using Halves = std::pair<string_view, string_view>;

struct ParsedValue {
  explicit ParsedValue(string_view value) {
    std::tie(name, type) = Halves(absl::StrSplit(value, absl::MaxSplits(':', 1)));
    const Halves parts = absl::StrSplit(type, '[');
    element = parts.first;
    dims = absl::StrSplit(absl::StripSuffix(parts.second, "]"), ',', absl::SkipEmpty());
  }

  string_view name;
  string_view type;
  string_view element;
  Names dims;
};

int64_t ElementCode(string_view element) {
  constexpr string_view kCodes[] = {
      "",          "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
      "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
      "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
      "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};
  return std::ranges::find(kCodes, element) - kCodes;
}

std::string Type(string_view text) {
  if (absl::ConsumePrefix(&text, "sequence<")) return Field(4, Field(1, Type(absl::StripSuffix(text, ">"))));
  if (absl::ConsumePrefix(&text, "optional<")) return Field(9, Field(1, Type(absl::StripSuffix(text, ">"))));
  const std::string value = absl::StrCat(":", text);
  const ParsedValue parsed(value);
  std::string shape;
  for (const std::string& dim : parsed.dims) {
    int64_t size = 0;
    shape += Field(1, dim == "?" ? "" : absl::SimpleAtoi(dim, &size) ? Field(1, size) : Field(2, dim));
  }
  return Field(1, Field(1, ElementCode(parsed.element)) + (absl::StrContains(text, '[') ? Field(2, shape) : ""));
}

std::string Port(uint32_t field, string_view value) {
  const ParsedValue parsed(value);
  return Field(field, Field(1, parsed.name) + (parsed.type.empty() ? "" : Field(2, Type(parsed.type))));
}

std::string Attribute(string_view name, int64_t type, const std::string& items) {
  return Field(5, Field(1, name) + items + Field(20, type));
}

template <typename Item>
std::string Repeated(uint32_t field, const std::vector<Item>& items) {
  std::string bytes;
  for (const Item& item : items) bytes += Field(field, item);
  return bytes;
}

Halves DomainAndName(string_view op) {
  return absl::StrContains(op, "::") ? Halves(absl::StrSplit(op, "::")) : Halves("", op);
}

}  // namespace

std::string Field(uint32_t number, string_view bytes) {
  std::string out;
  protozero::pbf_writer(out).add_bytes(number, bytes.data(), bytes.size());
  return out;
}

std::string Field(uint32_t number, int64_t varint) {
  std::string out;
  protozero::pbf_writer(out).add_int64(number, varint);
  return out;
}

std::string Entry(uint32_t number, string_view key, string_view value) {
  return Field(number, Field(1, key) + Field(2, value));
}

std::string TensorHead(string_view value) {
  const ParsedValue parsed(value);
  std::string head;
  for (const std::string& dim : parsed.dims) head += Field(1, std::stoll(dim));
  return head + Field(2, ElementCode(parsed.element)) + Field(8, parsed.name);
}

std::string Tensor(string_view value, const std::vector<double>& elements) {
  const ParsedValue parsed(value);
  const ElementType element = ParseElementType(parsed.element).value();
  const size_t width = Info(element).bits / 8;
  std::string raw;
  for (const double number : elements) {
    const uint64_t bits = element == ElementType::kFloat32   ? std::bit_cast<uint32_t>(static_cast<float>(number))
                          : element == ElementType::kFloat64 ? std::bit_cast<uint64_t>(number)
                                                             : static_cast<int64_t>(number);
    raw.append(reinterpret_cast<const char*>(&bits), width);
  }
  size_t size = width;
  for (const std::string& dim : parsed.dims) size *= std::stoull(dim);
  raw.resize(size);
  return TensorHead(value) + Field(9, raw);
}

std::string ExternalTensor(string_view value, string_view location, uint64_t offset, uint64_t length) {
  return TensorHead(value) + Entry(13, "location", location) + Entry(13, "offset", absl::StrCat(offset)) +
         Entry(13, "length", absl::StrCat(length)) + Field(14, 1);
}

std::string Int(string_view name, int64_t number) { return Attribute(name, 2, Field(3, number)); }
std::string Ints(string_view name, const std::vector<int64_t>& numbers) {
  return Attribute(name, 7, Repeated(8, numbers));
}
std::string Float(string_view name, float number) {
  std::string item;
  protozero::pbf_writer(item).add_float(2, number);
  return Attribute(name, 1, item);
}
std::string Text(string_view name, string_view text) { return Attribute(name, 3, Field(4, text)); }
std::string TensorAttribute(string_view name, string_view tensor) { return Attribute(name, 4, Field(5, tensor)); }
std::string Subgraph(string_view name, string_view graph) { return Attribute(name, 5, Field(6, graph)); }
std::string Reference(string_view name, string_view callers_attribute) {
  return Attribute(name, 2, Field(21, callers_attribute));
}
std::string NodeProperty(string_view key, string_view value) { return Entry(9, key, value); }

std::string Node(string_view op, const Names& inputs, const Names& outputs, string_view more) {
  const auto [domain, name] = DomainAndName(op);
  return Field(1, absl::StrCat(Repeated(1, inputs), Repeated(2, outputs), Field(4, name), Field(7, domain), more));
}
std::string Input(string_view value) { return Port(11, value); }
std::string Output(string_view value) { return Port(12, value); }
std::string ValueInfo(string_view value) { return Port(13, value); }
std::string Initializer(string_view value, const std::vector<double>& elements) {
  return Field(5, Tensor(value, elements));
}
std::string SparseInitializer(string_view values, string_view indices, const std::vector<int64_t>& dims) {
  return Field(15, Field(1, values) + Field(2, indices) + Repeated(3, dims));
}

std::string Opset(string_view domain, int64_t version) { return Field(8, Field(1, domain) + Field(2, version)); }

std::string Function(string_view op, const Names& inputs, const Names& outputs, string_view nodes, string_view more) {
  const auto [domain, name] = DomainAndName(op);
  std::string body;
  for (protozero::pbf_reader graph(nodes.data(), nodes.size()); graph.next();) body += Field(7, graph.get_string());
  return Field(25,
               absl::StrCat(Field(1, name), Repeated(4, inputs), Repeated(5, outputs), body, Field(10, domain), more));
}

std::string Model(string_view graph, int64_t opset, string_view more) {
  return absl::StrCat(Field(1, 10), Field(2, "test"), Field(7, graph), Opset("", opset), more);
}

}  // namespace oplens::test::onnx_file

namespace oplens::test {

std::vector<std::string> OnnxSeeds() {
  using namespace onnx_file;
  const std::string origin = NodeProperty("pkg.torch.onnx.name_scopes", "['', 'stem', 'conv2d']") +
                             NodeProperty("pkg.torch.onnx.class_hierarchy", "['Net', 'Conv2d', 'aten.conv2d']") +
                             NodeProperty("pkg.torch.onnx.stack_trace", "File \"net.py\", line 7, in forward");
  const std::string vision =
      Input("x:float32[n,2,8,8]") + Initializer("w:float32[2,2,3,3]") + Initializer("scales:float32[4]", {1, 1, 2, 2}) +
      Initializer("pads:int64[8]", {0, 0, 1, 1, 0, 0, 1, 1}) + Field(5, ExternalTensor("b:float32[2]", "data", 0, 8)) +
      SparseInitializer(Tensor("s:float32[1]", {1}), Tensor(":int64[1]", {1}), {2, 2}) +
      Node("Conv", {"x", "w", "b"}, {"c"}, Ints("pads", {1, 1, 1, 1}) + Ints("strides", {2, 2}) + origin) +
      Node("Resize", {"c", "", "scales"}, {"r"}, Text("mode", "nearest")) + Node("Pad", {"r", "pads"}, {"p"}) +
      Node("MaxPool", {"p"}, {"m", ""}, Ints("kernel_shape", {2, 2})) + Node("GlobalAveragePool", {"m"}, {"g"}) +
      Node("Flatten", {"g"}, {"f"}) + Node("Gemm", {"f", "s"}, {"y"}, Float("alpha", 2)) +
      ValueInfo("c:float32[n,2,4,4]") + Output("y:float32[n,2]");
  const std::string shapes =
      Input("x:float32[b,s,8]") + Initializer("zero:int64[1]") + Initializer("two:int64[1]", {2}) +
      Node("Constant", {}, {"heads"}, Ints("value_ints", {2, -1})) + Node("Shape", {"x"}, {"shape"}) +
      Node("Slice", {"shape", "zero", "two"}, {"lead"}) + Node("Concat", {"lead", "heads"}, {"to"}, Int("axis", 0)) +
      Node("Reshape", {"x", "to"}, {"r"}) + Node("Transpose", {"r"}, {"t"}, Ints("perm", {0, 2, 1, 3})) +
      Node("Einsum", {"t", "t"}, {"e"}, Text("equation", "...ik,...jk->...ij")) +
      Node("Gather", {"shape", "two"}, {"width"}) + Node("Mul", {"width", "two"}, {"twice"}) +
      Node("ConstantOfShape", {"twice"}, {"ones"}, TensorAttribute("value", Tensor(":int64[1]", {1}))) +
      Node("Split", {"ones"}, {"left", "right"}, Int("num_outputs", 2)) + Output("e") + Output("left");
  const std::string branch = Node("Neg", {"x"}, {"n"}) + Output("n");
  const std::string body = Input("i:int64[]") + Input("go:bool[]") + Input("sum") +
                           Node("local::Join", {"sum", "x"}, {"next"}, Int("along", 0)) + Output("go") + Output("next");
  const std::string control =
      Input("x:float32[2]") + Input("c:bool[]") + Input("list:sequence<float32[2]>") +
      Node("If", {"c"}, {"y"}, Subgraph("then_branch", branch) + Subgraph("else_branch", branch)) +
      Node("Loop", {"", "c", "y"}, {"z"}, Subgraph("body", body)) + Node("SequenceInsert", {"list", "z"}, {"more"}) +
      Node("com.microsoft::Gelu", {"z"}, {"g"}) + Node("private::Op", {"g"}, {"out"}) + Output("out") + Output("more");
  const std::string join = Function("local::Join", {"a", "b"}, {"c"},
                                    Node("Concat", {"a", "b"}, {"c"}, Reference("axis", "along")), Field(6, "along"));
  return {Model(vision, 21, Entry(14, "author", "test")), Model(shapes),
          Model(control, 21, Opset("local", 1) + Opset("com.microsoft", 1) + join)};
}

}  // namespace oplens::test
