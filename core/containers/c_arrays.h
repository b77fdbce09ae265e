#pragma once

#include <vector>

#include "core/containers/member.h"

// Models as firmware keeps them, and as `xxd -i` writes them: `unsigned char model[] = {0x1c, 0x00, ...};`.
namespace oplens {

bool StartsAsCArrays(string_view head);

// The arrays that a C or C++ file fills with numbers, by their variables' names. Throws StatusError.
std::vector<ContainerMember> ListCArrays(const File& file);

// The bytes that the text between an array's braces stands for. Absent unless it is all numbers that fit in a byte.
std::optional<std::string> ParseCNumbers(string_view text);

}  // namespace oplens
