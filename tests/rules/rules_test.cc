#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/support/loading/load_profile.h"
#include "tests/rules/example_files.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

class Rules : public testing::TestWithParam<std::string> {
 protected:
  const Profile& profile() const { return *profile_; }

 private:
  std::shared_ptr<const Profile> profile_ = Must(FindBuiltinProfile(GetParam()));
};

TEST_P(Rules, PassAndFailTheirExamples) {
  for (const RuleExample& example : RuleExamples()) {
    if (example.profile != profile().name) continue;
    EXPECT_EQ(Flaw(example, profile()), "") << example.place << ": " << example.rule;
  }
}

TEST_P(Rules, AllHaveExamples) {
  EXPECT_EQ(absl::StrJoin(RulesWithoutExamples(profile()), " "), "") << "See docs/maintainers/rule-examples.md.";
}

std::vector<std::string> ProfileNames() {
  std::vector<std::string> names;
  for (const ProfileInfo& profile : BuiltinProfiles()) names.push_back(profile.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Of, Rules, testing::ValuesIn(ProfileNames()), [](const auto& info) {
  return absl::StrReplaceAll(info.param, {{"-", "_"}, {"@", "_"}, {".", "_"}});
});

TEST(RuleExamples, AreRefusedUnlessTheyShowTheRuleAtWork) {
  const auto profile = Must(ParseProfile(R"({"name": "npu", "formats": ["tflite"], "ops": ["ABS", "NEG"], "rules": [
    {"id": "flat", "ops": ["ABS"], "require": [{"fact": "rank", "of": "inputs", "max": 1}], "says": "Flat."}]})",
                                         "npu.json"));
  const auto flaw = [&](std::string passing, std::string failing) {
    return Flaw({.format = "tflite", .rule = "flat", .passing = std::move(passing), .failing = std::move(failing)},
                *profile);
  };
  const std::string flat = "ABS(float32[2]) -> float32[2]";
  const std::string square = "ABS(float32[2,2]) -> float32[2,2]";
  EXPECT_EQ(flaw(flat, square), "");
  EXPECT_EQ(flaw(flat, flat), "the failing model does not fail the rule; it has []");
  EXPECT_EQ(flaw(square, square), "the passing model does not pass the rule; it has [flat]");
  EXPECT_EQ(flaw("NEG(float32[2]) -> float32[2]", square), "the passing model has no ABS");
  EXPECT_EQ(flaw("ABS(float32[2] scael=1) -> float32[2]", square), "unexpected scael=");
  EXPECT_EQ(RulesWithoutExamples(*profile).back(), "flat");
}

}  // namespace
}  // namespace oplens::test
