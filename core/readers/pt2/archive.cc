#include "core/readers/pt2/archive.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/containers/zip.h"

namespace oplens::pt2 {
namespace {

// Up to PyTorch 2.7 the archive had this file at its top, and no folders.
constexpr string_view kOldProgram = "serialized_exported_program.json";

string_view BelowTopFolder(string_view path) { return path.substr(path.find('/') + 1); }

// Older releases write Python's bare Infinity and NaN, which are not JSON; newer ones write them as strings. This also
// bounds the nesting, since copying or printing a JSON value recurses.
std::string QuoteNonFinite(string_view text, string_view name, uint32_t most_nesting) {
  std::string quoted;
  size_t copied = 0;
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
    } else if (letter == '{' || letter == '[') {
      if (++depth > most_nesting) ThrowMalformed(name, " is nested more than ", most_nesting, " deep");
    } else if (letter == '}' || letter == ']') {
      --depth;
    } else if (letter == 'I' || letter == 'N' || letter == '-') {
      for (const string_view word : {"Infinity", "-Infinity", "NaN"}) {
        if (!absl::StartsWith(text.substr(at), word)) continue;
        absl::StrAppend(&quoted, text.substr(copied, at - copied), "\"", word, "\"");
        copied = at + word.size();
        at = copied - 1;
        break;
      }
    }
  }
  absl::StrAppend(&quoted, text.substr(copied));
  return quoted;
}

}  // namespace

bool Archive::Recognises(const File& file) {
  return std::ranges::any_of(ListZip(file), [](const ContainerMember& member) {
    return member.name == kOldProgram || BelowTopFolder(member.name) == "archive_format";
  });
}

Archive::Archive(const File& file, ModelBuilder& builder)
    : file_(file), builder_(builder), expander_(file, builder.limits().bytes) {
  for (ContainerMember& member : ListZip(file)) {
    builder.Spend(sizeof member + member.name.size());
    std::string path(BelowTopFolder(member.name));
    members_[path] = std::move(member);
  }
}

std::vector<Archive::Program> Archive::Programs() const {
  if (const ContainerMember* old = Find(kOldProgram)) return {{"model", old}};
  std::vector<Program> programs;
  for (const auto& [path, member] : members_) {
    string_view name = path;
    if (absl::ConsumePrefix(&name, "models/") && absl::ConsumeSuffix(&name, ".json")) {
      programs.push_back({std::string(name), &member});
    }
  }
  std::ranges::stable_partition(programs, [](const Program& program) { return program.name == "model"; });
  return programs;
}

const ContainerMember* Archive::Find(string_view path) const {
  const auto found = members_.find(path);
  return found == members_.end() ? nullptr : &found->second;
}

bool Archive::HasFolder(string_view folder) const {
  const auto first = members_.lower_bound(folder);
  return first != members_.end() && absl::StartsWith(first->first, folder);
}

std::string Archive::Contents(const ContainerMember& member) {
  if (!member.problem.empty()) ThrowMalformed(member.name, " cannot be read: ", member.problem);
  builder_.Spend(member.size);
  return expander_.Contents(file_, member);
}

Json Archive::Parse(const ContainerMember& member) {
  constexpr uint32_t kJsonLevelsPerGraph = 8;
  constexpr uint64_t kParsedBytesPerByte = 8;
  const std::string text =
      QuoteNonFinite(Contents(member), member.name, kJsonLevelsPerGraph * builder_.limits().nesting);
  builder_.Spend(kParsedBytesPerByte * text.size());
  Json parsed = Json::parse(text, nullptr, false);
  if (!parsed.is_object()) ThrowMalformed("the file is damaged: ", member.name, " is not a JSON object");
  return parsed;
}

Constant Archive::Storage(const ContainerMember& member) {
  if (member.packing == ContainerMember::Packing::kStored && member.problem.empty()) return {.bytes = member.stored};
  const auto [copy, is_new] = copies_.try_emplace(&member);
  if (is_new) copy->second = builder_.AddBytes(Contents(member));
  return {.bytes = copy->second, .file = kInModel};
}

}  // namespace oplens::pt2
