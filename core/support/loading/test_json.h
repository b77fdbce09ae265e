#pragma once

#include "core/base/json_fields.h"
#include "core/support/profile.h"

// Reads the tests of a profile. All throw StatusError.
namespace oplens {

OperandRef ParseOperandRef(std::string text);
std::vector<OperandRef> OperandRefsAt(const nlohmann::json& object, const char* key);
Literal ParseLiteral(const nlohmann::json& value);

// `profile` supplies the names of options, folds and native types. With `has_each`, `of` may be left out.
Measure ParseMeasure(const nlohmann::json& object, const Profile& profile, bool has_each);
Tests ParseTests(const nlohmann::json& list, const Profile& profile, bool has_each);

// Replaces "{max}" with the first such limit of the rule's rows, "{max2}" with the second, and so on.
std::string FillSentence(string_view sentence, const Rule& rule);

}  // namespace oplens
