#pragma once

#include "core/picture/picture.h"

namespace oplens {

// The picture in Graphviz's language.
Chunks WriteDot(const Picture& picture);

}  // namespace oplens
