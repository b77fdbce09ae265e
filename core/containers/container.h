#pragma once

#include <vector>

#include "core/base/file_set.h"
#include "core/containers/member.h"

namespace oplens {

// A file that holds others: a zip archive, a LiteRT-LM bundle, a gzip file, or C source with arrays of bytes. It knows
// nothing of models. Methods throw StatusError.
class Container {
 public:
  // How much of a file's start tells whether it is one.
  static constexpr uint64_t kHeadBytes = 64 << 10;

  static bool StartsAsOne(string_view head);
  // Absent if the file is not one.
  static std::optional<Container> Open(const File& file, std::shared_ptr<Expander> expander);

  string_view kind() const { return kind_; }
  const File& file() const { return file_; }
  std::span<const ContainerMember> members() const { return members_; }
  // Whether it only wraps one nameless file, as gzip does.
  bool is_wrapper() const {
    return members_.size() == 1 && members_.front().packing == ContainerMember::Packing::kGzip;
  }
  // What follows the path on disk in the member's full name.
  std::string SuffixOf(const ContainerMember& member) const {
    return file_.Holding({kind_, member.name}, ByteRange{}).MemberSuffix();
  }

  // A stored member is read in place, and any other is expanded into memory.
  File Extract(const ContainerMember& member) const;
  // The same, but of a compressed member only the first `bytes`, so that it looks cut off.
  File Peek(const ContainerMember& member, uint64_t bytes) const;
  // The members in the same folder as this one, and in those below it.
  FileSet::Neighbours NeighboursOf(const ContainerMember& member) const;

 private:
  Container(string_view kind, File file, std::vector<ContainerMember> members, std::shared_ptr<Expander> expander)
      : kind_(kind), file_(std::move(file)), members_(std::move(members)), expander_(std::move(expander)) {}

  string_view kind_;
  File file_;
  std::vector<ContainerMember> members_;
  std::shared_ptr<Expander> expander_;
};

}  // namespace oplens
