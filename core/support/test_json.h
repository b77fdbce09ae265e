#pragma once

#include "core/base/json_fields.h"
#include "core/support/profile.h"

// Reads the tests of a profile, and the plain values around them. All throw StatusError.
namespace oplens {

// Null if the object lacks the key.
const nlohmann::json* Member(const nlohmann::json& object, const char* key);
// Empty if there is none.
std::string TextAt(const nlohmann::json& object, const char* key);
std::optional<bool> FlagAt(const nlohmann::json& object, const char* key);
// One text or a list of them.
std::vector<std::string> TextsAt(const nlohmann::json& object, const char* key);
// The position of the key's text among `choices`; 0 if there is none.
size_t ChoiceAt(const nlohmann::json& object, const char* key, std::initializer_list<string_view> choices);

OperandRef ParseOperandRef(std::string text);
std::vector<OperandRef> OperandRefsAt(const nlohmann::json& object, const char* key);
Literal ParseLiteral(const nlohmann::json& value);

// `profile` supplies the names of options, folds and native types. With `has_each`, `of` may be left out.
Measure ParseMeasure(const nlohmann::json& object, const Profile& profile, bool has_each);
Tests ParseTests(const nlohmann::json& list, const Profile& profile, bool has_each);

// Replaces "{max}" with the first such limit of the rule's rows, "{max2}" with the second, and so on.
std::string FillSentence(string_view sentence, const Rule& rule);

}  // namespace oplens
