#pragma once

#include "core/readers/tflite/model_file.h"

namespace oplens::tflite {

// Of the tensor that is added next. kNoQuantization for a table without scales, as those of float tensors are.
QuantizationId ReadQuantization(const ModelFile& file, const Table& table, GraphId graph, string_view tensor_name);

}  // namespace oplens::tflite
