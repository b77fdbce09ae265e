#include "tests/rules/example_files.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <stdexcept>

#include "core/readers/open_model.h"
#include "core/support/loading/load_profile.h"
#include "tests/rules/judged_model.h"
#include "tests/rules/model_text.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolder = "tests/rules/examples";

// Takes the first or the second of each "{PASSING|FAILING}".
std::string Side(std::string text, const char* side) {
  static const RE2 kChoice(R"(\{([^|]*)\|([^}]*)\})");
  RE2::GlobalReplace(&text, kChoice, side);
  return text;
}

void ReadExamples(const fs::path& path, std::vector<RuleExample>& examples) {
  static const RE2 kSection(R"(\[(\S+) ?(\w*)\])");
  static const RE2 kStart(R"(([\w.-]+):(.*))");
  const size_t first = examples.size();
  std::ifstream file(path);
  std::string line, profile, format, rule, text;
  for (int number = 1; std::getline(file, line); ++number) {
    const std::string place = absl::StrCat(path.string(), ":", number);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with(' ') && examples.size() > first) {
      examples.back().failing += line;
    } else if (RE2::FullMatch(line, kSection, &profile, &format)) {
      const ProfileInfo* known = Must(FindProfile(BuiltinProfiles(), profile));
      if (known->name != profile) throw std::invalid_argument(place + " must name " + known->name + " in full");
      if (format.empty()) format = known->formats.at(0);
    } else if (RE2::FullMatch(line, kStart, &rule, &text) && !profile.empty()) {
      examples.push_back({.place = place, .profile = profile, .format = format, .rule = rule, .failing = text});
    } else {
      throw std::invalid_argument(place + " is neither a section nor an example in one");
    }
  }
  for (RuleExample& example : std::span(examples).subspan(first)) {
    example.passing = Side(example.failing, R"(\1)");
    example.failing = Side(example.failing, R"(\2)");
  }
}

OpQuestion Question(const std::string& text) {
  TextModel model = ParseModelText(text);
  Statement& node = model.graphs[0].statements.at(0);
  OpQuestion question{.op = node.op};
  for (const TextValue* value : node.inputs) question.inputs.push_back(value ? value->type : "");
  for (const TextValue* value : node.outputs) question.outputs.push_back(value ? value->type : "");
  for (const auto& [name, value] : node.properties.TakeAll()) question.attributes.emplace_back(name, value.text());
  return question;
}

const Rule* FindRule(const Profile& profile, const std::string& id) {
  const auto rule = std::ranges::find(profile.rules, id, &Rule::id);
  return rule == profile.rules.end() ? nullptr : &*rule;
}

// Without its words.
Rule Substance(Rule rule) {
  rule.says = rule.hint = "";
  rule.source = {};
  return rule;
}

std::string Summary(const JudgedModel& model) {
  std::set<std::string> rules;
  for (const JudgedModel::Finding& finding : model.findings) rules.insert(finding.rule + (finding.fires ? "" : "?"));
  return absl::StrCat("[", absl::StrJoin(rules, " "), "]");
}

}  // namespace

const std::vector<RuleExample>& RuleExamples() {
  static const std::vector<RuleExample> kExamples = [] {
    std::vector<RuleExample> examples;
    for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(kFolder), {})) {
      if (path.extension() == ".txt") ReadExamples(path, examples);
    }
    return examples;
  }();
  return kExamples;
}

fs::path WriteModel(const std::string& text, string_view format, const fs::path& folder) {
  static const RE2 kFile(R"(\s*@file (\S+)\s*)");
  if (std::string name; RE2::FullMatch(text, kFile, &name)) return fs::absolute(kFolder) / name;
  const fs::path path = folder / absl::StrCat("model.", format);
  std::ofstream(path, std::ios::binary) << (format == "onnx" ? OnnxBytes : TfliteBytes)(ParseModelText(text));
  return path;
}

std::string Flaw(const RuleExample& example, const Profile& profile) try {
  const Rule* rule = FindRule(profile, example.rule);
  if (!rule) return "there is no such rule";
  static const Scratch kScratch;
  const auto judge = [&](const std::string& text) {
    if (example.format == "question") return Judge(Question(text), profile);
    return Judge(*Must(OpenModel(WriteModel(text, example.format, kScratch.path()))), profile);
  };
  const JudgedModel failing = judge(example.failing);
  const JudgedModel passing = judge(example.passing);
  if (std::ranges::count(passing.findings, example.rule, &JudgedModel::Finding::rule) > 0) {
    return "the passing model does not pass the rule; it has " + Summary(passing);
  }
  std::string flaw = "the failing model does not fail the rule; it has " + Summary(failing);
  for (const JudgedModel::Finding& finding : failing.findings) {
    if (finding.rule != example.rule || !finding.fires) continue;
    if (finding.op.empty() || std::ranges::count(passing.nodes, finding.op, &JudgedModel::Node::op) > 0) return "";
    flaw = "the passing model has no " + finding.op;
  }
  return flaw;
} catch (const std::exception& error) {
  return error.what();
}

std::vector<std::string> RulesWithoutExamples(const Profile& profile) {
  std::vector<std::string> lacking;
  for (const Rule* rule : RulesInUse(profile)) {
    const auto has_same_rule = [&](const RuleExample& example) {
      const Rule* own =
          example.rule == rule->id ? FindRule(*Must(FindBuiltinProfile(example.profile)), rule->id) : nullptr;
      return own && IsSelfContained(profile, *rule) && Substance(*own) == Substance(*rule);
    };
    const auto holds_here = [&](const RuleExample& example) {
      return example.rule == rule->id && Flaw(example, profile).empty();
    };
    if (std::ranges::none_of(RuleExamples(), has_same_rule) && std::ranges::none_of(RuleExamples(), holds_here)) {
      lacking.push_back(rule->id);
    }
  }
  return lacking;
}

}  // namespace oplens::test
