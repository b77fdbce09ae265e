#include "core/readers/foreign_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

namespace oplens {
namespace {

struct Magic {
  size_t offset;
  string_view bytes;
  string_view also;  // Somewhere near the start.
  string_view kind;
};

// The first row that matches wins.
constexpr Magic kMagics[] = {
    {0, "GGUF", "", "a GGUF model"},
    {0, "\x89HDF\r\n", "", "an HDF5 file, such as a Keras .h5 model"},
    {8, "{\"", "data_offsets", "a safetensors file, which holds weights but no graph"},
    {8, "{\"", "__metadata__", "a safetensors file, which holds weights but no graph"},
    {4, "ORTM", "", "a model in ONNX Runtime's own .ort format"},
    {4, "ET12", "", "an ExecuTorch program"},
    {0, "\x93NUMPY", "", "a NumPy array"},
    {0, "\x80\x02", "", "a Python pickle, such as a PyTorch model"},
    {0, "\x80\x03", "", "a Python pickle, such as a PyTorch model"},
    {0, "\x80\x04", "", "a Python pickle, such as a PyTorch model"},
    {0, "\x80\x05", "", "a Python pickle, such as a PyTorch model"},
};

}  // namespace

std::string DescribeForeignArchive(std::span<const ContainerMember> members) {
  const auto has = [&](string_view file) {
    return std::ranges::any_of(
        members, [&](const ContainerMember& member) { return member.name.substr(member.name.find('/') + 1) == file; });
  };
  if (has("data.pkl") || has("archive_format")) return absl::StrCat("a PyTorch model", kWhatIsRead);
  if (has("config.json") && has("model.weights.h5")) return absl::StrCat("a Keras model", kWhatIsRead);
  return "";
}

std::string DescribeForeignFile(FileImage& image) {
  const string_view head = image.Head(4096);
  if (head.empty()) return "the file is empty; was its download or export cut off?";
  for (const Magic& magic : kMagics) {
    if (absl::StartsWith(absl::ClippedSubstr(head, magic.offset), magic.bytes) && absl::StrContains(head, magic.also)) {
      return absl::StrCat(magic.kind, kWhatIsRead);
    }
  }
  const std::string text =
      absl::AsciiStrToLower(absl::StripLeadingAsciiWhitespace(absl::StripPrefix(head, "\xEF\xBB\xBF")));
  if (absl::StartsWith(text, "version https://git-lfs")) {
    return "a Git LFS pointer, not the model itself; run `git lfs pull`";
  }
  if (absl::StartsWith(text, "<") && (absl::StrContains(text, "<html") || absl::StrContains(text, "<!doctype html"))) {
    return "an HTML page, not a model; the download probably failed";
  }
  if (absl::StartsWith(text, "<?xml")) return absl::StrCat("an XML document, not a model", kWhatIsRead);
  if (absl::StartsWith(text, "{")) return absl::StrCat("a JSON document, not a model", kWhatIsRead);
  if (head.size() < 8) return absl::StrCat("only ", head.size(), " bytes long; was its download or export cut off?");
  return absl::StrCat("not a model of a known format", kWhatIsRead);
}

}  // namespace oplens
