#pragma once

#include <string>

namespace oplens::test {

// Asks every question about the file, through the service's own handlers, with `other` as the source, the baseline
// and the other side of a diff. Returns whether the file loads. Throws if a reply could not be sent.
bool RunEveryQuery(const std::string& path, const std::string& other);

}  // namespace oplens::test
