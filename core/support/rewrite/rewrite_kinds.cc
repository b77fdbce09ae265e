#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {

std::span<const RewriteKind> RewriteKinds() {
  static constexpr RewriteKind kKinds[] = {
      {"inline", Inline, "",
       "A call becomes a copy of its function's body, with the call's types and attributes. An op that the backend "
       "lists stays."},
      {"take_branch", TakeBranch, "", "A conditional whose condition is known becomes the branch that it takes."},
      {"fold", FoldConstants, "inputs",
       "A node whose inputs are all constant goes, and its results are constants. With `\"inputs\": \"any\"`, so does "
       "one with other inputs, such as the shape of a tensor of fixed size."},
      {"bypass", Bypass, "", "A node goes, and its readers read its first input. It stays if another result is used."},
      {"drop_inputs", DropInputs, "", "A node reads only its first input. Nodes that then lead to no output go."},
      {"drop_unused", DropUnused, "", "Nodes that lead to no output go."},
      {"fuse", Fuse, "before after into attributes",
       "A node, the chain `before` its first input and the chain `after` its first output become one node, of the op "
       "`into` if that is given. Each tensor within the chain must have one reader."},
      {"group_quantized", GroupQuantized, "into",
       "A node whose float inputs are all dequantized, and whose results are all quantized again, reads and writes "
       "the quantized tensors."},
      {"cast", InsertCasts, "from! to! into!",
       "If a node has an input of the type `from`, all its operands of that type get the type `to`, through new nodes "
       "of the op `into`."},
      {"infer_shapes", InferShapes, "",
       "Every result gets the shape that follows from the model's inputs, in place of a stale one in the file. "
       "With `when`, only if that selects a node."},
      {"retype", Retype, "to type_of",
       "A node's results get the element type `to`, or that of its first attribute or input that `type_of` names."},
  };
  return kKinds;
}

}  // namespace oplens
