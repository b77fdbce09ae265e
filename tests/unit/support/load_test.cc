#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "core/support/loading/load_profile.h"
#include "core/support/op_question.h"
#include "core/support/rewrite/rewrite_kinds.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

TEST(Builtin, EveryProfileUnpacksToWhatItsFileSays) {
  ASSERT_FALSE(BuiltinProfiles().empty());
  for (const ProfileInfo& info : BuiltinProfiles()) {
    const Profile unpacked = *Must(FindBuiltinProfile(info.name));
    Profile parsed = *Must(ParseProfile(ProfileFile(info.name + ".json").value(), info.name));
    EXPECT_EQ(parsed.ListedOps(), unpacked.ListedOps()) << info.name;
    parsed.kernels = unpacked.kernels;
    EXPECT_TRUE(parsed == unpacked) << info.name << ": packed_profile.cc leaves out a member";
    EXPECT_TRUE(info == static_cast<const ProfileInfo&>(parsed)) << info.name;
  }
}

TEST(Builtin, EveryRuleHasASourceAndEveryKernelParses) {
  for (const ProfileInfo& info : BuiltinProfiles()) {
    const auto profile = Must(FindBuiltinProfile(info.name));
    for (const Rule& rule : std::span(profile->rules).subspan(kEngineRuleCount)) {
      EXPECT_FALSE(rule.source.repo.empty()) << info.name << " " << rule.id;
    }
    for (const string_view op : profile->kernels->Ops()) {
      EXPECT_NE(profile->kernels->Find(op).empty(), profile->kernels->HasAny(op)) << op;
    }
  }
}

TEST(Builtin, TheBareNameIsTheLatestReleaseByDate) {
  EXPECT_EQ(Must(FindBuiltinProfile("xnnpack"))->name, "xnnpack@2.4");
  EXPECT_EQ(Must(FindBuiltinProfile("xnnpack@2.19"))->name, "xnnpack@2.19");
  EXPECT_TRUE(Fails(FindBuiltinProfile("xnpack").status(), absl::StatusCode::kNotFound, "did you mean \"xnnpack\""));
}

TEST(ProfileList, AProfileWithoutAReleaseIsNotHiddenByOneThatHasOne) {
  ProfileInfo profiles[] = {{.name = "npu"}, {.name = "npu@1", .released = "2026-01"}};
  SortProfiles(profiles);
  EXPECT_EQ(Must(FindProfile(profiles, "npu"))->name, "npu");
}

TEST(Builtin, AWrongFormatNamesTheBackendsThatFit) {
  const absl::Status status = CheckFormat(*Must(FindBuiltinProfile("xnnpack")), Dialect::Get("onnx"));
  EXPECT_TRUE(Fails(status, kInvalid, "takes tflite and circle models, not onnx"));
  for (const ProfileInfo* info : NewestFor(BuiltinProfiles(), Dialect::Get("onnx"))) {
    EXPECT_TRUE(Fails(status, kInvalid, info->backend()));
  }
}

constexpr string_view kGood = R"({"name": "npu", "formats": ["tflite"], "ops": ["CONV_2D"],
  "rules": [{"id": "r", "ops": ["CONV_2D"], "says": "At most {max}.",
             "when": [{"fact": "type", "of": "filter", "is": "int8"}],
             "require": [{"fact": "attribute", "name": "stride_w", "max": 2}]}]})";

TEST(Load, ATypoNamesTheFileAndTheRule) {
  const std::tuple<string_view, string_view, string_view> typos[] = {
      {R"("when")", R"("wehn")", "unknown key \"wehn\""},
      {R"(["CONV_2D"], "says")", R"(["CONV2D"], "says")", "did you mean \"CONV_2D\""},
      {R"("filter")", R"("filtr")", "did you mean \"filter\""},
      {R"("filter")", R"("inputs[x]")", "is not an operand"},
      {R"("stride_w")", R"("stride_x")", "no attribute \"stride_x\""},
      {R"("type")", R"("typ")", "unknown fact \"typ\""},
      {R"("int8")", R"("int9")", "unknown type \"int9\""},
      {R"("int8")", "8", "is never 8"},
      {R"("max": 2)", R"("max": "2")", "needs a number"},
      {R"(, "max": 2)", "", "needs one of"},
      {R"("of": "filter", )", "", "needs \"of\""},
      {"{max}", "{min}", "no test has such a limit"},
      {R"("says")", R"("refuse": true, "says")", "exactly one of"},
  };
  for (const auto& [right, wrong, message] : typos) {
    const absl::Status status = ParseProfile(absl::StrReplaceAll(kGood, {{right, wrong}}), "npu.json").status();
    EXPECT_TRUE(Fails(status, kInvalid, "npu.json: rule \"r\": ")) << wrong;
    EXPECT_TRUE(Fails(status, kInvalid, message));
  }
}

absl::StatusOr<std::shared_ptr<const Profile>> Requiring(string_view test, string_view ops = R"(["CONV_2D"])") {
  return TryProfile(
      absl::StrCat(R"("ops": ["CONV_2D", "custom.CONV_2E"], "rules": [{"id": "r", "says": "No.", "ops": )", ops,
                   R"(, "require": [{"fact": )", test, "}]}]"));
}

TEST(Load, AValueThatCanNeverOccurIsAnError) {
  const std::pair<string_view, string_view> cases[] = {
      {R"("attribute", "name": "padding", "is": "same")", R"(never "same"; did you mean "SAME")"},
      {R"("attribute", "name": "padding", "is": 0)", "never 0; there are SAME, VALID"},
      {R"("attribute", "name": "fused_activation_function", "in": ["NONE", "RELU_6"])", R"(mean "RELU6")"},
      {R"("attribute", "name": "stride_h", "is": "1")", R"(never "1": it is a number)"},
      {R"("quantization", "of": "filter", "is": "per_channel")", "per_axis"},
      {R"("kind", "of": "filter", "is_not": "tensr")", R"(mean "tensor")"},
      {R"("type", "of": "filter", "is": "float")", "there are float16, float32"},
      {R"("format", "is": "tflit")", R"(mean "tflite")"},
      {R"("producer_op", "of": "input", "is": "CONV2D")", R"(mean "CONV_2D")"},
      {R"("op", "is": "tflite.CONV_2D")", R"(mean "CONV_2D")"},
      {R"("in_class", "name": "convolutoin", "is": true)", R"(mean "convolution")"},
      {R"("is_constant", "of": "filter", "is": "true")", R"(never "true")"},
      {R"("rank", "of": "weights", "is": 4)", "there are bias, filter, input, output"},
      {R"("stride_h", "is": 1)", R"({"fact": "attribute")"},
  };
  for (const auto& [test, message] : cases) {
    for (const string_view ops : {R"(["CONV_2D"])", R"("*")", R"(["*"])"}) {
      const absl::Status status = Requiring(test, ops).status();
      EXPECT_TRUE(Fails(status, kInvalid, "npu.json: rule \"r\": ")) << test;
      EXPECT_TRUE(Fails(status, kInvalid, message)) << ops;
    }
  }
  const OpQuestion question{.op = "CONV_2D", .attributes = {{"padding", "same"}}};
  EXPECT_TRUE(Fails(JudgeOp(Alone(TryProfile(R"("ops": [])")), question).status(), kInvalid, R"(mean "SAME")"));
}

TEST(Load, NamesThatTheCatalogCannotKnowAreLeftAlone) {
  EXPECT_TRUE(Requiring(R"("producer_op", "of": "input", "in": ["", "MyOwnOp", "CONV_2E"])").ok());
  EXPECT_TRUE(Requiring(R"("attribute", "name": "mode", "in": ["fast", 1])", R"(["custom.CONV_2E"])").ok());
}

TEST(Load, AWholeNumberMayHaveAPoint) {
  EXPECT_EQ(Must(Requiring(R"("shape", "of": "input", "at": -1.0, "is": 1)"))
                ->rules.back()
                .rows[0][0]
                .measure.Setting(Key::kAt)
                ->items[0],
            Literal::Item(-1.0));
  EXPECT_EQ(Must(TryProfile(R"("versions": {"ADD": [1.0, 2e0]})"))->versions.at("tflite.ADD").max, 2);
  EXPECT_TRUE(Fails(TryProfile(R"("versions": {"ADD": 1.5})").status(), kInvalid, "the version of"));
}

TEST(Load, OneValueIsAnyOfAList) {
  const auto model = OneNode("CONV_2D", {"x:int8[1,2]", "x"}, {"y:int8[1,2]"});
  EXPECT_EQ(Trial(model, Requiring(R"("type", "of": "input", "is": ["uint8", "int8"])")).Rules(), "");
  EXPECT_EQ(Trial(model, Requiring(R"("rank", "of": "input", "is_not": [2, 4])")).Rules(), "r");
  EXPECT_EQ(Trial(model, Requiring(R"("shape", "of": "input", "is": [2, 1])")).Rules(), "r");
}

TEST(Load, ByteOrderMarkAndCarriageReturnsChangeNothing) {
  const std::string saved = "\xEF\xBB\xBF" + absl::StrReplaceAll(kGood, {{"\n", "\r\n"}});
  EXPECT_EQ(Must(ParseProfile(saved, "npu.json"))->rules.back().says, "At most 2.");
}

TEST(Load, SizeNestingAndRepeatedKeysAreRefused) {
  EXPECT_TRUE(Fails(ParseProfile(std::string(kMostDocumentBytes + 1, ' '), "f").status(), kInvalid, "larger"));
  EXPECT_TRUE(Fails(ParseProfile(std::string(100000, '['), "f").status(), kInvalid, "nested"));
  EXPECT_TRUE(Fails(TryProfile(R"("ops": [], "ops": [])").status(), kInvalid, "twice"));
  EXPECT_TRUE(Fails(ParseProfile("{", "f").status(), kInvalid, "is not JSON"));
}

TEST(Load, AProfileStatesOnlyItsDifferences) {
  const auto profile = TryProfile(R"("extends": "xnnpack@2.19", "ops": ["COS"], "remove_ops": ["ABS"],
      "remove_rules": ["softmax-beta"], "rules": [{"id": "concatenation-count", "require": [{"fact": "input_count", "min": 1, "max": 1}]}])");
  EXPECT_EQ(Trial(OneNode("COS", {"x:float32[1]"}, {"y:float32[1]"}), profile).Rules(), "");
  EXPECT_EQ(Trial(OneNode("ABS", {"x:float32[1]"}, {"y:float32[1]"}), profile).Rules(), "op-listed");
  EXPECT_EQ(Trial(OneNode("SOFTMAX", {"x:float32[1]"}, {"y:float32[1]"}, R"({"beta": 2.0})"), profile).Rules(), "");
  EXPECT_EQ(Trial(OneNode("CONCATENATION", {"x:float32[1]", "x"}, {"y:float32[2]"}), profile).Messages(),
            "There must be 1 to 1 inputs; it has 2 inputs.");
  EXPECT_TRUE(Fails(TryProfile(R"("extends": "xnnpack", "remove_rules": ["softmax-bta"])").status(), kInvalid,
                    "did you mean \"softmax-beta\""));
}

// Keeps the schema's keys from drifting away from the loader's, in either direction.
TEST(Load, TheSchemaHasTheKeysThatProfilesUse) {
  const auto schema = nlohmann::json::parse(ReadFile("core/support/profile.schema.json"));
  const auto& rule_keys = schema["$defs"]["rule"]["properties"];
  const auto is_unknown = [](const absl::Status& status) { return bool(Fails(status, kInvalid, "unknown key")); };
  for (const auto& [key, value] : schema["properties"].items()) {
    EXPECT_FALSE(is_unknown(TryProfile(absl::StrCat("\"", key, "\": []")).status())) << key;
  }
  for (const auto& [key, value] : rule_keys.items()) {
    EXPECT_FALSE(is_unknown(TryProfile(absl::StrCat(R"("rules": [{"id": "r", ")", key, "\": []}]")).status())) << key;
  }
  for (const auto& [name, text] : ProfileFiles()) {
    if (name.substr(name.size() - 5) != ".json") continue;
    const auto profile = nlohmann::json::parse(text.begin(), text.end());
    for (const auto& [key, value] : profile.items()) EXPECT_TRUE(schema["properties"].contains(key)) << key;
    for (const auto& rule : profile.value("rules", nlohmann::json::array())) {
      for (const auto& [key, value] : rule.items()) EXPECT_TRUE(rule_keys.contains(key)) << key;
    }
    for (const auto& rewrite : profile.value("rewrites", nlohmann::json::array())) {
      for (const auto& [key, value] : rewrite.items())
        EXPECT_TRUE(schema["$defs"]["rewrite"]["properties"].contains(key)) << key;
    }
  }
}

TEST(Load, TheSchemaDescribesEveryFactRewriteAndPass) {
  const auto schema = nlohmann::json::parse(ReadFile("core/support/profile.schema.json"));
  const auto expect_same = [&](const char* kind, const auto& table) {
    std::set<std::string> described, known;
    for (const auto& row : schema["$defs"][kind]["oneOf"]) described.insert(row["const"].template get<std::string>());
    for (const auto& row : table) known.emplace(row.name);
    EXPECT_EQ(described, known);
  };
  expect_same("fact", AllFacts());
  expect_same("rewrite_kind", RewriteKinds());
  expect_same("pass", PlacingKinds());
}

TEST(Load, AnyPartReplacedByAnotherKindOfValueLoadsOrIsAnError) {
  const nlohmann::json good = nlohmann::json::parse(R"({"name": "n", "formats": ["tflite"], "ops": ["@s"],
      "op_sets": {"s": ["ADD"]}, "versions": {"ADD": [1, 2]}, "options": {"o": 1}, "source": {"repo": "r"},
      "folds": [{"name": "f", "ops": ["ADD"], "taken": false}], "native_types": [{"name": "T", "type": "int8"}],
      "rules": [{"id": "r", "ops": "*", "each": ["x"], "says": "{in}", "shows": [{"fact": "op"}],
                 "one_of": [[{"fact": "shape", "at": [0], "in": [1], "max": {"fact": "option", "name": "o"}}]]}],
      "lowers_to": "glow", "lowerings": [{"ops": ["ADD"], "to": [{"op": "MaxPool", "in": ["x"], "out": ["T"],
                                          "attributes": {"Kernels": [{"fact": "rank", "of": "x"}]}}]}]})");
  ASSERT_TRUE(ParseProfile(good.dump(), "f").ok());
  const auto model = OneNode("ADD", {"x:int8[2]", "x"}, {"y:int8[2]"});
  const nlohmann::json leaves = good.flatten();
  for (const auto& [leaf, value] : leaves.items()) {
    for (auto place = nlohmann::json::json_pointer(leaf); !place.empty(); place.pop_back()) {
      for (const nlohmann::json& other : nlohmann::json::parse(R"([null, -1, "", [], [[]], {}, {"a": null}])")) {
        nlohmann::json changed = good;
        changed[place] = other;
        const auto profile = ParseProfile(changed.dump(), "f");
        if (profile.ok()) {
          EXPECT_NO_THROW(Trial(model, profile).Messages()) << changed;
        } else {
          EXPECT_TRUE(Fails(profile.status(), kInvalid, "f: ")) << changed;
        }
      }
    }
  }
}

TEST(Load, TheGuidesProfilesLoad) {
  const std::string guide = ReadFile("docs/custom-backends.md");
  int count = 0;
  for (size_t start = 0; (start = guide.find("```json\n{\n", start)) != std::string::npos; ++count) {
    start += 8;
    const auto profile = ParseProfile(guide.substr(start, guide.find("```", start) - start), "guide");
    EXPECT_TRUE(profile.ok()) << profile.status();
  }
  EXPECT_EQ(count, 3);
}

}  // namespace
}  // namespace oplens::test
