#pragma once

#include <cstring>

#include "core/base/hash_index.h"
#include "core/base/text.h"
#include "core/ir/ids.h"

namespace oplens {

// A model's text, back to back in one block. The bytes are the file's, and need not be UTF-8. Adding a string may
// move the block, so a view is good only until the next addition.
class StringPool {
 public:
  StringPool() { AddLength(0); }

  string_view operator[](StringId id) const {
    const char* at = bytes_.data() + Index(id);
    uint32_t length;
    std::memcpy(&length, at, sizeof length);
    return {at + sizeof length, length};
  }

  // For text that seldom repeats, such as names, where looking for a copy costs more than it saves. `text` must not
  // be a view of this pool.
  StringId Add(string_view text) {
    if (text.empty()) return kEmptyString;
    const StringId id = AddLength(static_cast<uint32_t>(text.size()));
    bytes_.AddAll(text);
    return id;
  }

  // Equal texts that were both interned have equal ids.
  StringId Intern(string_view text) {
    if (text.empty()) return kEmptyString;
    return interned_.FindOrAdd(
        interned_.Hash(text), [&](StringId id) { return (*this)[id] == text; }, [&] { return Add(std::string(text)); });
  }

  size_t bytes() const { return bytes_.bytes() + interned_.bytes(); }

 private:
  StringId AddLength(uint32_t length) {
    return StringId{bytes_.AddAll({reinterpret_cast<const char*>(&length), sizeof length}).first};
  }

  Pool<char> bytes_;
  HashIndex<StringId> interned_;
};

}  // namespace oplens
