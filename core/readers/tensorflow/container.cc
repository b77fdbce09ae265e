#include "core/readers/tensorflow/container.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <protozero/varint.hpp>

#include "core/readers/tensorflow/fields.h"

namespace oplens::tensorflow {
namespace {

// Bytes that may or may not be a message. Unlike ProtoReader it never fails: a field that is absent, or that follows
// damage, is empty, and one that is cut off is as long as what is left.
class Candidate {
 public:
  Candidate(FileImage& image, ByteRange range) : image_(image), range_(range) {}

  // The first length-delimited field with this number.
  Candidate operator[](uint32_t field) const {
    constexpr int kMostFields = 32;
    const uint64_t end = range_.offset + range_.size;
    uint64_t at = range_.offset;
    for (int seen = 0; seen < kMostFields && at < end; ++seen) {
      const std::optional<uint64_t> key = Varint(at, end);
      const std::optional<uint64_t> value = Varint(at, end);
      if (!key || !value || *key < 8) break;
      const uint64_t wire = *key & 7;
      if (wire == 0) continue;
      if (wire != 2) break;
      const ByteRange bytes{at, std::min(*value, end - at)};
      if (*key >> 3 == field) return {image_, bytes};
      at += bytes.size;
    }
    return {image_, {}};
  }

  string_view Start() const { return image_.Bytes({range_.offset, std::min<uint64_t>(range_.size, 256)}); }

 private:
  std::optional<uint64_t> Varint(uint64_t& at, uint64_t end) const {
    const string_view bytes = image_.Bytes({at, std::min<uint64_t>(end - at, protozero::max_varint_length)});
    const char* cursor = bytes.data();
    try {
      const uint64_t value = protozero::decode_varint(&cursor, bytes.data() + bytes.size());
      at += cursor - bytes.data();
      return value;
    } catch (const protozero::exception&) {
      return std::nullopt;
    }
  }

  FileImage& image_;
  ByteRange range_;
};

// A name has no control characters, where a nested message starts with one.
bool IsName(const Candidate& field) {
  const string_view text = field.Start();
  return !text.empty() && std::ranges::none_of(text, absl::ascii_iscntrl);
}

bool IsGraphDef(const Candidate& graph) {
  const Candidate node = graph[kGraphNode];
  return (IsName(node[kNodeName]) && IsName(node[kNodeOp])) ||
         IsName(graph[kGraphLibrary][kLibraryFunction][kFunctionSignature][kOpName]);
}

// A graph without nodes is just its version numbers, the producer's first.
bool IsEmptyGraphDef(const Candidate& graph) {
  const string_view versions = graph[kGraphVersions].Start();
  return graph.Start().size() <= 16 && versions.size() >= 2 && versions.front() == kVersionProducer << 3;
}

bool IsMetaGraph(const Candidate& meta_graph) {
  const Candidate graph = meta_graph[kMetaGraphGraph];
  return IsName(meta_graph[kMetaGraphInfo][kInfoOpList][kOpListOp][kOpName]) || IsGraphDef(graph) ||
         IsEmptyGraphDef(graph);
}

}  // namespace

std::optional<Container> RecogniseBinary(FileImage& image) {
  const Candidate file(image, {0, image.size()});
  if (IsGraphDef(file) || IsEmptyGraphDef(file)) return Container::kGraphDef;
  if (IsMetaGraph(file)) return Container::kMetaGraph;
  if (IsMetaGraph(file[kSavedModelMetaGraph])) return Container::kSavedModel;
  return std::nullopt;
}

}  // namespace oplens::tensorflow
