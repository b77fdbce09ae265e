#pragma once

#include <absl/strings/str_cat.h>

#include "core/ir/records.h"

namespace oplens {

struct FaultKind {
  string_view name;
  string_view says;  // What a sound file keeps to, as a sentence.
};

// Two faults are of different kinds if some runtime survives one and not the other. docs/validation.md lists these.
// clang-format off
#define OPLENS_FAULT_KINDS(X) \
  X(kSchemaVersion, "schema-version", "The file must state the version of its format's schema.") \
  X(kNoIrVersion, "no-ir-version", "The file must state its IR version.") \
  X(kNoOpset, "no-opset", "The model must import an opset.") \
  X(kDuplicateFunction, "duplicate-function", "No two functions may share a name.") \
  X(kRecursiveCall, "recursive-call", "A function must not call itself, directly or through others.") \
  X(kDanglingOperatorCode, "dangling-operator-code", "An operator's code must be in the file's table of codes.") \
  X(kDanglingTensor, "dangling-tensor", "A tensor that is referred to by number must exist.") \
  X(kDanglingBuffer, "dangling-buffer", "A tensor's buffer must exist.") \
  X(kDanglingSubgraph, "dangling-subgraph", "A subgraph that a node runs must exist.") \
  X(kDanglingSignature, "dangling-signature", "A signature's graph and tensors must exist.") \
  X(kUnnamedSignature, "unnamed-signature", "A signature must have a key.") \
  X(kUnlistedPorts, "unlisted-ports", "A signature must have a list of inputs and one of outputs, even if empty.") \
  X(kUnimportedDomain, "unimported-domain", "The model must import an opset of each op's domain.") \
  X(kOpNotInOpset, "op-not-in-opset", "An op must exist in the opset that the model imports.") \
  X(kDeprecatedOp, "deprecated-op", "An op must not be deprecated in the opset that the model imports.") \
  X(kMissingInput, "missing-input", "A node must have every input that its op requires.") \
  X(kExtraInput, "extra-input", "A node must have no more inputs than its op takes.") \
  X(kMissingOutput, "missing-output", "A node must have every output that its op requires.") \
  X(kExtraOutput, "extra-output", "A node must have no more outputs than its op gives.") \
  X(kUnknownAttribute, "unknown-attribute", "A node may have only the attributes of its op's version.") \
  X(kMissingAttribute, "missing-attribute", "A node must have every attribute that its op requires.") \
  X(kAttributeType, "attribute-type", "An attribute must have a value of the type that its op states.") \
  X(kDuplicateAttribute, "duplicate-attribute", "A node must state each attribute once.") \
  X(kForeignOptions, "foreign-options", "A node's options table must be of its op's type.") \
  X(kInputType, "input-type", "An input must have a type that its op allows.") \
  X(kOutputType, "output-type", "An output must have a type that its op allows.") \
  X(kMixedTypes, "mixed-types", "Operands that share a type variable must have the same type.") \
  X(kSubgraphPorts, "subgraph-ports", "A subgraph must have as many inputs and outputs as its node needs.") \
  X(kSubgraphTypes, "subgraph-types", "Branches must agree on their results' types, and a loop must keep its values' types.") \
  X(kUntypedValue, "untyped-value", "The model's inputs and initializers must state their element types.") \
  X(kRecordedType, "recorded-type", "A value's recorded element type must be the one that it is given.") \
  X(kRecordedOutputType, "recorded-output-type", "A graph output's recorded element type must be the one that it is given.") \
  X(kRecordedShape, "recorded-shape", "A value's recorded shape must be the one that it is given.") \
  X(kRecordedOutputShape, "recorded-output-shape", "A graph output's recorded shape must be the one that it is given.") \
  X(kStaleShapeRun, "stale-shape-run", "Stale recorded shapes must not confirm one another, where a runtime may act on them.") \
  X(kStaleShapeClash, "stale-shape-clash", "A stale recorded shape must broadcast with the sound record of the operand that it meets.") \
  X(kLateShapeClash, "late-shape-clash", "A stale recorded shape must also broadcast with one that is corrected after a few rounds of inference.") \
  X(kUnlistedInitializer, "unlisted-initializer", "Before IR version 4, an initializer must also be a graph input, unless the main graph itself names it.") \
  X(kInitializerType, "initializer-type", "An initializer must have the element type of its graph input.") \
  X(kInitializerShape, "initializer-shape", "An initializer must have the shape of its graph input.") \
  X(kConflictingRecords, "conflicting-records", "Two records of one value's type must agree.") \
  X(kShapeSignature, "shape-signature", "A tensor's stored shape must fit its shape signature.") \
  X(kNegativeSize, "negative-size", "A stored shape must have no negative size.") \
  X(kOperandRank, "operand-rank", "An operand must have a rank that its op takes.") \
  X(kOperandShapes, "operand-shapes", "The sizes of a node's operands must fit each other.") \
  X(kParameterValue, "parameter-value", "Axes, pads, strides and other parameters must fit the node's operands.") \
  X(kIndexRange, "index-range", "A constant index must lie inside the tensor that it indexes.") \
  X(kMisfitInBranch, "misfit-in-branch", "Shapes and parameters must also fit in a branch or loop body that may never run.") \
  X(kStoredSizeMisfit, "stored-size-misfit", "Shapes must also fit at the stored sizes of dynamic inputs, or the caller must resize those first.") \
  X(kUnconfirmedShape, "unconfirmed-shape", "A stored shape that cannot be inferred must fit the nodes after it.") \
  X(kUndefinedInput, "undefined-input", "What a node reads must be a graph input, a constant, a variable or a node's result.") \
  X(kUndefinedOutput, "undefined-output", "What a graph returns must be a graph input, a constant, a variable or a node's result.") \
  X(kCapturedOutput, "captured-output", "A subgraph must not return a value of an enclosing graph without a node in between.") \
  X(kDuplicateNodeName, "duplicate-node-name", "No two nodes of a graph may share a name.") \
  X(kDuplicateInput, "duplicate-input", "A graph must list each input once.") \
  X(kDuplicateInitializer, "duplicate-initializer", "No two initializers of a graph may share a name.") \
  X(kWrittenTwice, "written-twice", "A value must be written once.") \
  X(kWrittenConstant, "written-constant", "A node must not write a constant.") \
  X(kWrittenInput, "written-input", "A node must not write an input of its graph.") \
  X(kInPlace, "in-place", "A node must not write one of its own inputs.") \
  X(kShadowedName, "shadowed-name", "A node in a subgraph must not define a name that an enclosing graph has defined.") \
  X(kNodeOrder, "node-order", "A node must come after the nodes whose results it reads.") \
  X(kSubgraphOrder, "subgraph-order", "A node of a subgraph or function must come after the nodes whose results it reads.") \
  X(kCycle, "cycle", "A node must not depend on its own results.") \
  X(kShortData, "short-data", "A constant must store all the elements of its shape.") \
  X(kShortUnusedData, "short-unused-data", "A constant must store all the elements of its shape, even if nothing reads it.") \
  X(kShortStrings, "short-strings", "A constant of strings must store all of them, and where each starts.") \
  X(kOversizedData, "oversized-data", "A constant must store no more than the elements of its shape.") \
  X(kVariableWithData, "variable-with-data", "A variable tensor must have no buffer.") \
  X(kMissingSideFile, "missing-side-file", "A file that holds the model's weights must exist.") \
  X(kShortSideFile, "short-side-file", "A file that holds the model's weights must be complete.") \
  X(kLfsPointer, "lfs-pointer", "A file that holds the model's weights must be the data, and not a Git LFS pointer to it.") \
  X(kSideFileLocation, "side-file-location", "A file that holds the model's weights must be inside the model's folder.") \
  X(kUnreadableSideFile, "unreadable-side-file", "A file that holds the model's weights must be readable.") \
  X(kUnusedSideFile, "unused-side-file", "A file that the model names must be there and whole, even if nothing reads its tensors.") \
  X(kZeroPointCount, "zero-point-count", "A quantized tensor must have one zero point for each scale.") \
  X(kMissingScale, "missing-scale", "A tensor that has a zero point must have a scale.") \
  X(kScaleCount, "scale-count", "A quantized tensor must have one scale, or one for each index along its quantized axis.") \
  X(kQuantizedAxis, "quantized-axis", "A tensor's quantized axis must be one of its axes.") \
  X(kScaleValue, "scale-value", "A scale must be finite and not negative.") \
  X(kZeroPointRange, "zero-point-range", "A zero point must be a value of its tensor's type.")
// clang-format on

namespace faults {
#define OPLENS_CONSTANT(constant, name, says) inline constexpr FaultKind constant{name, says};
OPLENS_FAULT_KINDS(OPLENS_CONSTANT)
#undef OPLENS_CONSTANT
}  // namespace faults

template <typename... Parts>
[[gnu::cold, gnu::noinline]] Fault MakeFault(const FaultKind& kind, NodeId node, ValueId value, const Parts&... parts) {
  constexpr size_t kLongestMessage = 2000;  // A model may have a fault in every node.
  return {kind.name, node, value, absl::StrCat(parts...).substr(0, kLongestMessage)};
}

// Text from the file, as a message quotes it.
inline std::string Quoted(string_view text) {
  constexpr size_t kLongest = 200;
  return absl::StrCat("\"", text.substr(0, kLongest), text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace oplens
