#pragma once

#include "core/readers/remainder/proto_walker.h"

namespace oplens::remainder {

// What becomes of each field of ONNX's messages. Names of nodes, values and graphs count as decoded.
inline constexpr FieldRule kOnnxRules[] = {
    {"Model", "IR version", 1, "int64", Use::kFormat},
    {"Model", "producer_name", 2, "bytes", Use::kIgnored},
    {"Model", "producer_version", 3, "bytes", Use::kIgnored},
    {"Model", "domain", 4, "bytes", Use::kMetadata},
    {"Model", "model_version", 5, "int64", Use::kMetadata},
    {"Model", "doc_string", 6, "bytes", Use::kIgnored},
    {"Model", "graph", 7, "Graph", Use::kSpecial},
    {"Model", "opset_import", 8, "Opset[]", Use::kDecoded},
    {"Model", "metadata", 14, "bytes:bytes", Use::kMetadata},
    {"Model", "training_info", 20, "bytes[]", Use::kCompared},
    {"Model", "function", 25, "Function[]", Use::kSpecial},

    {"Opset", "domain", 1, "bytes", Use::kDecoded},
    {"Opset", "version", 2, "int64", Use::kDecoded},

    {"Graph", "node", 1, "Node[]", Use::kSpecial},
    {"Graph", "name", 2, "bytes", Use::kDecoded},
    {"Graph", "initializer", 5, "Tensor[]", Use::kSpecial},
    {"Graph", "doc_string", 10, "bytes", Use::kIgnored},
    {"Graph", "input", 11, "ValueInfo[]", Use::kSpecial},
    {"Graph", "output", 12, "ValueInfo[]", Use::kSpecial},
    {"Graph", "value_info", 13, "ValueInfo[]", Use::kSpecial},
    {"Graph", "quantization_annotation", 14, "bytes[]", Use::kCompared},
    {"Graph", "sparse_initializer", 15, "SparseTensor[]", Use::kSpecial},
    {"Graph", "metadata", 16, "bytes:bytes", Use::kMetadata},

    {"Function", "name", 1, "bytes", Use::kDecoded},
    {"Function", "input", 4, "bytes[]", Use::kDecoded},
    {"Function", "output", 5, "bytes[]", Use::kDecoded},
    {"Function", "attribute", 6, "bytes[]", Use::kSpecial},
    {"Function", "node", 7, "Node[]", Use::kSpecial},
    {"Function", "doc_string", 8, "bytes", Use::kIgnored},
    {"Function", "opset", 9, "Opset[]", Use::kSpecial},
    {"Function", "domain", 10, "bytes", Use::kDecoded},
    {"Function", "default", 11, "Attribute[]", Use::kSpecial},
    {"Function", "value_info", 12, "ValueInfo[]", Use::kSpecial},
    {"Function", "overload", 13, "bytes", Use::kDecoded},
    {"Function", "metadata", 14, "bytes:bytes", Use::kMetadata},

    {"Node", "input", 1, "bytes[]", Use::kDecoded},
    {"Node", "output", 2, "bytes[]", Use::kDecoded},
    {"Node", "name", 3, "bytes", Use::kDecoded},
    {"Node", "op_type", 4, "bytes", Use::kDecoded},
    {"Node", "attribute", 5, "Attribute[]", Use::kSpecial},
    {"Node", "doc_string", 6, "bytes", Use::kIgnored},
    {"Node", "domain", 7, "bytes", Use::kDecoded},
    {"Node", "overload", 8, "bytes", Use::kSpecial},
    {"Node", "metadata", 9, "bytes:bytes", Use::kMetadata},

    // Only the one of its values that its type selects is decoded.
    {"Attribute", "name", 1, "bytes", Use::kDecoded},
    {"Attribute", "f", 2, "float", Use::kDecoded},
    {"Attribute", "i", 3, "int64", Use::kDecoded},
    {"Attribute", "s", 4, "bytes", Use::kDecoded},
    {"Attribute", "t", 5, "Tensor", Use::kSpecial},
    {"Attribute", "g", 6, "Graph", Use::kSpecial},
    {"Attribute", "floats", 7, "float[]", Use::kDecoded},
    {"Attribute", "ints", 8, "int64[]", Use::kDecoded},
    {"Attribute", "strings", 9, "bytes[]", Use::kDecoded},
    {"Attribute", "tensors", 10, "Tensor[]", Use::kSpecial},
    {"Attribute", "graphs", 11, "Graph[]", Use::kSpecial},
    {"Attribute", "doc_string", 13, "bytes", Use::kIgnored},
    {"Attribute", "tp", 14, "Type", Use::kDecoded},
    {"Attribute", "type_protos", 15, "Type[]", Use::kDecoded},
    {"Attribute", "type", 20, "int32", Use::kDecoded},
    {"Attribute", "ref_attr_name", 21, "bytes", Use::kDecoded},
    {"Attribute", "sparse_tensor", 22, "SparseTensor", Use::kDecoded},
    {"Attribute", "sparse_tensors", 23, "SparseTensor[]", Use::kDecoded},

    {"ValueInfo", "name", 1, "bytes", Use::kDecoded},
    {"ValueInfo", "type", 2, "Type", Use::kDecoded},
    {"ValueInfo", "doc_string", 3, "bytes", Use::kIgnored},
    {"ValueInfo", "metadata", 4, "bytes:bytes", Use::kMetadata},

    {"Type", "tensor", 1, "TensorType", Use::kDecoded},
    {"Type", "sequence", 4, "MemberType", Use::kDecoded},
    {"Type", "map", 5, "MapType", Use::kDecoded},
    {"Type", "denotation", 6, "bytes", Use::kMetadata},
    {"Type", "sparse_tensor", 8, "TensorType", Use::kDecoded},
    {"Type", "optional", 9, "MemberType", Use::kDecoded},
    {"TensorType", "elem_type", 1, "DataType", Use::kSpecial},
    {"TensorType", "shape", 2, "Shape", Use::kDecoded},
    {"MemberType", "elem_type", 1, "Type", Use::kDecoded},
    {"MapType", "key_type", 1, "DataType", Use::kSpecial},
    {"MapType", "value_type", 2, "Type", Use::kDecoded},
    {"Shape", "dim", 1, "Dim[]", Use::kDecoded},
    {"Dim", "value", 1, "int64", Use::kDecoded},
    {"Dim", "param", 2, "bytes", Use::kDecoded},
    {"Dim", "denotation", 3, "bytes", Use::kMetadata},

    // Only one of its fields of elements is decoded.
    {"Tensor", "dims", 1, "int64[]", Use::kDecoded},
    {"Tensor", "data_type", 2, "DataType", Use::kSpecial},
    {"Tensor", "float_data", 4, "float[]", Use::kDecoded},
    {"Tensor", "int32_data", 5, "int32[]", Use::kDecoded},
    {"Tensor", "string_data", 6, "bytes[]", Use::kDecoded},
    {"Tensor", "int64_data", 7, "int64[]", Use::kDecoded},
    {"Tensor", "name", 8, "bytes", Use::kDecoded},
    {"Tensor", "raw_data", 9, "bytes", Use::kDecoded},
    {"Tensor", "double_data", 10, "double[]", Use::kDecoded},
    {"Tensor", "uint64_data", 11, "uint64[]", Use::kDecoded},
    {"Tensor", "doc_string", 12, "bytes", Use::kIgnored},
    {"Tensor", "external_data", 13, "bytes:bytes", Use::kSpecial},
    {"Tensor", "data_location", 14, "int32", Use::kSpecial},
    {"Tensor", "metadata", 16, "bytes:bytes", Use::kMetadata},

    {"SparseTensor", "values", 1, "Tensor", Use::kSpecial},
    {"SparseTensor", "indices", 2, "Tensor", Use::kSpecial},
    {"SparseTensor", "dims", 3, "int64[]", Use::kDecoded},
};

// Metadata in which exporters record where a node or a value came from.
inline constexpr string_view kOnnxOriginPrefixes[] = {"pkg.torch.", "pkg.onnxscript."};
inline constexpr string_view kOnnxOriginKey = "namespace";

// Entries of `external_data` that only say where the elements are.
inline constexpr string_view kOnnxStorageKeys[] = {"location", "offset", "length", "checksum", "basepath"};

}  // namespace oplens::remainder
