#include "core/readers/model_finder.h"

#include <absl/strings/match.h>

#include "core/readers/foreign_files.h"

namespace oplens {
namespace {

constexpr size_t kDeepestContainer = 4;  // docs/limits.md states it.

// macOS adds a "._NAME" for each file that it packs.
bool IsFinderData(const ContainerMember& member) { return member.name.starts_with("__MACOSX/"); }

// A member that cannot be read can be judged only by its name.
bool IsNamedAsModel(string_view name) {
  constexpr string_view kEndings[] = {".tflite", ".circle", ".onnx", ".ort",      ".pb",  ".pbtxt",
                                      ".pt2",    ".pte",    ".task", ".litertlm", ".zip", ".gz"};
  return std::ranges::any_of(kEndings, [&](string_view ending) { return absl::EndsWithIgnoreCase(name, ending); });
}

}  // namespace

const Format* ModelFinder::FormatOf(const File& file) const {
  FileImage image(file);
  return recognise_(image);
}

Container ModelFinder::OpenContainer(const File& file) const {
  std::optional<Container> container = Container::Open(file, expander_);
  if (!container) {
    FileImage image(file);
    const bool is_wrapped = !file.containers().empty() && file.containers().back().member.empty();
    ThrowMalformed(is_wrapped ? "once expanded, " : "", DescribeForeignFile(image));
  }
  if (file.containers().size() >= kDeepestContainer) {
    throw StatusError(absl::ResourceExhaustedError(
        absl::StrCat("the file passes the limit of ", kDeepestContainer, " containers inside one another")));
  }
  return *std::move(container);
}

void ModelFinder::ListMember(const Container& container, const ContainerMember& member,
                             std::vector<Listed>& listed) const {
  constexpr uint64_t kPeekBytes = 4 << 10;
  File file = container.Peek(member, container.is_wrapper() ? Container::kHeadBytes : kPeekBytes);
  bool is_model = FormatOf(file) != nullptr;
  if (!is_model) {
    if (!Container::StartsAsOne(FileImage(file).Head(Container::kHeadBytes))) return;
    file = container.Extract(member);
    is_model = FormatOf(file) != nullptr;  // A format that is a zip archive is told by its end.
  }
  if (is_model) return listed.push_back({file.MemberSuffix()});
  ListMembers(OpenContainer(file), listed);
}

void ModelFinder::ListMembers(const Container& container, std::vector<Listed>& listed) const {
  if (!DescribeForeignArchive(container.members()).empty()) return;  // Its raw weights might pass for anything.
  for (const ContainerMember& member : container.members()) {
    if (IsFinderData(member)) continue;
    expander_->Spend(sizeof member);
    try {
      ListMember(container, member, listed);
    } catch (const StatusError& error) {
      if (!absl::IsInvalidArgument(error.status)) throw;
      if (IsNamedAsModel(member.name) || container.members().size() == 1) {
        listed.push_back({container.SuffixOf(member), error.status});
      }
    }
  }
}

std::vector<ModelFinder::Listed> ModelFinder::List(const File& file) const {
  if (FormatOf(file)) return {{file.MemberSuffix()}};
  std::vector<Listed> listed;
  if (const std::optional<Container> container = Container::Open(file, expander_)) ListMembers(*container, listed);
  return listed;
}

std::string ModelFinder::Choices(std::span<const Listed> listed) const {
  constexpr size_t kLongestList = 1000;  // A longer message would be cut off on its way to the client.
  std::string text;
  size_t shown = 0;
  for (; shown < listed.size() && text.size() < kLongestList; ++shown) {
    absl::StrAppend(&text, shown ? ", " : "", name_, listed[shown].member_suffix);
  }
  if (shown < listed.size()) absl::StrAppend(&text, " and ", listed.size() - shown, " more");
  return text;
}

// As a suffix to the container's own name.
std::string ModelFinder::OnlyModel(const Container& container) const {
  std::vector<Listed> listed;
  ListMembers(container, listed);
  if (listed.size() > 1)
    ThrowMalformed("a ", container.kind(), " of ", listed.size(), " models; name one: ", Choices(listed));
  if (listed.empty()) {
    const std::string foreign = DescribeForeignArchive(container.members());
    ThrowMalformed(foreign.empty() ? absl::StrCat("a ", container.kind(), " with no model in it", kWhatIsRead)
                                   : foreign);
  }
  if (!listed[0].problem.ok()) throw StatusError(About(listed[0].member_suffix.substr(1), listed[0].problem));
  return listed[0].member_suffix.substr(container.file().MemberSuffix().size());
}

// A member's own name may have a "#" in it, so the longest that fits is taken. Of equal names the last counts, as it
// does when an archive is unpacked.
const ContainerMember& ModelFinder::TakeMember(const Container& container, std::string& member_suffix) const {
  const string_view wanted = string_view(member_suffix).substr(1);
  const ContainerMember* best = nullptr;
  for (const ContainerMember& member : container.members()) {
    const bool fits = absl::StartsWith(wanted, member.name) &&
                      (wanted.size() == member.name.size() || wanted[member.name.size()] == '#');
    if (fits && (!best || member.name.size() >= best->name.size())) best = &member;
  }
  if (best) {
    member_suffix.erase(0, 1 + best->name.size());
    return *best;
  }
  std::vector<Listed> listed;
  ListMembers(container, listed);
  throw StatusError(
      absl::NotFoundError(absl::StrCat("the ", container.kind(), " has no member \"", wanted, "\"; ",
                                       listed.empty() ? "it holds no model" : "it holds ", Choices(listed))));
}

ModelFinder::Found ModelFinder::Find(File file, std::string member_suffix) const {
  std::optional<FileSet::Neighbours> neighbours;
  for (;;) {
    if (const Format* format = FormatOf(file)) {
      if (member_suffix.empty()) return {std::move(file), format, std::move(neighbours)};
      throw StatusError(absl::NotFoundError(absl::StrCat(
          name_, file.MemberSuffix(), " is one model, and has no member \"", member_suffix.substr(1), "\"")));
    }
    const Container container = OpenContainer(file);
    if (container.is_wrapper()) {
      file = container.Extract(container.members().front());
      continue;
    }
    if (member_suffix.empty()) member_suffix = OnlyModel(container);
    const ContainerMember& member = TakeMember(container, member_suffix);
    neighbours = container.NeighboursOf(member);
    file = container.Extract(member);
  }
}

}  // namespace oplens
