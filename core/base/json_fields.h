#pragma once

#include <algorithm>
#include <initializer_list>
#include <nlohmann/json.hpp>

#include "core/base/status.h"
#include "core/base/text.h"

namespace oplens {

// Throws StatusError unless `object` is an object with no other keys than these, so that a typo cannot go unnoticed.
inline void ExpectKeys(const nlohmann::json& object, std::span<const string_view> keys) {
  if (!object.is_object()) ThrowMalformed("expected an object, found ", object.type_name());
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (std::ranges::find(keys, string_view(member.key())) == keys.end()) {
      ThrowMalformed("unknown key \"", member.key(), "\"", DidYouMean(member.key(), keys));
    }
  }
}

inline void ExpectKeys(const nlohmann::json& object, std::initializer_list<string_view> keys) {
  ExpectKeys(object, std::span(keys));
}

// The array under `key`; empty if there is none.
inline const nlohmann::json::array_t& ArrayAt(const nlohmann::json& object, const char* key) {
  static const nlohmann::json::array_t kEmpty;
  const auto member = object.find(key);
  if (member == object.end()) return kEmpty;
  if (!member->is_array()) ThrowMalformed("\"", key, "\" must be a list, not ", member->type_name());
  return member->get_ref<const nlohmann::json::array_t&>();
}

}  // namespace oplens
