#pragma once

#include <absl/functional/function_ref.h>

#include "core/summary/symbol_table.h"

// What each node of the listing is called, and its labelled arguments.
namespace oplens {

// Without a dialect: "CONV_2D", a custom code, or a virtual op such as "CIRCLECONST".
std::string OpName(const Model& model, const Entry& entry);
std::string QualifiedOpName(const Model& model, const Entry& entry);

// Operands as symbols; then the options that the catalog labels, in its order; then the rest.
void ForEachArg(const SymbolTable& symbols, EntryId entry,
                absl::FunctionRef<void(string_view label, string_view value)> visit);

// The node's own attributes, then the op's defaults for those that it leaves out.
void ForEachAttribute(const Model& model, NodeId node, absl::FunctionRef<void(const Attribute&)> visit);

// Why the node is only partially known; empty if it is complete.
string_view Gap(const Model& model, NodeId node);

// "scale 0.5, zero point -128", "64 scales along axis 0, from 0.001 to 0.02, zero point 0".
std::string QuantizationText(const Model& model, const Quantization& quantization);

}  // namespace oplens
