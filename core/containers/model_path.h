#pragma once

#include <string>

namespace oplens {

// "ARCHIVE#MEMBER" in its parts.
struct ModelPath {
  std::string file;
  std::string member_suffix;  // "" or "#MEMBER".
};

// A "#" counts only if nothing has the whole name, and what comes before it is a file.
ModelPath SplitModelPath(const std::string& path);

}  // namespace oplens
