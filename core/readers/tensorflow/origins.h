#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/readers/tensorflow/context.h"

namespace oplens::tensorflow {

// The origins that one GraphDef records: the nodes that each node replaced, and the lines of Python that made them.
class OriginReader {
 public:
  explicit OriginReader(Context& context) : context_(context) {}

  // Notes the lines that a GraphDebugInfo gives. The bytes must outlive this reader.
  void AddDebugInfo(FileImage& image, ByteRange range);
  // The same for the file that a SavedModel may have beside it. The model opens even if that file is damaged.
  void AddDebugFile();

  // `recorded` is the node's ExperimentalDebugInfo, and may be empty. `function` is empty outside functions.
  OriginId Read(string_view node, string_view function, ByteRange recorded) {
    return recorded.size == 0 && places_.empty() ? kNoOrigin : ReadRecorded(node, function, recorded);
  }

 private:
  struct File {
    StringId path;
    bool is_framework;
  };
  struct Place {
    File file{kEmptyString, true};
    uint32_t line = 0;
  };
  using Key = std::pair<string_view, string_view>;  // A node and its function.

  void AddPlace(string_view key, const Place& place);
  Place ReadFrame(const ProtoReader& frame) const;
  Place ReadTrace(ProtoReader trace) const;
  OriginId ReadRecorded(string_view node, string_view function, ByteRange recorded);
  OriginId SingleOrigin(const Key& key);

  Context& context_;
  std::string debug_file_;
  std::vector<File> files_;
  absl::flat_hash_map<uint64_t, Place> frames_;
  absl::flat_hash_map<Key, Place> places_;
  absl::flat_hash_map<std::pair<std::string, std::string>, OriginId> singles_;
};

}  // namespace oplens::tensorflow
