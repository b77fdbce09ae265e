#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/text.h"

namespace oplens::test {

enum class ZipStyle { kDeflated, kZip64 };

std::string ZipArchive(const std::map<std::string, std::string>& files, ZipStyle style);
std::string Gzip(string_view bytes);
// As `xxd -i` writes it.
std::string CArray(string_view name, string_view bytes);
// A bundle of a tokenizer and these TFLite models, by their types.
std::string Litertlm(const std::vector<std::pair<std::string, std::string>>& models);

// A TFLite model with TFLITE_METADATA, and a file of labels attached.
std::string DescribedModel();

// A model in each kind of container.
std::vector<std::string> ContainerSeeds();

}  // namespace oplens::test
