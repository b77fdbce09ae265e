#pragma once

#include <vector>

#include "core/containers/member.h"

namespace oplens {

// The files of the zip archive that ends `file`, in the order of its directory; none if there is no such archive.
// Anything may come before it. Reads no member's contents. Throws StatusError if the directory is damaged.
std::vector<ContainerMember> ListZip(const File& file);

// Whether a file with this start is a zip archive, even if it is cut off.
bool StartsAsZip(string_view head);

}  // namespace oplens
