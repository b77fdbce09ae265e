#pragma once

#include "core/base/text.h"
#include "oplens/v1/origins.pb.h"

namespace oplens::cli {

// "recorded", "inferred from names".
string_view EvidenceText(v1::Evidence evidence);

// The source op's name, or "blocks.0.gate (Gate)" if only its layer is known.
std::string NameText(const v1::Origin& origin);

enum class FileNames : uint8_t { kWithFolders, kAlone };
// "layer1.conv (Conv2d), model.py:42"; empty if the origin says no more than its name.
std::string PlaceText(const v1::Origin& origin, FileNames names = FileNames::kWithFolders);
// "a, b, c and 4 more (recorded)".
std::string OriginsText(const google::protobuf::RepeatedPtrField<v1::Origin>& origins);

}  // namespace oplens::cli
