#pragma once

#include "core/ir/model_builder.h"

// FlexBuffers are the schemaless form in which custom ops and composites keep their options. Both functions give
// nothing for bytes that are not a well-formed map or vector, which custom ops are free to store.
namespace oplens::tflite {

// One attribute for each entry of a map; for a vector, one named `name`. Nested values are JSON.
std::optional<std::vector<Attribute>> FlexBufferAttributes(string_view bytes, StringId name, ModelBuilder& builder);

std::optional<std::string> FlexBufferJson(string_view bytes, ModelBuilder& builder);

}  // namespace oplens::tflite
