#include "core/containers/container.h"

#include <absl/strings/match.h>

#include "core/base/file_image.h"
#include "core/containers/c_arrays.h"
#include "core/containers/litertlm.h"
#include "core/containers/zip.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

std::vector<ContainerMember> ListWholeZip(const File& file) {
  std::vector<ContainerMember> members = ListZip(file);
  if (members.empty()) ThrowMalformed("a zip archive that is empty or cut off: it has no directory at its end");
  // Some tools write "./model.onnx", or use Windows' separator.
  for (ContainerMember& member : members) {
    std::ranges::replace(member.name, '\\', '/');
    member.name = member.name.empty() ? fs::path(".") : fs::path(member.name).lexically_normal();
  }
  return members;
}

std::vector<ContainerMember> ListGzip(const File& file) {
  // The last four bytes give the size, unless the file is cut off. Deflate cannot pack more tightly than this.
  constexpr uint64_t kBestRatio = 1032;
  const uint64_t size = FileImage(file).Read<uint32_t>(file.size() - sizeof(uint32_t));
  return {{.size = size <= kBestRatio * file.size() ? size : 0,
           .stored = {0, file.size()},
           .packing = ContainerMember::Packing::kGzip}};
}

struct ContainerKind {
  string_view name;
  bool (*starts)(string_view head);
  std::vector<ContainerMember> (*list)(const File& file);
};

constexpr ContainerKind kContainerKinds[] = {
    {"zip archive", StartsAsZip, ListWholeZip},
    {"LiteRT-LM bundle", [](string_view head) { return absl::StartsWith(head, kLitertlmMagic); }, ListLitertlm},
    {"gzip file", [](string_view head) { return absl::StartsWith(head, "\x1f\x8b\x08"); }, ListGzip},
    {"C source file", StartsAsCArrays, ListCArrays},
};

const ContainerKind* ContainerKindOf(string_view head) {
  const auto* kind = std::ranges::find_if(kContainerKinds, [&](const ContainerKind& k) { return k.starts(head); });
  return kind == std::end(kContainerKinds) ? nullptr : kind;
}

}  // namespace

bool Container::StartsAsOne(string_view head) { return ContainerKindOf(head) != nullptr; }

std::optional<Container> Container::Open(const File& file, std::shared_ptr<Expander> expander) {
  const ContainerKind* kind = ContainerKindOf(FileImage(file).Head(kHeadBytes));
  if (!kind) return std::nullopt;
  return Container(kind->name, file, kind->list(file), std::move(expander));
}

File Container::Extract(const ContainerMember& member) const {
  if (member.packing == ContainerMember::Packing::kStored && member.problem.empty()) {
    return file_.Holding({kind_, member.name}, member.stored);
  }
  return file_.Holding({kind_, member.name}, expander_->Contents(file_, member));
}

File Container::Peek(const ContainerMember& member, uint64_t bytes) const {
  if (member.packing == ContainerMember::Packing::kStored) return Extract(member);
  return file_.Holding({kind_, member.name}, expander_->Head(file_, member, bytes));
}

FileSet::Neighbours Container::NeighboursOf(const ContainerMember& member) const {
  const std::string folder = member.name.substr(0, member.name.rfind('/') + 1);
  FileSet::Neighbours neighbours;
  absl::flat_hash_map<std::string, ContainerMember> by_name;
  for (const ContainerMember& other : members_) {
    if (other.name.starts_with(folder))
      by_name[neighbours.names.emplace_back(other.name.substr(folder.size()))] = other;
  }
  neighbours.open = [self = Container(kind_, file_, {}, expander_),
                     by_name = std::move(by_name)](const std::string& name) -> absl::StatusOr<File> {
    const auto found = by_name.find(name);
    if (found == by_name.end()) return absl::NotFoundError(absl::StrCat("no such file in the ", self.kind()));
    try {
      return self.Extract(found->second);
    } catch (const StatusError& error) {
      // The graph still opens, as it does without its weights, unless the call itself must end.
      if (!absl::IsInvalidArgument(error.status) && !absl::IsResourceExhausted(error.status)) throw;
      return error.status;
    }
  };
  return neighbours;
}

}  // namespace oplens
