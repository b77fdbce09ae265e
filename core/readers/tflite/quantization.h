#pragma once

#include "core/readers/tflite/model_file.h"

namespace oplens::tflite {

// kNoQuantization for a table that is empty or has only a calibrated range, as those of float tensors are.
QuantizationId ReadQuantization(const ModelFile& file, const Table& table, GraphId graph);

}  // namespace oplens::tflite
