#pragma once

#include "core/picture/picture.h"

namespace oplens {

// Draws the picture, in colours for a light page. It has no script, link or style sheet. Each box is a `g` with its
// member's id as `data-id`, and classes by which a page can restyle it: see docs/viewer.md.
Chunks WriteSvg(const Picture& picture);

}  // namespace oplens
