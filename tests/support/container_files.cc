#include "tests/support/container_files.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <zlib.h>

#include "tests/support/onnx_file.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

template <typename T>
std::string LittleEndian(uint64_t number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

std::string Deflated(string_view bytes, int window_bits) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

}  // namespace

std::string ZipArchive(const std::map<std::string, std::string>& files, ZipStyle style) {
  const auto u16 = LittleEndian<uint16_t>, u32 = LittleEndian<uint32_t>, u64 = LittleEndian<uint64_t>;
  const bool is_wide = style == ZipStyle::kZip64;
  const auto narrow = [&](uint64_t number) { return u32(is_wide ? UINT32_MAX : number); };
  std::string contents, directory;
  for (const auto& [name, data] : files) {
    const std::string stored = is_wide ? data : Deflated(data, -MAX_WBITS);
    const std::string extra =
        is_wide ? u16(1) + u16(24) + u64(data.size()) + u64(stored.size()) + u64(contents.size()) : "";
    const std::string header = u16(45) + u16(0) + u16(is_wide ? 0 : Z_DEFLATED) + u32(0) +
                               u32(crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size())) +
                               narrow(stored.size()) + narrow(data.size()) + u16(name.size()) + u16(extra.size());
    absl::StrAppend(&directory, "PK\1\2", u16(45), header, std::string(10, '\0'), narrow(contents.size()), name, extra);
    absl::StrAppend(&contents, "PK\3\4", header, name, extra, stored);
  }
  std::string end;
  if (is_wide) {
    end = absl::StrCat("PK\6\6", u64(44), u16(45), u16(45), u64(0), u64(files.size()), u64(files.size()),
                       u64(directory.size()), u64(contents.size()), "PK\6\7", u32(0),
                       u64(contents.size() + directory.size()), u32(1));
  }
  return absl::StrCat(contents, directory, end, "PK\5\6", u32(0), u16(files.size()), u16(files.size()),
                      narrow(directory.size()), narrow(contents.size()), u16(0));
}

std::string Gzip(string_view bytes) { return Deflated(bytes, MAX_WBITS + 16); }

std::string CArray(string_view name, string_view bytes) {
  std::string text = absl::StrCat("unsigned char ", name, "[] = {");
  for (size_t i = 0; i < bytes.size(); ++i) {
    absl::StrAppendFormat(&text, "%s%s0x%02x", i ? "," : "", i % 12 ? " " : "\n  ", static_cast<uint8_t>(bytes[i]));
  }
  return absl::StrCat(text, "\n};\nunsigned int ", name, "_len = ", bytes.size(), ";\n");
}

std::string Litertlm(const std::vector<std::pair<std::string, std::string>>& models) {
  constexpr uint64_t kFirstSection = 1024;
  std::string contents = "tokenizer";
  std::vector<FlatTable> sections = {
      FlatTable().Set<uint64_t>(1, kFirstSection).Set<uint64_t>(2, kFirstSection + contents.size()).Set<uint8_t>(3, 4)};
  for (const auto& [type, bytes] : models) {
    const uint64_t begin = kFirstSection + contents.size();
    contents += bytes;
    const FlatTable property = FlatTable().Text(0, "model_type").Set<uint8_t>(1, 9).Child(2, FlatTable().Text(0, type));
    sections.push_back(FlatTable()
                           .Children(0, {property})
                           .Set<uint64_t>(1, begin)
                           .Set<uint64_t>(2, begin + bytes.size())
                           .Set<uint8_t>(3, 3));
  }
  const std::string header = FlatTable().Child(1, FlatTable().Children(0, sections)).Finish();
  const auto u64 = LittleEndian<uint64_t>;
  std::string file = absl::StrCat("LITERTLM", u64(1), u64(0), u64(32 + header.size()), header);
  file.resize(kFirstSection);
  return file + contents;
}

std::string DescribedModel() {
  TfliteFile file;
  file.Output(file.Apply("SOFTMAX", {file.Input("x", "float32[1,2]")}, "y", "float32[1,2]"));
  const FlatTable normalization =
      FlatTable().Union(0, 1, FlatTable().Vector<float>(0, {127.5}).Vector<float>(1, {1, 2}));
  const FlatTable input = FlatTable()
                              .Text(0, "image")
                              .Child(3, FlatTable().Union(0, 2, FlatTable().Set<int8_t>(0, 1)))
                              .Children(4, {normalization});
  const FlatTable output = FlatTable()
                               .Text(0, "score")
                               .Text(1, "Of each animal.")
                               .Children(6, {FlatTable().Text(0, "labels.txt").Set<int8_t>(2, 2)});
  const FlatTable subgraph = FlatTable().Children(2, {input}).Children(3, {output});
  file.metadata = {
      {"TFLITE_METADATA", FlatTable().Text(0, "Pets").Children(3, {subgraph}).Text(5, "MIT").Finish("M001")}};
  return file.Bytes() + ZipArchive({{"labels.txt", "cat\r\ndog\r\n"}}, ZipStyle::kDeflated);
}

std::vector<std::string> ContainerSeeds() {
  using namespace onnx_file;
  const std::string tflite = TfliteSeeds()[1];
  const std::string onnx =
      onnx_file::Model(Input("x:float32[2]") + Field(5, ExternalTensor("w:float32[2]", "w.bin", 0, 8)) +
                       onnx_file::Node("Add", {"x", "w"}, {"y"}) + Output("y"));
  return {ZipArchive({{"net.tflite", DescribedModel()}, {"labels.txt", "cat\n"}}),
          ZipArchive({{"a/net.onnx", onnx}, {"a/w.bin", "12345678"}}, ZipStyle::kDeflated),
          ZipArchive({{"inner.task", ZipArchive({{"net.tflite", tflite}})}}, ZipStyle::kZip64),
          Gzip(tflite),
          CArray("net", tflite),
          Litertlm({{"tf_lite_prefill_decode", tflite}})};
}

}  // namespace oplens::test
