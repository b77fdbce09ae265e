#pragma once

#include <absl/container/btree_map.h>

#include <nlohmann/json.hpp>

#include "core/containers/member.h"
#include "core/ir/model_builder.h"

namespace oplens::pt2 {

using Json = nlohmann::json;

// The zip archive that `torch.export.save` writes. Members go by their paths below its one top folder.
class Archive {
 public:
  static bool Recognises(const File& file);

  Archive(const File& file, ModelBuilder& builder);

  struct Program {
    std::string name;
    const ContainerMember* member;
  };
  // The exported programs, the one named "model" first.
  std::vector<Program> Programs() const;

  // Null if there is none.
  const ContainerMember* Find(string_view path) const;
  bool HasFolder(string_view folder) const;
  std::string Contents(const ContainerMember& member);
  Json Parse(const ContainerMember& member);
  // A constant of no type that covers the member: in place, unless someone has compressed the archive.
  Constant Storage(const ContainerMember& member);

 private:
  const File& file_;
  ModelBuilder& builder_;
  Expander expander_;
  absl::btree_map<std::string, ContainerMember, std::less<>> members_;
  absl::flat_hash_map<const ContainerMember*, ByteRange> copies_;
};

}  // namespace oplens::pt2
