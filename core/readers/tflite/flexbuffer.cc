#include "core/readers/tflite/flexbuffer.h"

#include <cmath>

#include "core/base/file.h"
#include "core/readers/tflite/model_file.h"

// The verifier of FlatBuffers 2.0.8 checks neither that a key ends nor that a map has a key for each value, and values
// that share a vector take it quadratic time. So each read is checked here instead.
namespace oplens::tflite {
namespace {

enum FlexType : uint8_t {
  kNull,
  kInt,
  kUint,
  kFloat,
  kKey,
  kString,
  kIndirectInt,
  kIndirectUint,
  kIndirectFloat,
  kMap,
  kVector,
  kIntVector,  // Then vectors of kUint, kFloat, kKey and kString.
  kStringVector = 15,
  kIntPair,  // Then pairs of kUint and kFloat, and the same for triples and quadruples.
  kBlob = 25,
  kBool,
  kBoolVector = 36,
};

// A value, with any offset to it followed.
struct Item {
  uint8_t type;
  uint64_t position;
  uint64_t width;  // Of a number, or of the length and the items of anything else.

  bool IsSequence() const { return (type >= kVector && type < kBlob) || type == kBoolVector; }
  bool IsFixed() const { return type >= kIntPair && type < kBlob; }
};

[[noreturn]] void Reject() { ThrowMalformed("not a FlexBuffer"); }

class FlexBuffer {
 public:
  FlexBuffer(string_view bytes, ModelBuilder& builder) : bytes_(bytes), builder_(builder) {}

  Item Root() const {
    const uint64_t width = Uint(bytes_.size() - 1, 1);
    const Item root = Unpack(bytes_.size() - 2 - width, width, Uint(bytes_.size() - 2, 1));
    if (root.type != kMap && root.type != kVector) Reject();
    return root;
  }

  uint64_t Length(const Item& item) const {
    const uint64_t length =
        item.IsFixed() ? (item.type - kIntPair) / 3 + 2 : Uint(item.position - item.width, item.width);
    if (length > bytes_.size()) Reject();
    return length;
  }

  Item At(const Item& sequence, uint64_t index) const {
    const auto [type, first, width] = sequence;
    const uint64_t slot = first + index * width;
    if (type == kMap || type == kVector) return Unpack(slot, width, Uint(first + Length(sequence) * width + index, 1));
    if (type == kBoolVector) return {kBool, slot, width};
    if (sequence.IsFixed()) return {static_cast<uint8_t>(kInt + (type - kIntPair) % 3), slot, width};
    // A vector of strings does not record how wide their lengths are, so they are read as keys.
    return Resolve(slot, width, type == kStringVector ? kKey : kInt + (type - kIntVector), 1);
  }

  string_view KeyAt(const Item& map, uint64_t index) const {
    const uint64_t slot = map.position - 3 * map.width;
    const Item keys = Resolve(slot, map.width, kIntVector + (kKey - kInt), Uint(slot + map.width, map.width));
    if (Length(keys) != Length(map)) Reject();
    return Text(At(keys, index));
  }

  Attribute ToAttribute(StringId name, const Item& item) const {
    switch (item.type) {
      case kBool:
        return {name, AttributeKind::kBool, false, Uint(item.position, item.width) != 0};
      case kInt:
        return {name, AttributeKind::kInt, false, Int(item)};
      case kUint:
        return {name, AttributeKind::kUint, false, static_cast<Word>(Uint(item.position, item.width))};
      case kFloat:
        return {name, item.width == 4 ? AttributeKind::kFloat : AttributeKind::kDouble, false, ToWord(Float(item))};
      case kKey:
      case kString:
      case kBlob:
        return {name, AttributeKind::kString, false, ToWord(builder_.AddString(TextOrSize(item)))};
      default:
        if (const auto integers = Integers(item)) return builder_.ListAttribute(name, AttributeKind::kInt, *integers);
        return {name, AttributeKind::kJson, false, ToWord(builder_.AddString(Json(item)))};
    }
  }

  std::string Json(const Item& item) const {
    std::string text;
    AppendJson(text, item, 0);
    return text;
  }

 private:
  string_view Bytes(uint64_t position, uint64_t size) const {
    if (!ByteRange{position, size}.Within(bytes_.size())) Reject();
    builder_.Spend(size);
    return bytes_.substr(position, size);
  }

  uint64_t Uint(uint64_t position, uint64_t width) const {
    if (!std::has_single_bit(width) || width > sizeof(uint64_t)) Reject();
    uint64_t number = 0;
    std::memcpy(&number, Bytes(position, width).data(), width);
    return number;
  }

  int64_t Int(const Item& item) const {
    const uint64_t bits = Uint(item.position, item.width);
    const uint64_t unused = 64 - 8 * item.width;
    return static_cast<int64_t>(bits << unused) >> unused;
  }

  double Float(const Item& item) const {
    const uint64_t bits = Uint(item.position, item.width);
    if (item.width < sizeof(float)) Reject();
    return item.width == sizeof(float) ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                       : std::bit_cast<double>(bits);
  }

  string_view Text(const Item& item) const {
    const uint64_t length = item.type == kKey ? bytes_.find('\0', item.position) - item.position : Length(item);
    const string_view text = Bytes(item.position, length);
    if (Uint(item.position + length, 1) != 0) Reject();
    return text;
  }

  std::string TextOrSize(const Item& item) const {
    if (item.type != kBlob) return std::string(Text(item));
    return absl::StrCat(Bytes(item.position, Length(item)).size(), " bytes");
  }

  // Absent unless the item is a sequence of signed integers.
  std::optional<std::vector<Word>> Integers(const Item& item) const {
    if (!item.IsSequence()) return std::nullopt;
    std::vector<Word> integers;
    for (uint64_t i = 0, length = Length(item); i < length; ++i) {
      const Item member = At(item, i);
      if (member.type != kInt) return std::nullopt;
      integers.push_back(Int(member));
    }
    return integers;
  }

  // The byte holds the type, and in its two low bits the width of what an offset leads to.
  Item Unpack(uint64_t slot, uint64_t slot_width, uint8_t packed) const {
    return Resolve(slot, slot_width, packed >> 2, 1 << (packed & 3));
  }

  Item Resolve(uint64_t slot, uint64_t slot_width, uint8_t type, uint64_t width) const {
    const uint64_t stored = Uint(slot, slot_width);
    if (type <= kFloat || type == kBool) return {type, slot, slot_width};
    if (stored > slot || (type > kBool && type != kBoolVector)) Reject();
    if (type >= kIndirectInt && type <= kIndirectFloat) type -= kIndirectInt - kInt;
    return {type, slot - stored, width};
  }

  void AppendJson(std::string& out, const Item& item, uint32_t depth) const {
    switch (item.type) {
      case kNull:
        return absl::StrAppend(&out, "null");
      case kBool:
        return absl::StrAppend(&out, Uint(item.position, item.width) != 0 ? "true" : "false");
      case kInt:
        return absl::StrAppend(&out, Int(item));
      case kUint:
        return absl::StrAppend(&out, Uint(item.position, item.width));
      case kFloat: {
        const double number = Float(item);
        const std::string text = item.width == 4 ? NumberText(static_cast<float>(number)) : NumberText(number);
        return std::isfinite(number) ? absl::StrAppend(&out, text) : AppendJsonString(out, text);
      }
      case kKey:
      case kString:
      case kBlob:
        return AppendJsonString(out, TextOrSize(item));
      default:
        return AppendMembers(out, item, depth);
    }
  }

  void AppendMembers(std::string& out, const Item& item, uint32_t depth) const {
    if (depth >= builder_.limits().nesting) Reject();
    const bool is_map = item.type == kMap;
    out += is_map ? '{' : '[';
    for (uint64_t i = 0, length = Length(item); i < length; ++i) {
      if (i > 0) out += ',';
      if (is_map) {
        AppendJsonString(out, KeyAt(item, i));
        out += ':';
      }
      AppendJson(out, At(item, i), depth + 1);
    }
    out += is_map ? '}' : ']';
  }

  string_view bytes_;
  ModelBuilder& builder_;  // Every read is charged to it, since values may be shared any number of times.
};

// Spares most other data the cost of an exception: a FlexBuffer ends with its root's type and width.
bool MayBeFlexBuffer(string_view bytes) {
  if (bytes.size() < 3) return false;
  const int type = static_cast<uint8_t>(bytes[bytes.size() - 2]) >> 2;
  return type == kMap || type == kVector;
}

template <typename Read>
auto IfWellFormed(string_view bytes, ModelBuilder& builder, Read read)
    -> std::optional<std::invoke_result_t<Read, const FlexBuffer&>> {
  if (!MayBeFlexBuffer(bytes)) return std::nullopt;
  try {
    return read(FlexBuffer(bytes, builder));
  } catch (const StatusError& error) {
    if (!IsMalformed(error)) throw;
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::vector<Attribute>> FlexBufferAttributes(string_view bytes, StringId name, ModelBuilder& builder) {
  return IfWellFormed(bytes, builder, [&](const FlexBuffer& buffer) {
    const Item root = buffer.Root();
    if (root.type != kMap) return std::vector{buffer.ToAttribute(name, root)};
    std::vector<Attribute> attributes;
    for (uint64_t i = 0, length = buffer.Length(root); i < length; ++i) {
      attributes.push_back(buffer.ToAttribute(builder.Intern(buffer.KeyAt(root, i)), buffer.At(root, i)));
    }
    return attributes;
  });
}

std::optional<std::string> FlexBufferJson(string_view bytes, ModelBuilder& builder) {
  return IfWellFormed(bytes, builder, [](const FlexBuffer& buffer) { return buffer.Json(buffer.Root()); });
}

}  // namespace oplens::tflite
