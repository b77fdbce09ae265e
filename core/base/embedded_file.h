#pragma once

#include <span>

#include "core/base/text.h"

namespace oplens {

// A data file compiled into the binary by `oplens_embed`.
struct EmbeddedFile {
  string_view name;
  string_view contents;
};

}  // namespace oplens
