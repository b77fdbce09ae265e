#include "client/cli/piped_input.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

namespace oplens::cli {
namespace {

absl::StatusOr<std::string> CopyToTemporaryFile(std::FILE* pipe) {
  const auto failure = [](const char* what) {
    return absl::Status(absl::ErrnoToStatusCode(errno),
                        absl::StrCat(what, ": ", std::generic_category().message(errno)));
  };
  if (!pipe) return failure("cannot read it");
  if (isatty(fileno(pipe))) return absl::InvalidArgumentError("standard input is a terminal; pipe a model into it");
  std::error_code ignored;
  std::string name = std::filesystem::temp_directory_path(ignored) / "oplens-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) return failure("cannot make a temporary file");
  std::ofstream copy(name, std::ios::binary);
  unlink(name.c_str());
  std::string chunk(size_t{1} << 16, '\0');
  while (copy && !std::feof(pipe)) {
    const size_t size = std::fread(chunk.data(), 1, chunk.size(), pipe);
    if (std::ferror(pipe)) return failure("cannot read it");
    copy.write(chunk.data(), static_cast<std::streamsize>(size));
  }
  if (!copy.flush()) return failure("cannot write a temporary file");
  return absl::StrCat("/proc/self/fd/", descriptor);
}

}  // namespace

absl::StatusOr<std::string> SeekablePath(const std::string& argument) {
  static std::mutex mutex;
  static auto* const copies = new std::map<std::string, std::string>;
  const bool is_standard_input = argument == "-" || argument.starts_with("-#");
  if (std::error_code ignored; !is_standard_input && !std::filesystem::is_fifo(argument, ignored)) return argument;
  const std::string pipe = is_standard_input ? "-" : argument;
  const std::lock_guard lock(mutex);
  if (!copies->contains(pipe)) {
    const absl::StatusOr<std::string> copy =
        CopyToTemporaryFile(is_standard_input ? stdin : std::fopen(pipe.c_str(), "rbe"));
    OPLENS_RETURN_IF_ERROR(About(pipe, copy.status()));
    copies->emplace(pipe, *copy);
  }
  return copies->at(pipe) + argument.substr(pipe.size());
}

}  // namespace oplens::cli
