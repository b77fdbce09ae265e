// Serves tests/conformance/examples: judge_examples PROFILE FOLDER, run from the top of the project.
//
// Its first line of output lists the profile's examples, and the rules that lack one. Then it answers each line of
// input, {"model": PATH} or {"text": TEXT, "format": FORMAT}, with a line like the JSON of `oplens support`.
// A text's model is left in FOLDER.

#include <iostream>
#include <nlohmann/json.hpp>

#include "core/readers/open_model.h"
#include "core/support/loading/load_profile.h"
#include "tests/rules/example_files.h"
#include "tests/rules/judged_model.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

using nlohmann::json;

json Listing(const Profile& profile) {
  json examples = json::array();
  for (const RuleExample& example : RuleExamples()) {
    if (example.profile != profile.name) continue;
    examples.push_back({{"place", example.place},
                        {"rule", example.rule},
                        {"format", example.format},
                        {"passing", example.passing},
                        {"failing", example.failing},
                        {"flaw", Flaw(example, profile)}});
  }
  return {{"examples", examples}, {"lacking", RulesWithoutExamples(profile)}};
}

json ToJson(const JudgedModel& model) {
  constexpr const char* kVerdicts[] = {"VERDICT_SUPPORTED", "VERDICT_UNKNOWN", "VERDICT_UNSUPPORTED"};
  json reply = {{"summary", {{"outcome", model.outcome}, {"modelReasons", json::array()}}}, {"nodes", json::array()}};
  reply["faults"] = model.faults;
  for (const JudgedModel::Node& node : model.nodes) {
    reply["nodes"].push_back({{"graph", node.graph},
                              {"index", node.index},
                              {"op", node.op},
                              {"verdict", kVerdicts[static_cast<size_t>(node.verdict)]},
                              {"reasons", json::array()}});
  }
  for (const JudgedModel::Finding& finding : model.findings) {
    json& reasons = finding.node ? reply["nodes"][*finding.node]["reasons"] : reply["summary"]["modelReasons"];
    reasons.push_back({{"rule", finding.rule},
                       {"message", ""},
                       {"effect", finding.effect},
                       {"fires", finding.fires},
                       {"op", finding.op}});
  }
  return reply;
}

json Answer(const json& request, const Profile& profile, const char* folder) try {
  const std::string path = request.contains("model")
                               ? request["model"].get<std::string>()
                               : WriteModel(request["text"], request["format"].get<std::string>(), folder).string();
  json reply = ToJson(Judge(*Must(OpenModel(path)), profile));
  reply["model"] = path;
  return reply;
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

void Print(const json& line) { std::cout << line.dump(-1, ' ', true, json::error_handler_t::replace) << '\n'; }

}  // namespace
}  // namespace oplens::test

int main(int argc, char** argv) try {
  using namespace oplens::test;
  if (argc != 3) throw std::invalid_argument("usage: judge_examples PROFILE FOLDER");
  const auto profile = Must(oplens::FindBuiltinProfile(argv[1]));
  Print(Listing(*profile));
  // Reading flushes the output.
  for (std::string line; std::getline(std::cin, line);) Print(Answer(nlohmann::json::parse(line), *profile, argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
