#pragma once

#include <algorithm>
#include <optional>

#include "core/base/file_image.h"

// FlatBuffers, read through a FileImage. The library's verifier needs the whole buffer in memory, weights and all, so
// here each offset and count is checked when it is followed. A bad one throws StatusError.
namespace oplens::flatbuffer {

using FieldId = uint16_t;

// A vector of numbers, which the file need not have aligned.
template <typename T>
class Scalars {
 public:
  explicit Scalars(string_view bytes) : bytes_(bytes) {}

  uint32_t size() const { return bytes_.size() / sizeof(T); }
  bool empty() const { return bytes_.empty(); }
  string_view bytes() const { return bytes_; }
  T operator[](size_t index) const {
    T item;
    std::memcpy(&item, bytes_.data() + index * sizeof item, sizeof item);
    return item;
  }
  std::vector<T> Copy() const {
    std::vector<T> items(size());
    if (!empty()) std::memcpy(items.data(), bytes_.data(), bytes_.size());
    return items;
  }

 private:
  string_view bytes_;
};

class Tables;

// An absent table has no fields, so that reading one gives defaults.
class Table {
 public:
  Table() = default;
  // The table that the offset stored at `position` leads to. The root's is at 0.
  Table(FileImage& image, uint64_t position) : image_(&image), start_(Follow(position)) {
    constexpr uint16_t kHeaderSize = 4;
    const uint64_t vtable = start_ - image.Read<int32_t>(start_);
    const uint16_t size = image.Read<uint16_t>(vtable);
    if (size < kHeaderSize) ThrowMalformed("the file is damaged: there is no table at offset ", start_);
    offsets_ = Scalars<uint16_t>(image.Bytes({vtable + kHeaderSize, uint64_t{size} - kHeaderSize}));
  }

  explicit operator bool() const { return image_ != nullptr; }
  // No field has this id or a higher one.
  uint32_t field_limit() const { return offsets_.size(); }
  bool Has(FieldId field) const { return field < offsets_.size() && offsets_[field] != 0; }
  // The bytes of a number that the table has.
  string_view Stored(FieldId field, uint64_t size) const { return image_->Bytes({Position(field), size}); }
  // Where a field of unknown type is: up to the next, padding included.
  ByteRange Slot(FieldId field) const {
    uint16_t end = InlineSize();
    for (uint32_t i = 0; i < offsets_.size(); ++i) {
      if (offsets_[i] > offsets_[field]) end = std::min(end, offsets_[i]);
    }
    if (end <= offsets_[field])
      ThrowMalformed("the file is damaged: a field lies outside the table at offset ", start_);
    return {Position(field), uint64_t{end} - offsets_[field]};
  }
  // The offset after the table's own bytes.
  uint64_t End() const { return start_ + InlineSize(); }

  template <typename T>
  T Get(FieldId field, T fallback = {}) const {
    return Has(field) ? image_->Read<T>(Position(field)) : fallback;
  }
  Table Child(FieldId field) const { return Has(field) ? Table(*image_, Position(field)) : Table(); }
  Tables Children(FieldId field) const;

  // Where a vector's items are, without reading them.
  ByteRange Range(FieldId field, uint64_t item_size = 1) const {
    if (!Has(field)) return {};
    const uint64_t vector = Follow(Position(field));
    return image_->Checked({vector + sizeof(uint32_t), image_->Read<uint32_t>(vector) * item_size});
  }
  string_view Bytes(FieldId field, uint64_t item_size = 1) const {
    return Has(field) ? image_->Bytes(Range(field, item_size)) : string_view();
  }
  template <typename T>
  Scalars<T> Vector(FieldId field) const {
    return Scalars<T>(Bytes(field, sizeof(T)));
  }

 private:
  uint16_t InlineSize() const { return image_->Read<uint16_t>(start_ - image_->Read<int32_t>(start_) + 2); }
  uint64_t Position(FieldId field) const { return start_ + offsets_[field]; }
  uint64_t Follow(uint64_t position) const { return position + image_->Read<uint32_t>(position); }

  FileImage* image_ = nullptr;
  uint64_t start_ = 0;
  Scalars<uint16_t> offsets_{{}};
};

// A vector of tables.
class Tables {
 public:
  Tables(FileImage* image, ByteRange offsets) : image_(image), offsets_(offsets) {}

  uint32_t size() const { return offsets_.size / sizeof(uint32_t); }
  Table operator[](uint32_t index) const { return {*image_, offsets_.offset + uint64_t{index} * sizeof(uint32_t)}; }
  // For a vector of strings.
  string_view Text(uint32_t index) const {
    const uint64_t position = offsets_.offset + uint64_t{index} * sizeof(uint32_t);
    const uint64_t start = position + image_->Read<uint32_t>(position);
    return image_->Bytes({start + sizeof(uint32_t), image_->Read<uint32_t>(start)});
  }
  // The same vector, read through another image of the file.
  Tables In(FileImage& image) const { return {&image, offsets_}; }
  // For an index that comes from the file. `what` names an item.
  Table At(int64_t index, string_view what) const {
    if (index < 0 || index >= size()) ThrowMalformed(what, " ", index, " does not exist: there are ", size());
    return (*this)[index];
  }

 private:
  FileImage* image_;
  ByteRange offsets_;
};

inline Tables Table::Children(FieldId field) const { return {image_, Range(field, sizeof(uint32_t))}; }

}  // namespace oplens::flatbuffer
