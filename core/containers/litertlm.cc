#include "core/containers/litertlm.h"

#include <absl/strings/match.h>

#include "core/base/flatbuffer.h"

// After the magic come three 32-bit version numbers, padding, the offset of the header's end, and the header: a
// FlatBuffer that gives each section's type, place and properties.
namespace oplens {
namespace {

using flatbuffer::FieldId;

std::string ModelTypeOf(const flatbuffer::Table& section) {
  constexpr FieldId kProperties = 0;
  constexpr FieldId kKey = 0, kValueType = 1, kValue = 2;
  constexpr uint8_t kStringValue = 9;
  constexpr uint32_t kMostProperties = 1000;
  constexpr size_t kLongestName = 200;
  const flatbuffer::Tables properties = section.Children(kProperties);
  for (uint32_t i = 0; i < std::min(properties.size(), kMostProperties); ++i) {
    const flatbuffer::Table property = properties[i];
    if (absl::EqualsIgnoreCase(property.Bytes(kKey), "model_type") &&
        property.Get<uint8_t>(kValueType) == kStringValue) {
      return std::string(property.Child(kValue).Bytes(0).substr(0, kLongestName));
    }
  }
  return "";
}

}  // namespace

std::vector<ContainerMember> ListLitertlm(const File& file) {
  constexpr uint64_t kMajorVersionAt = 8, kHeaderAt = 32;
  constexpr FieldId kSectionTable = 1, kSections = 0;
  constexpr FieldId kBegin = 1, kEnd = 2, kDataType = 3;
  constexpr uint8_t kTfliteModel = 3;
  constexpr uint32_t kMostSections = 10'000;

  FileImage image(file);
  if (const auto major = image.Read<uint32_t>(kMajorVersionAt); major != 1) {
    ThrowMalformed("a LiteRT-LM bundle of version ", major, "; oplens reads version 1");
  }
  const flatbuffer::Tables sections = flatbuffer::Table(image, kHeaderAt).Child(kSectionTable).Children(kSections);
  if (sections.size() > kMostSections)
    ThrowMalformed("the bundle is damaged: it claims ", sections.size(), " sections");
  std::vector<ContainerMember> members;
  for (uint32_t i = 0; i < sections.size(); ++i) {
    const flatbuffer::Table section = sections[i];
    if (section.Get<uint8_t>(kDataType) != kTfliteModel) continue;
    const auto begin = section.Get<uint64_t>(kBegin);
    const ByteRange stored = image.Checked({begin, section.Get<uint64_t>(kEnd) - begin});
    std::string name = ModelTypeOf(section);
    // One bundle may hold the same type of model for several accelerators.
    if (name.empty() || std::ranges::count(members, name, &ContainerMember::name) > 0) {
      absl::StrAppend(&name, name.empty() ? "" : "_", "section_", i);
    }
    members.push_back({.name = std::move(name), .size = stored.size, .stored = stored});
  }
  return members;
}

}  // namespace oplens
