#include "core/containers/model_path.h"

#include "core/base/file.h"

namespace oplens {

ModelPath SplitModelPath(const std::string& path) {
  size_t mark = path.find('#');
  if (mark == path.npos || FileStamp::Of(path)) return {path};
  for (std::error_code ignored; mark != path.npos; mark = path.find('#', mark + 1)) {
    if (std::filesystem::is_regular_file(path.substr(0, mark), ignored))
      return {path.substr(0, mark), path.substr(mark)};
  }
  return {path};
}

}  // namespace oplens
