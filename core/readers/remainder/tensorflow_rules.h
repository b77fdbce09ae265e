#pragma once

#include "core/readers/remainder/proto_walker.h"

namespace oplens::remainder {

// These come after the tables of readers/tensorflow/fields.h, whose first is decoded and whose second is compared.
// The types `node` and `function` are bytes that name one.
inline constexpr FieldRule kTensorflowRules[] = {
    {"SavedModel", "saved_model_schema_version", 1, "int64", Use::kFormat},
    {"SavedModel", "meta_graphs", 2, "MetaGraphDef[]", Use::kSpecial},

    {"MetaGraphDef", "graph_def", 2, "GraphDef", Use::kSpecial},
    {"MetaGraphDef", "saver_def", 3, "SaverDef", Use::kOpaque},
    {"MetaGraphDef", "collection_def", 4, "bytes:CollectionDef", Use::kOpaque},
    {"MetaGraphDef", "signature_def", 5, "bytes:SignatureDef", Use::kSpecial},
    {"MetaGraphDef", "asset_file_def", 6, "AssetFileDef[]", Use::kCompared},
    {"MetaGraphDef", "object_graph_def", 7, "ObjectGraph", Use::kOpaque},

    {"MetaInfoDef", "meta_graph_version", 1, "bytes", Use::kMetadata},
    {"MetaInfoDef", "stripped_op_list", 2, "OpList", Use::kIgnored},
    {"MetaInfoDef", "tags", 4, "bytes[]", Use::kSpecial},
    {"MetaInfoDef", "tensorflow_version", 5, "bytes", Use::kIgnored},
    {"MetaInfoDef", "tensorflow_git_version", 6, "bytes", Use::kIgnored},
    {"MetaInfoDef", "stripped_default_attrs", 7, "bool", Use::kIgnored},

    {"SaverDef", "filename_tensor_name", 1, "node", Use::kSpecial},
    {"SaverDef", "save_tensor_name", 2, "node", Use::kSpecial},
    {"SaverDef", "restore_op_name", 3, "node", Use::kSpecial},
    {"CollectionDef", "node_list", 1, "NodeList", Use::kOpaque},
    {"NodeList", "value", 1, "node[]", Use::kSpecial},
    {"TensorInfo", "dtype", 2, "DataType", Use::kCompared},

    {"ObjectGraph", "nodes", 1, "SavedObject[]", Use::kOpaque},
    {"ObjectGraph", "concrete_functions", 2, "bytes:bytes", Use::kSpecial},
    {"SavedObject", "function", 6, "SavedFunction", Use::kOpaque},
    {"SavedObject", "variable", 7, "bytes", Use::kSpecial},
    {"SavedObject", "bare_concrete_function", 8, "SavedFunction", Use::kOpaque},
    {"SavedObject", "constant", 9, "SavedConstant", Use::kOpaque},
    {"SavedObject", "saveable_objects", 11, "bytes:bytes", Use::kOpaque},
    {"SavedObject", "captured_tensor", 12, "CapturedTensor", Use::kOpaque},
    {"SavedFunction", "name", 1, "function[]", Use::kSpecial},
    {"SavedConstant", "operation", 1, "node", Use::kSpecial},
    {"CapturedTensor", "concrete_function", 2, "function", Use::kSpecial},

    {"GraphDef", "node", 1, "NodeDef[]", Use::kSpecial},
    {"GraphDef", "version", 3, "int32", Use::kFormat},
    {"GraphDef", "versions", 4, "VersionDef", Use::kFormat},
    {"GraphDef", "debug_info", 5, "GraphDebugInfo", Use::kIgnored},
    {"FunctionDefLibrary", "function", 1, "FunctionDef[]", Use::kSpecial},
    {"GradientDef", "function_name", 1, "function", Use::kSpecial},
    {"GradientDef", "gradient_func", 2, "function", Use::kSpecial},

    {"FunctionDef", "node_def", 3, "NodeDef[]", Use::kSpecial},
    {"FunctionDef", "attr", 5, "bytes:AttrValue", Use::kCompared},
    {"FunctionDef", "control_ret", 6, "bytes:bytes", Use::kSpecial},
    {"FunctionDef", "arg_attr", 7, "uint32:ArgAttrs", Use::kCompared},
    {"OpDef", "output_arg", 3, "ArgDef[]", Use::kCompared},
    {"OpDef", "attr", 4, "AttrDef[]", Use::kCompared},
    {"OpDef", "summary", 5, "bytes", Use::kIgnored},
    {"OpDef", "description", 6, "bytes", Use::kIgnored},
    {"OpDef", "control_output", 20, "bytes[]", Use::kIgnored},  // The names of the entries of `control_ret`.
    {"ArgDef", "name", 1, "bytes", Use::kIgnored},
    {"ArgDef", "description", 2, "bytes", Use::kIgnored},
    {"ArgDef", "type", 3, "DataType", Use::kSpecial},
    {"ArgDef", "type_attr", 4, "bytes", Use::kCompared},
    {"ArgDef", "number_attr", 5, "bytes", Use::kCompared},
    {"ArgDef", "type_list_attr", 6, "bytes", Use::kCompared},

    {"NodeDef", "experimental_debug_info", 6, "ExperimentalDebugInfo", Use::kIgnored},
    {"AttrValue", "type", 6, "DataType", Use::kSpecial},
    {"AttrValue", "tensor", 8, "TensorProto", Use::kSpecial},
    {"ListValue", "type", 6, "DataType[]", Use::kSpecial},
    {"ListValue", "tensor", 8, "TensorProto[]", Use::kSpecial},
    {"TensorProto", "dtype", 1, "DataType", Use::kSpecial},
};

// Attributes of functions that repeat the types of their arguments, or hold generated names.
inline constexpr string_view kTensorflowIgnoredKeys[] = {"_input_shapes", "_output_shapes", "_user_specified_name",
                                                         "forward_function_name", "backward_function_name"};

}  // namespace oplens::remainder
