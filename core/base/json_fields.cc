#include "core/base/json_fields.h"

#include <absl/strings/str_join.h>

#include <cmath>

#include "core/base/suggestion.h"

namespace oplens {

using nlohmann::json;

void ExpectKeys(const json& object, std::span<const string_view> keys) {
  if (!object.is_object()) ThrowMalformed("expected an object, found ", object.type_name());
  for (const auto& [key, value] : object.get_ref<const json::object_t&>()) ExpectAmong("key", key, keys);
}

const json::array_t& ArrayAt(const json& object, const char* key) {
  static const json::array_t kEmpty;
  const json* value = Member(object, key);
  if (!value) return kEmpty;
  if (!value->is_array()) ThrowMalformed("\"", key, "\" must be a list, not ", value->type_name());
  return value->get_ref<const json::array_t&>();
}

const json::object_t& ObjectAt(const json& object, const char* key) {
  static const json::object_t kEmpty;
  const json* value = Member(object, key);
  if (!value) return kEmpty;
  if (!value->is_object()) ThrowMalformed("\"", key, "\" must be an object, not ", value->type_name());
  return value->get_ref<const json::object_t&>();
}

const json* Member(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? nullptr : &*found;
}

std::string TextAt(const json& object, const char* key) {
  const json* value = Member(object, key);
  if (value && !value->is_string()) ThrowMalformed("\"", key, "\" must be text, not ", value->type_name());
  return value ? value->get<std::string>() : "";
}

std::optional<bool> FlagAt(const json& object, const char* key) {
  const json* value = Member(object, key);
  if (value && !value->is_boolean()) ThrowMalformed("\"", key, "\" must be true or false");
  return value ? std::optional(value->get<bool>()) : std::nullopt;
}

std::vector<std::string> TextsAt(const json& object, const char* key) {
  std::vector<std::string> texts;
  const json* value = Member(object, key);
  if (!value) return texts;
  const bool all_text = std::all_of(value->begin(), value->end(), [](const json& item) { return item.is_string(); });
  if (!all_text || value->is_object() || value->is_null()) ThrowMalformed("\"", key, "\" must be a list of names");
  for (const json& item : *value) texts.push_back(item.get<std::string>());
  return texts;
}

size_t ChoiceAt(const json& object, const char* key, std::initializer_list<string_view> choices) {
  if (!Member(object, key)) return 0;
  const std::string text = TextAt(object, key);
  const string_view* found = std::ranges::find(choices, string_view(text));
  if (found == choices.end()) {
    ThrowMalformed("\"", key, "\" must be one of ", absl::StrJoin(choices, ", "), ", not \"", text, "\"");
  }
  return found - choices.begin();
}

std::optional<int64_t> WholeNumber(const json& value) {
  constexpr double kPastLargest = 0x1p63;
  if (!value.is_number()) return std::nullopt;
  const double number = value.get<double>();
  if (std::abs(number) >= kPastLargest || number != std::trunc(number)) return std::nullopt;
  return value.get<int64_t>();
}

}  // namespace oplens
