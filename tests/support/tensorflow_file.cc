#include "tests/support/tensorflow_file.h"

#include "core/ir/model_builder.h"
#include "core/readers/tensorflow/text_format.h"

namespace oplens::test {

using tensorflow::Container;

string_view TensorflowLoopText() {
  return R"(# Counts up to a limit.
node { name: "start" op: "Placeholder" device: "/cpu:0"
       attr { key: "dtype" value { type: DT_INT32 } } attr { key: "shape" value { shape { dim { size: -1 } } } } }
node { name: "enter" op: "Enter" input: "start"
       attr { key: "T" value { type: DT_INT32 } } attr { key: "frame_name" value { s: "loop" } } }
node { name: "merge" op: "Merge" input: "enter" input: "next"
       attr { key: "T" value { type: DT_INT32 } } attr { key: "N" value { i: 2 } } }
node { name: "limit" op: "Const" input: "^merge" attr { key: "dtype" value { type: DT_INT32 } }
       attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 3 } } int_val: 10 } } } }
node { name: "less" op: "Less" input: "merge:0" input: "limit" attr { key: "T" value { type: DT_INT32 } } }
node { name: "switch" op: "Switch" input: "merge" input: "less" attr { key: "T" value { type: DT_INT32 } } }
node { name: "step" op: "Stepper" input: "switch:1" attr { key: "gains" value { list { f: [0.5, 2] } } }
       experimental_debug_info { original_node_names: ["add", "scale"] } }
node { name: "next" op: "NextIteration" input: "step:1" attr { key: "T" value { type: DT_INT32 } } }
node { name: "exit" op: "Exit" input: "switch" attr { key: "T" value { type: DT_INT32 } }
       attr { key: "_output_shapes" value { list { shape { dim { size: 3 } } } } } }
versions { producer: 1882 }
debug_info {
  files: ["/site-packages/tensorflow/python/ops/math_ops.py", "model.py"]
  traces { key: "add@" value { file_line_cols [{ file_index: 0 line: 900 }, { file_index: 1 line: 12 },
                                               { file_index: 1 line: 40 }] } }
  frames_by_id [{ key: 1 value { file_index: 1 line: 41 } }, { key: 2 value { file_index: 1 line: 15 } },
                { key: 3 value { file_index: 0 line: 901 } }]
  traces_by_id { key: 7 value { frame_id: [1, 2, 3] } }
  name_to_trace_id { key: "exit" value: 7 }
}
)";
}

string_view TensorflowMetaGraphText() {
  return R"(meta_info_def {
  tags: "serve" tensorflow_version: "2.19.1" stripped_default_attrs: true
  stripped_op_list {
    op { name: "Scale" input_arg { name: "x" type_attr: "T" } output_arg { name: "y" type_attr: "T" }
         attr { name: "T" type: "type" default_value { type: DT_FLOAT } }
         attr { name: "factor" type: "float" default_value { f: 1.5 } } }
  }
}
graph_def {
  node { name: "serving_default_x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: -1 } dim { size: 4 } } } } }
  node { name: "call" op: "StatefulPartitionedCall" input: "serving_default_x"
         attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } }
         attr { key: "f" value { func { name: "wrapper" } } } }
  node { name: "NoOp" op: "NoOp" }
  library {
    function {
      signature { name: "wrapper" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "out" type: DT_FLOAT } }
      node_def { name: "inner" op: "work" input: "x" }
      node_def { name: "Identity" op: "Identity" input: "inner:out:0" attr { key: "T" value { type: DT_FLOAT } } }
      ret { key: "out" value: "Identity:output:0" }
      attr { key: "_input_shapes" value { list { shape { dim { size: 1 } dim { size: 4 } } } } }
    }
    function {
      signature { name: "work" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "out" type: DT_FLOAT } }
      node_def { name: "k" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
                 attr { key: "value" value { tensor { dtype: DT_INT32 tensor_content: "\002\0\0\0" } } } }
      node_def { name: "top" op: "TopKV2" input: ["x", "k:output:0"] attr { key: "T" value { type: DT_FLOAT } } }
      node_def { name: "rows" op: "Unpack" input: "top:indices:0"
                 attr { key: "T" value { type: DT_INT32 } } attr { key: "num" value { i: 2 } } }
      node_def { name: "cast" op: "Cast" input: ["rows:output:1", "^top"]
                 attr { key: "SrcT" value { type: DT_INT32 } } attr { key: "DstT" value { type: DT_FLOAT } } }
      node_def { name: "scale" op: "Scale" input: "cast:y:0" }
      ret { key: "out" value: "scale:y:0" }
      arg_attr { key: 0 value { attr { key: "_output_shapes"
                                       value { list { shape { dim { size: 2 } dim { size: 4 } } } } } } }
    }
  }
  versions { producer: 1882 }
}
signature_def { key: "__saved_model_init_op" value { outputs { key: "op" value { name: "NoOp" } } } }
signature_def {
  key: "serving_default"
  value {
    inputs { key: "x" value { name: "serving_default_x:0" dtype: DT_FLOAT } }
    outputs { key: "y" value { name: "call:0" dtype: DT_FLOAT tensor_shape { dim { size: 2 } } } }
  }
}
asset_file_def { filename: "vocabulary.txt" }
)";
}

std::string TensorflowSavedModelText() {
  return absl::StrCat("saved_model_schema_version: 1\nmeta_graphs {\n", TensorflowMetaGraphText(),
                      "}\nmeta_graphs { meta_info_def { tags: ['serve', 'gpu'] } graph_def {\n", TensorflowLoopText(),
                      "} }\n");
}

std::string TensorflowBinary(string_view text, Container container) {
  return tensorflow::TextToBinary(text, container, ModelLimits().nesting).binary;
}

std::vector<std::string> TensorflowSeeds() {
  return {std::string(TensorflowLoopText()),
          std::string(TensorflowMetaGraphText()),
          TensorflowSavedModelText(),
          TensorflowBinary(TensorflowLoopText()),
          TensorflowBinary(TensorflowMetaGraphText(), Container::kMetaGraph),
          TensorflowBinary(TensorflowSavedModelText(), Container::kSavedModel)};
}

}  // namespace oplens::test
