#pragma once

#include <cstring>
#include <memory>

#include "core/base/hash_index.h"
#include "core/base/text.h"
#include "core/ir/ids.h"

namespace oplens {

// A model's text, back to back in one block. The bytes are the file's, and need not be UTF-8. Adding a string may
// move the block, so a view is good only until the next addition.
class StringPool {
 public:
  StringPool() { AddLength(0); }
  // A copy shares the text of the first original, to which nothing more may be added.
  StringPool(const StringPool& other)
      : inherited_(other.inherited_ ? other.inherited_ : other.own_),
        inherited_size_(inherited_->size()),
        own_(other.inherited_ ? std::make_shared<Pool<char>>(*other.own_) : std::make_shared<Pool<char>>()),
        interned_(other.interned_) {}
  StringPool& operator=(const StringPool&) = delete;

  string_view operator[](StringId id) const {
    const char* at =
        Index(id) < inherited_size_ ? inherited_->data() + Index(id) : own_->data() + (Index(id) - inherited_size_);
    uint32_t length;
    std::memcpy(&length, at, sizeof length);
    return {at + sizeof length, length};
  }

  // For text that seldom repeats, such as names, where looking for a copy costs more than it saves. `text` must not
  // be a view of this pool.
  StringId Add(string_view text) {
    if (text.empty()) return kEmptyString;
    const StringId id = AddLength(static_cast<uint32_t>(text.size()));
    own_->AddAll(text);
    return id;
  }

  // Equal texts that were both interned have equal ids.
  StringId Intern(string_view text) {
    if (text.empty()) return kEmptyString;
    return interned_.FindOrAdd(
        interned_.Hash(text), [&](StringId id) { return (*this)[id] == text; }, [&] { return Add(std::string(text)); });
  }

  size_t bytes() const { return own_->bytes() + inherited_size_ + interned_.bytes(); }

 private:
  StringId AddLength(uint32_t length) {
    return StringId{inherited_size_ + own_->AddAll({reinterpret_cast<const char*>(&length), sizeof length}).first};
  }

  std::shared_ptr<const Pool<char>> inherited_;
  uint32_t inherited_size_ = 0;
  std::shared_ptr<Pool<char>> own_ = std::make_shared<Pool<char>>();
  HashIndex<StringId> interned_;
};

}  // namespace oplens
