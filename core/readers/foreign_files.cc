#include "core/readers/foreign_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/readers/proto_reader.h"

namespace oplens {
namespace {

struct Magic {
  size_t offset;
  string_view bytes;
  string_view also;  // Somewhere near the start.
  string_view kind;
  string_view remedy = kWhatIsRead;
};

constexpr string_view kFromKeras =
    R"x(; convert it with: python -c "import keras; keras.saving.load_model('FILE').export('saved_model')")x";
constexpr string_view kUnpack = "; unpack it first, as with: tar xf FILE";

std::string OnnxAs(string_view kind, string_view format) {
  return absl::StrCat("an ONNX model as ", kind, R"(; convert it with: python -c "import onnx; )",
                      "onnx.save(onnx.load('FILE', format='", format, "'), 'model.onnx')\"");
}

// The first row that matches wins.
constexpr Magic kMagics[] = {
    {0, "GGUF", "", "a GGUF model"},
    {0, "\x89HDF\r\n", "", "an HDF5 file, such as a Keras .h5 model", kFromKeras},
    {8, "{\"", "data_offsets", "a safetensors file, which holds weights but no graph"},
    {8, "{\"", "__metadata__", "a safetensors file, which holds weights but no graph"},
    {4, "FT01", "", "an ExecuTorch .ptd file, which holds weights but no graph", "; give its .pte"},
    {257, "ustar", "", "a tar archive", kUnpack},
    {0,
     "\xfd"
     "7zXZ",
     "", "an xz file", kUnpack},
    {0, "BZh", "1AY&SY", "a bzip2 file", kUnpack},
    {0, "\x28\xb5\x2f\xfd", "", "a Zstandard file", kUnpack},
    {0, "\x93NUMPY", "", "a NumPy array"},
    {0, "\x80\x02", "", "a Python pickle, such as a PyTorch model"},
    {0, "\x80\x03", "", "a Python pickle, such as a PyTorch model"},
    {0, "\x80\x04", "", "a Python pickle, such as a PyTorch model"},
    {0, "\x80\x05", "", "a Python pickle, such as a PyTorch model"},
};

}  // namespace

// After its version and its description, a Core ML model has one field that says which kind it is.
bool IsCoreMl(FileImage& image) {
  constexpr uint32_t kIsUpdatable = 10, kFirstKind = 200, kLastKind = 3000;
  if (image.size() < 4 || image.Read<char>(0) != 0x08 || image.Read<char>(2) != 0x12) return false;
  ProtoReader part(image);
  const absl::Status status = CatchStatus([&] {
    for (int i = 0; i < 4 && part.Next(); ++i) {
      if (part.field() > 2 && part.field() != kIsUpdatable) break;
    }
    return absl::OkStatus();
  });
  return status.ok() && part.field() >= kFirstKind && part.field() <= kLastKind;
}

std::string DescribeForeignArchive(std::span<const ContainerMember> members) {
  const auto has = [&](string_view file) {
    return std::ranges::any_of(
        members, [&](const ContainerMember& member) { return member.name.substr(member.name.find('/') + 1) == file; });
  };
  if (has("data.pkl"))
    return "a PyTorch model from torch.save or TorchScript, which is pickled; save it with torch.export.save";
  if (has("config.json") && has("model.weights.h5")) return absl::StrCat("a Keras model", kFromKeras);
  if (has("Data/com.apple.CoreML/model.mlmodel")) return std::string(kCoreMlModel);
  return "";
}

std::string DescribeForeignFile(FileImage& image) {
  const string_view head = image.Head(4096);
  if (head.empty()) return "the file is empty; was its download or export cut off?";
  for (const Magic& magic : kMagics) {
    if (absl::StartsWith(absl::ClippedSubstr(head, magic.offset), magic.bytes) && absl::StrContains(head, magic.also)) {
      return absl::StrCat(magic.kind, magic.remedy);
    }
  }
  if (IsCoreMl(image)) return std::string(kCoreMlModel);
  const std::string text =
      absl::AsciiStrToLower(absl::StripLeadingAsciiWhitespace(absl::StripPrefix(head, "\xEF\xBB\xBF")));
  if (absl::StartsWith(text, "version https://git-lfs")) {
    return "a Git LFS pointer, not the model itself; run `git lfs pull`";
  }
  if (absl::StartsWith(text, "<") && (absl::StrContains(text, "<html") || absl::StrContains(text, "<!doctype html"))) {
    return "an HTML page, not a model; the download probably failed";
  }
  if (absl::StartsWith(text, "<?xml")) return absl::StrCat("an XML document, not a model", kWhatIsRead);
  if (absl::StrContains(text, "ir_version") || absl::StrContains(text, "irversion")) {
    if (absl::StartsWith(text, "{")) return OnnxAs("JSON", "json");
    if (absl::StartsWith(text, "<")) return OnnxAs("text", "onnxtxt");
    if (absl::StartsWith(text, "ir_version")) return OnnxAs("protobuf text", "textproto");
  }
  if (absl::StartsWith(text, "{")) return absl::StrCat("a JSON document, not a model", kWhatIsRead);
  if (head.size() < 8) return absl::StrCat("only ", head.size(), " bytes long; was its download or export cut off?");
  return absl::StrCat("not a model of a known format", kWhatIsRead);
}

}  // namespace oplens
