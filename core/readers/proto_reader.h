#pragma once

#include <protozero/varint.hpp>

#include "core/base/file_image.h"

namespace oplens {

// Steps through the fields of one protobuf message in a FileImage. A field's bytes are read only when asked for, so
// weights are stepped over. Throws StatusError on malformed input, or when a field is asked for as another wire type.
// It is cheap to copy: keep a copy to read a message twice, or later.
class ProtoReader {
 public:
  ProtoReader(FileImage& image, ByteRange range) : image_(&image), at_(range.offset), end_(range.offset + range.size) {}
  explicit ProtoReader(FileImage& image) : ProtoReader(image, {0, image.size()}) {}

  // The same place, read through another image of the file.
  ProtoReader In(FileImage& image) const {
    ProtoReader moved = *this;
    moved.image_ = &image;
    return moved;
  }

  // Moves to the next field. One that is not read needs no skipping.
  bool Next() {
    if (at_ == end_) return false;
    const string_view head = image_->Bytes({at_, std::min<uint64_t>(end_ - at_, 2 * protozero::max_varint_length)});
    const char* cursor = head.data();
    const char* const head_end = head.data() + head.size();
    const uint64_t key = Varint(cursor, head_end);
    if (key < 8 || key > UINT32_MAX) ThrowDamaged();
    field_ = static_cast<uint32_t>(key >> 3);
    wire_ = static_cast<Wire>(key & 7);
    switch (wire_) {
      case Wire::kVarint:
      case Wire::kBytes:
        value_ = Varint(cursor, head_end);
        break;
      case Wire::kFixed32:
        value_ = 4;
        break;
      case Wire::kFixed64:
        value_ = 8;
        break;
      default:
        ThrowDamaged();
    }
    at_ += cursor - head.data();
    if (wire_ == Wire::kVarint) return true;
    if (value_ > end_ - at_) ThrowTooLong();
    at_ += value_;
    return true;
  }

  uint32_t field() const { return field_; }
  bool is_varint() const { return wire_ == Wire::kVarint; }
  bool is_bytes() const { return wire_ == Wire::kBytes; }  // A string, a message or a packed list.

  int64_t Int() const { return Expect(Wire::kVarint), static_cast<int64_t>(value_); }
  float Float() const { return Expect(Wire::kFixed32), image_->Read<float>(at_ - value_); }
  double Double() const { return Expect(Wire::kFixed64), image_->Read<double>(at_ - value_); }
  // Where the field's bytes are, without reading them.
  ByteRange Range() const { return Expect(Wire::kBytes), ByteRange{at_ - value_, value_}; }
  // The same for a field of any wire type; empty for a varint.
  ByteRange Stored() const { return is_varint() ? ByteRange{at_, 0} : ByteRange{at_ - value_, value_}; }
  string_view String() const { return image_->Bytes(Range()); }
  ProtoReader Message() const { return {*image_, Range()}; }

  // A repeated number, packed or not.
  template <typename Visit>
  void ForEachInt(Visit visit) const {
    if (!is_bytes()) return static_cast<void>(visit(Int()));
    const string_view packed = String();
    const char* const end = packed.data() + packed.size();
    for (const char* cursor = packed.data(); cursor != end;) visit(static_cast<int64_t>(Varint(cursor, end)));
  }
  template <typename Visit>
  void ForEachFloat(Visit visit) const {
    if (!is_bytes()) return static_cast<void>(visit(Float()));
    if (value_ % sizeof(float) != 0) ThrowDamaged();
    for (uint64_t offset = at_ - value_; offset != at_; offset += sizeof(float)) visit(image_->Read<float>(offset));
  }

 private:
  enum class Wire : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  uint64_t Varint(const char*& cursor, const char* end) const {
    if (cursor != end && static_cast<signed char>(*cursor) >= 0) return *cursor++;
    return LongVarint(cursor, end);
  }
  uint64_t LongVarint(const char*& cursor, const char* end) const;
  void Expect(Wire wire) const {
    if (wire_ != wire) ThrowDamaged();
  }
  [[noreturn]] void ThrowDamaged() const;
  [[noreturn]] void ThrowTooLong() const;

  FileImage* image_;
  uint64_t at_;  // The end of the current field.
  uint64_t end_;
  uint64_t value_ = 0;  // A varint, or the length of any other field.
  uint32_t field_ = 0;
  Wire wire_ = Wire::kVarint;
};

}  // namespace oplens
