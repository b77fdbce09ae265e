#pragma once

#include <string>

#include "core/ir/model.h"

// The one text form of each part of the IR. Names keep the file's bytes; whoever shows them escapes them.
namespace oplens {

inline constexpr std::pair<TypeKind, string_view> kContainerOpenings[] = {{TypeKind::kSparseTensor, "sparse<"},
                                                                          {TypeKind::kSequence, "sequence<"},
                                                                          {TypeKind::kOptional, "optional<"},
                                                                          {TypeKind::kMap, "map<"}};

// "3", "batch" or "?".
void AppendDim(std::string& out, const Model& model, Dim dim);

// "float32[1,?,3]", "bool[]", "float32" without a rank, "[2,3]" without an element type, "sequence<int64[2]>", or "".
std::string TypeText(const Model& model, TypeId type);

// As kernels and type variables spell a type: "float32", "sequence<int64>". Empty if it is unknown.
std::string ShapelessText(const Model& model, TypeId id);

// JSON for numbers, booleans and lists; bare for a string or a type. A tensor is its type, a graph its name.
std::string AttributeText(const Model& model, const Attribute& attribute);

// Its name, or "#N" if it has none.
std::string GraphText(const Model& model, GraphId graph);

// "circle.CONV_2D", "onnx.com.microsoft.FusedConv".
std::string QualifiedName(const Model& model, const Op& op);

}  // namespace oplens
