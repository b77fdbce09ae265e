#pragma once

#include <cstdint>

namespace oplens::tensorflow {

// The parts of TensorFlow's messages that oplens reads: constant, message, field, number and type. The binary reader
// uses the numbers, and the text parser is built from the whole table. A type is a scalar, DataType or a message;
// `T[]` is repeated, and `K:V` is a map.
#define OPLENS_TENSORFLOW_FIELDS(X)                                                 \
  X(kSavedModelVersion, "SavedModel", "saved_model_schema_version", 1, "int64")     \
  X(kSavedModelMetaGraph, "SavedModel", "meta_graphs", 2, "MetaGraphDef[]")         \
  X(kMetaGraphInfo, "MetaGraphDef", "meta_info_def", 1, "MetaInfoDef")              \
  X(kMetaGraphGraph, "MetaGraphDef", "graph_def", 2, "GraphDef")                    \
  X(kMetaGraphSignature, "MetaGraphDef", "signature_def", 5, "bytes:SignatureDef")  \
  X(kMetaGraphAsset, "MetaGraphDef", "asset_file_def", 6, "AssetFileDef[]")         \
  X(kInfoVersion, "MetaInfoDef", "meta_graph_version", 1, "bytes")                  \
  X(kInfoOpList, "MetaInfoDef", "stripped_op_list", 2, "OpList")                    \
  X(kInfoTag, "MetaInfoDef", "tags", 4, "bytes[]")                                  \
  X(kInfoRelease, "MetaInfoDef", "tensorflow_version", 5, "bytes")                  \
  X(kInfoCommit, "MetaInfoDef", "tensorflow_git_version", 6, "bytes")               \
  X(kAssetName, "AssetFileDef", "filename", 2, "bytes")                             \
  X(kSignatureInput, "SignatureDef", "inputs", 1, "bytes:TensorInfo")               \
  X(kSignatureOutput, "SignatureDef", "outputs", 2, "bytes:TensorInfo")             \
  X(kPortName, "TensorInfo", "name", 1, "bytes")                                    \
  X(kPortType, "TensorInfo", "dtype", 2, "DataType")                                \
  X(kPortShape, "TensorInfo", "tensor_shape", 3, "TensorShapeProto")                \
  X(kPortSparse, "TensorInfo", "coo_sparse", 4, "CooSparse")                        \
  X(kPortComposite, "TensorInfo", "composite_tensor", 5, "CompositeTensor")         \
  X(kSparseValues, "CooSparse", "values_tensor_name", 1, "bytes")                   \
  X(kSparseIndices, "CooSparse", "indices_tensor_name", 2, "bytes")                 \
  X(kSparseShape, "CooSparse", "dense_shape_tensor_name", 3, "bytes")               \
  X(kCompositeComponent, "CompositeTensor", "components", 2, "TensorInfo[]")        \
  X(kOpListOp, "OpList", "op", 1, "OpDef[]")                                        \
  X(kOpName, "OpDef", "name", 1, "bytes")                                           \
  X(kOpInput, "OpDef", "input_arg", 2, "ArgDef[]")                                  \
  X(kOpOutput, "OpDef", "output_arg", 3, "ArgDef[]")                                \
  X(kOpAttribute, "OpDef", "attr", 4, "AttrDef[]")                                  \
  X(kArgName, "ArgDef", "name", 1, "bytes")                                         \
  X(kArgType, "ArgDef", "type", 3, "DataType")                                      \
  X(kArgTypeAttribute, "ArgDef", "type_attr", 4, "bytes")                           \
  X(kArgCountAttribute, "ArgDef", "number_attr", 5, "bytes")                        \
  X(kArgTypesAttribute, "ArgDef", "type_list_attr", 6, "bytes")                     \
  X(kAttrDefName, "AttrDef", "name", 1, "bytes")                                    \
  X(kAttrDefType, "AttrDef", "type", 2, "bytes")                                    \
  X(kAttrDefDefault, "AttrDef", "default_value", 3, "AttrValue")                    \
  X(kGraphNode, "GraphDef", "node", 1, "NodeDef[]")                                 \
  X(kGraphLibrary, "GraphDef", "library", 2, "FunctionDefLibrary")                  \
  X(kGraphOldVersion, "GraphDef", "version", 3, "int32")                            \
  X(kGraphVersions, "GraphDef", "versions", 4, "VersionDef")                        \
  X(kGraphDebugInfo, "GraphDef", "debug_info", 5, "GraphDebugInfo")                 \
  X(kVersionProducer, "VersionDef", "producer", 1, "int32")                         \
  X(kLibraryFunction, "FunctionDefLibrary", "function", 1, "FunctionDef[]")         \
  X(kFunctionSignature, "FunctionDef", "signature", 1, "OpDef")                     \
  X(kFunctionNode, "FunctionDef", "node_def", 3, "NodeDef[]")                       \
  X(kFunctionResult, "FunctionDef", "ret", 4, "bytes:bytes")                        \
  X(kFunctionAttribute, "FunctionDef", "attr", 5, "bytes:AttrValue")                \
  X(kFunctionArgument, "FunctionDef", "arg_attr", 7, "uint32:ArgAttrs")             \
  X(kArgumentAttribute, "ArgAttrs", "attr", 1, "bytes:AttrValue")                   \
  X(kNodeName, "NodeDef", "name", 1, "bytes")                                       \
  X(kNodeOp, "NodeDef", "op", 2, "bytes")                                           \
  X(kNodeInput, "NodeDef", "input", 3, "bytes[]")                                   \
  X(kNodeDevice, "NodeDef", "device", 4, "bytes")                                   \
  X(kNodeAttribute, "NodeDef", "attr", 5, "bytes:AttrValue")                        \
  X(kNodeOrigins, "NodeDef", "experimental_debug_info", 6, "ExperimentalDebugInfo") \
  X(kNodeFullType, "NodeDef", "experimental_type", 7, "FullTypeDef")                \
  X(kOriginNode, "ExperimentalDebugInfo", "original_node_names", 1, "bytes[]")      \
  X(kOriginFunction, "ExperimentalDebugInfo", "original_func_names", 2, "bytes[]")  \
  X(kValueList, "AttrValue", "list", 1, "ListValue")                                \
  X(kValueString, "AttrValue", "s", 2, "bytes")                                     \
  X(kValueInt, "AttrValue", "i", 3, "int64")                                        \
  X(kValueFloat, "AttrValue", "f", 4, "float")                                      \
  X(kValueBool, "AttrValue", "b", 5, "bool")                                        \
  X(kValueType, "AttrValue", "type", 6, "DataType")                                 \
  X(kValueShape, "AttrValue", "shape", 7, "TensorShapeProto")                       \
  X(kValueTensor, "AttrValue", "tensor", 8, "TensorProto")                          \
  X(kValuePlaceholder, "AttrValue", "placeholder", 9, "bytes")                      \
  X(kValueFunction, "AttrValue", "func", 10, "NameAttrList")                        \
  X(kListString, "ListValue", "s", 2, "bytes[]")                                    \
  X(kListInt, "ListValue", "i", 3, "int64[]")                                       \
  X(kListFloat, "ListValue", "f", 4, "float[]")                                     \
  X(kListBool, "ListValue", "b", 5, "bool[]")                                       \
  X(kListType, "ListValue", "type", 6, "DataType[]")                                \
  X(kListShape, "ListValue", "shape", 7, "TensorShapeProto[]")                      \
  X(kListTensor, "ListValue", "tensor", 8, "TensorProto[]")                         \
  X(kListFunction, "ListValue", "func", 9, "NameAttrList[]")                        \
  X(kCalleeName, "NameAttrList", "name", 1, "bytes")                                \
  X(kShapeDim, "TensorShapeProto", "dim", 2, "Dim[]")                               \
  X(kShapeUnknownRank, "TensorShapeProto", "unknown_rank", 3, "bool")               \
  X(kDimSize, "Dim", "size", 1, "int64")                                            \
  X(kTensorType, "TensorProto", "dtype", 1, "DataType")                             \
  X(kTensorShape, "TensorProto", "tensor_shape", 2, "TensorShapeProto")             \
  X(kTensorContent, "TensorProto", "tensor_content", 4, "bytes")                    \
  X(kTensorFloats, "TensorProto", "float_val", 5, "float[]")                        \
  X(kTensorDoubles, "TensorProto", "double_val", 6, "double[]")                     \
  X(kTensorInts, "TensorProto", "int_val", 7, "int32[]")                            \
  X(kTensorStrings, "TensorProto", "string_val", 8, "bytes[]")                      \
  X(kTensorComplex64s, "TensorProto", "scomplex_val", 9, "float[]")                 \
  X(kTensorInt64s, "TensorProto", "int64_val", 10, "int64[]")                       \
  X(kTensorBools, "TensorProto", "bool_val", 11, "bool[]")                          \
  X(kTensorComplex128s, "TensorProto", "dcomplex_val", 12, "double[]")              \
  X(kTensorHalves, "TensorProto", "half_val", 13, "int32[]")                        \
  X(kTensorUint32s, "TensorProto", "uint32_val", 16, "uint32[]")                    \
  X(kTensorUint64s, "TensorProto", "uint64_val", 17, "uint64[]")                    \
  X(kTensorFloat8s, "TensorProto", "float8_val", 18, "bytes")                       \
  X(kDebugFile, "GraphDebugInfo", "files", 1, "bytes[]")                            \
  X(kDebugTrace, "GraphDebugInfo", "traces", 2, "bytes:StackTrace")                 \
  X(kDebugFrameById, "GraphDebugInfo", "frames_by_id", 4, "fixed64:FileLineCol")    \
  X(kDebugTraceId, "GraphDebugInfo", "name_to_trace_id", 5, "bytes:fixed64")        \
  X(kDebugTraceById, "GraphDebugInfo", "traces_by_id", 6, "fixed64:StackTrace")     \
  X(kTraceFrame, "StackTrace", "file_line_cols", 1, "FileLineCol[]")                \
  X(kTraceFrameId, "StackTrace", "frame_id", 2, "fixed64[]")                        \
  X(kFrameFile, "FileLineCol", "file_index", 1, "int32")                            \
  X(kFrameLine, "FileLineCol", "line", 2, "int32")

// Fields of a GraphDef that only `diff` looks at. The text parser keeps them, so that text can equal binary.
#define OPLENS_TENSORFLOW_COMPARED_FIELDS(X)                     \
  X("VersionDef", "min_consumer", 2, "int32")                    \
  X("VersionDef", "bad_consumers", 3, "int32[]")                 \
  X("FunctionDefLibrary", "gradient", 2, "GradientDef[]")        \
  X("GradientDef", "function_name", 1, "bytes")                  \
  X("GradientDef", "gradient_func", 2, "bytes")                  \
  X("FunctionDef", "control_ret", 6, "bytes:bytes")              \
  X("FunctionDef", "resource_arg_unique_id", 8, "uint32:uint32") \
  X("OpDef", "is_stateful", 17, "bool")                          \
  X("NameAttrList", "attr", 2, "bytes:AttrValue")                \
  X("Dim", "name", 2, "bytes")                                   \
  X("TensorProto", "version_number", 3, "int32")                 \
  X("SignatureDef", "method_name", 3, "bytes")

#define OPLENS_NUMBER(constant, message, field, number, type) inline constexpr uint32_t constant = number;
OPLENS_TENSORFLOW_FIELDS(OPLENS_NUMBER)
#undef OPLENS_NUMBER

// Of an entry in any map.
inline constexpr uint32_t kMapKey = 1;
inline constexpr uint32_t kMapValue = 2;

}  // namespace oplens::tensorflow
