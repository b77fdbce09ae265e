#pragma once

#include <string>
#include <vector>

#include "core/ir/model.h"
#include "core/support/op_question.h"

// What the examples need to know from the support engine.
namespace oplens::test {

struct JudgedModel {
  struct Node {
    uint32_t graph = 0;
    uint32_t index = 0;
    std::string op;
    Verdict verdict = Verdict::kSupported;
  };

  struct Finding {
    std::string rule;
    bool fires = false;          // If not, the rule only could not be decided.
    std::string effect;          // As the API spells it.
    std::optional<size_t> node;  // An index into `nodes`.
    std::string op;  // That node's op, if a node of that op can pass the rule: a passing model must then have one.
  };

  std::string outcome;  // As the API spells it.
  std::vector<Node> nodes;
  std::vector<Finding> findings;
  std::vector<std::string> faults;  // The kinds of the file's faults, harmless ones too.
};

JudgedModel Judge(const Model& model, const Profile& profile);
JudgedModel Judge(const OpQuestion& question, const Profile& profile);

// Its own rules, and those of the engine that it brings into play.
std::vector<const Rule*> RulesInUse(const Profile& profile);

// False for the engine's rules, which rest on the profile's ops, versions and rewrites.
bool IsSelfContained(const Profile& profile, const Rule& rule);

}  // namespace oplens::test
