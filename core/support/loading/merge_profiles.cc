#include "core/base/json_fields.h"
#include "core/support/loading/profile_json.h"

namespace oplens {
namespace {

using nlohmann::json;

void Append(json& list, json& more, const std::string& key) {
  if (!more.is_array()) ThrowMalformed("\"", key, "\" must be a list, not ", more.type_name());
  for (json& item : more) list.push_back(std::move(item));
}

std::string IdOf(const json& rule) {
  const auto id = rule.find("id");
  return id != rule.end() && id->is_string() ? id->get<std::string>() : "";
}

// Sets the keys that `changes` has, and drops those that it sets to null.
void Patch(json& object, json& changes, const std::string& what) {
  if (!changes.is_object()) ThrowMalformed("\"", what, "\" must be an object, not ", changes.type_name());
  for (const auto& [key, value] : changes.items()) {
    if (!value.is_null()) {
      object[key] = std::move(value);
    } else if (!object.is_object() || object.erase(key) == 0) {
      ThrowMalformed("\"", what, "\" has no \"", key, "\" to drop");
    }
  }
}

void RemoveRules(json& rules, const json::array_t& ids) {
  for (const json& id : ids) {
    std::vector<std::string> known;
    for (const json& rule : rules) known.push_back(IdOf(rule));
    const std::string wanted = id.is_string() ? id.get<std::string>() : id.dump();
    const auto found = std::ranges::find(known, wanted);
    if (found == known.end()) {
      ThrowMalformed("\"remove_rules\": no rule \"", wanted, "\"",
                     DidYouMean(wanted, std::vector<string_view>(known.begin(), known.end())));
    }
    rules.erase(found - known.begin());
  }
}

void MergeRules(json& rules, json& changes) {
  if (!changes.is_array()) ThrowMalformed("\"rules\" must be a list, not ", changes.type_name());
  absl::flat_hash_map<std::string, size_t> inherited;
  for (size_t i = 0; i < rules.size(); ++i) inherited[IdOf(rules[i])] = i;
  for (json& rule : changes) {
    // A second change to one rule is appended, and so is reported as a repeated id.
    if (const auto old = inherited.extract(IdOf(rule))) {
      Patch(rules[old.mapped()], rule, old.key());
    } else {
      rules.push_back(std::move(rule));
    }
  }
}

}  // namespace

json MergeProfiles(json base, json changes) {
  for (const char* own : {"name", "description", "released"}) base.erase(own);
  RemoveRules(base["rules"], ArrayAt(changes, "remove_rules"));
  if (base["rules"].is_null()) base["rules"] = json::array();
  for (const auto& [key, value] : changes.items()) {
    if (key == "rules") {
      MergeRules(base[key], value);
    } else if (key == "ops" || key == "remove_ops" || key == "kernels" || key == "folds" || key == "ordered_ops") {
      if (base[key].is_null()) base[key] = json::array();
      Append(base[key], value, key);
    } else if (key == "lowerings" && base.contains(key) && value.is_array()) {
      Append(value, base[key], key);  // The first that fits is used, so the changes go first.
      base[key] = std::move(value);
    } else if (key == "versions" || key == "opsets" || key == "options" || key == "op_sets" || key == "source") {
      if (base[key].is_null()) base[key] = json::object();
      Patch(base[key], value, key);
    } else {
      base[key] = std::move(value);
    }
  }
  return base;
}

}  // namespace oplens
