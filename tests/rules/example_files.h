#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/support/profile.h"

// The files tests/rules/examples/BACKEND.txt, and which rules they cover. See docs/maintainers/rule-examples.md.
namespace oplens::test {

struct RuleExample {
  std::string place;  // "FILE:LINE".
  std::string profile;
  std::string format;
  std::string rule;
  std::string passing;  // A model's text.
  std::string failing;
};

// Those of all files.
const std::vector<RuleExample>& RuleExamples();

// Writes the model that a text describes into `folder`, unless the text names a file. Returns its path.
std::filesystem::path WriteModel(const std::string& text, string_view format, const std::filesystem::path& folder);

// Why the example does not show its rule at work in the profile; empty if it does.
std::string Flaw(const RuleExample& example, const Profile& profile);

// The ids of the profile's rules that no example of any profile shows at work in it.
std::vector<std::string> RulesWithoutExamples(const Profile& profile);

}  // namespace oplens::test
