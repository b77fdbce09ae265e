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

// Rules and rewrites are removed alike.
void RemoveById(json& profile, const json::array_t& ids) {
  for (const json& id : ids) {
    const std::string wanted = id.is_string() ? id.get<std::string>() : id.dump();
    std::vector<std::string> known;
    size_t removed = 0;
    for (const char* key : {"rules", "rewrites"}) {
      for (const json& entry : profile[key]) known.push_back(IdOf(entry));
      removed += std::erase_if(profile[key].get_ref<json::array_t&>(),
                               [&](const json& entry) { return IdOf(entry) == wanted; });
    }
    if (removed > 0) continue;
    ThrowMalformed("\"remove_rules\": no rule \"", wanted, "\"",
                   DidYouMean(wanted, std::vector<string_view>(known.begin(), known.end())));
  }
}

void MergeById(json& rules, json& changes, const std::string& key) {
  if (!changes.is_array()) ThrowMalformed("\"", key, "\" must be a list, not ", changes.type_name());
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

// The entry of that id under `key`, with all that it would take from its own profile spelled out.
json Detached(const json& profile, const char* key, const std::string& id) {
  const json::array_t& entries = ArrayAt(profile, key);
  const auto found = std::ranges::find(entries, id, IdOf);
  if (found == entries.end())
    ThrowMalformed("\"like\": ", TextAt(profile, "name"), " has no \"", id, "\" among its ", key);
  json entry = *found;
  if (Member(entry, "source") && Member(profile, "source") && !Member(entry["source"], "repo")) {
    entry["source"].insert(profile["source"].begin(), profile["source"].end());
  }
  return entry;
}

}  // namespace

void CopyLikeEntries(json& document, absl::FunctionRef<const json&(const std::string&)> resolve) {
  json op_sets = json::object();
  for (const char* key : {"rules", "rewrites"}) {
    if (ArrayAt(document, key).empty()) continue;
    for (json& entry : document[key]) {
      if (!entry.is_object() || !Member(entry, "like")) continue;
      const json& other = resolve(TextAt(entry, "like"));
      json copy = Detached(other, key, IdOf(entry));
      entry.erase("like");
      Patch(copy, entry, IdOf(entry));
      entry = std::move(copy);
      if (const json* sets = Member(other, "op_sets")) op_sets.update(*sets);
    }
  }
  if (op_sets.empty()) return;
  if (Member(document, "op_sets")) Patch(op_sets, document["op_sets"], "op_sets");
  document["op_sets"] = std::move(op_sets);
}

json MergeProfiles(json base, json changes) {
  for (const char* own : {"name", "description", "describes", "released", "on_request"}) base.erase(own);
  for (const char* key : {"rules", "rewrites"}) base.emplace(key, json::array());
  RemoveById(base, ArrayAt(changes, "remove_rules"));
  for (const auto& [key, value] : changes.items()) {
    if (key == "rules" || key == "rewrites") {
      MergeById(base[key], value, key);
    } else if (value.is_null() && (key == "fallback" || key == "default_delegate" || key == "interpreter")) {
      base.erase(key);
    } else if (key == "ops" || key == "remove_ops" || key == "kernels" || key == "folds" || key == "ordered_ops" ||
               key == "whole_ops") {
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
