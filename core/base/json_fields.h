#pragma once

#include <algorithm>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/base/status.h"
#include "core/base/text.h"

// Reads the members of JSON objects. All throw StatusError for a value of the wrong kind.
namespace oplens {

// Demands an object with no other keys than these, so that a typo cannot go unnoticed.
void ExpectKeys(const nlohmann::json& object, std::span<const string_view> keys);
inline void ExpectKeys(const nlohmann::json& object, std::initializer_list<string_view> keys) {
  ExpectKeys(object, std::span(keys));
}

// Null if the object lacks the key.
const nlohmann::json* Member(const nlohmann::json& object, const char* key);
// These give nothing, or an empty result, if it does.
const nlohmann::json::array_t& ArrayAt(const nlohmann::json& object, const char* key);
const nlohmann::json::object_t& ObjectAt(const nlohmann::json& object, const char* key);
std::string TextAt(const nlohmann::json& object, const char* key);
std::optional<bool> FlagAt(const nlohmann::json& object, const char* key);
// One text or a list of them.
std::vector<std::string> TextsAt(const nlohmann::json& object, const char* key);
// The position of the key's text among `choices`; 0 if there is none.
size_t ChoiceAt(const nlohmann::json& object, const char* key, std::initializer_list<string_view> choices);

// The value if it is a whole number, however it is written: 5, 5.0 or 5e6.
std::optional<int64_t> WholeNumber(const nlohmann::json& value);

// Runs `work`, and says its errors of `subject`.
template <typename Work>
void Within(string_view subject, Work work) {
  try {
    work();
  } catch (const StatusError& error) {
    throw StatusError(About(subject, error.status));
  }
}

}  // namespace oplens
