#pragma once

#include "core/readers/remainder/proto_walker.h"

namespace oplens::remainder {

// Adds, as their tokens, the fields of a message in protobuf's text format that converting it to binary leaves out.
// The text must have been converted without error.
void AddUnknownText(string_view text, const ProtoSchema::Message& schema, Collector& collector);

}  // namespace oplens::remainder
