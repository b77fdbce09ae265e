#pragma once

#include "core/base/json_fields.h"
#include "core/base/suggestion.h"
#include "core/support/profile.h"

namespace oplens {

// The entry of a table that has this name. The error suggests another.
template <typename Entry>
const Entry& FindByName(string_view what, std::span<const Entry> table, const std::string& name) {
  std::vector<string_view> names;
  for (const Entry& entry : table) names.push_back(entry.name);
  ExpectAmong(what, name, names);
  return *std::ranges::find(table, name, &Entry::name);
}

// Reads one profile's JSON, already laid over what it extends. Throws StatusError.
class ProfileReader {
 public:
  explicit ProfileReader(const nlohmann::json& document) : document_(document), dialects_(Dialect::Names()) {}

  Profile Read() &&;

 private:
  using json = nlohmann::json;

  // profile_json.cc
  void ReadInfo();
  void ReadOps();
  void ReadSettings();
  void ExpectDialect(const std::string& name) const;
  std::string Qualify(const std::string& op);
  std::vector<std::string> OpsAt(const json& object, const char* key);
  void ReadSelector(const json& object, Selector& selector, bool has_each = false);
  // The same, but every op is selected if the object names none.
  void ReadOptionalSelector(const json& object, Selector& selector);
  static UpstreamSource ReadSource(const json& owner, UpstreamSource source);

  // rule_json.cc
  void ReadRules();
  void ReadRule(const json& object, const std::string& id);
  void ReadCheck(const json& object, Rule& rule);
  Outcome DefaultEffect() const;

  // rewrite_json.cc
  void ReadFolds();
  void ReadRewrites();
  void ReadRewrite(const json& object, Rewrite& rewrite);
  std::vector<Rewrite::Link> LinksAt(const json& object, const char* key);
  NewAttributes AttributesAt(const json& object) const;
  void ReadLowering(const json& object);
  Lowering::Step ReadStep(const json& object) const;
  std::vector<Lowering::Operand> StepOperands(const json& step, const char* key) const;

  const json& document_;
  std::vector<string_view> dialects_;
  UpstreamSource source_;
  size_t op_names_ = 0;
  Profile profile_;
};

}  // namespace oplens
