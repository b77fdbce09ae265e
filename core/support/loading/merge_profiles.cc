// `extends` and `like`.
#include "core/support/loading/load_profile.h"
#include "core/support/loading/profile_reader.h"

namespace oplens {
namespace {

std::string IdOf(const json& rule) {
  const auto id = rule.find("id");
  return id != rule.end() && id->is_string() ? id->get<std::string>() : "";
}

// Sets the keys that `changes` has, and drops those that it sets to null.
void Patch(json& object, const json& changes, const std::string& what) {
  if (!changes.is_object()) ThrowMalformed("\"", what, "\" must be an object, not ", changes.type_name());
  for (const auto& [key, value] : changes.items()) {
    if (!value.is_null()) {
      object[key] = value;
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

void MergeById(json& rules, const json::array_t& changes) {
  absl::flat_hash_map<std::string, size_t> inherited;
  for (size_t i = 0; i < rules.size(); ++i) inherited[IdOf(rules[i])] = i;
  for (const json& rule : changes) {
    // A second change to one rule is appended, and so is reported as a repeated id.
    if (const auto old = inherited.extract(IdOf(rule))) {
      Patch(rules[old.mapped()], rule, old.key());
    } else {
      rules.push_back(rule);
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

// The built-in profile that the entry names under `key`.
json ResolveNamed(const json& entry, const char* key, int depth) {
  std::string name = TextAt(entry, key);
  if (!ProfileFile(name + ".json"))
    Within(absl::StrCat("\"", key, "\""), [&] { name = OrThrow(FindProfile(BuiltinProfiles(), name))->name; });
  return ResolveProfile(json::parse(ProfileFile(name + ".json").value_or("")), depth + 1);
}

// Replaces each "@name" in the entry's lists of ops with the members that `sets` has for it.
void SpellOutSets(json& entry, const json& sets) {
  const auto spell_out = [&](json& selector) {
    for (const char* key : {"ops", "except"}) {
      if (!selector.is_object() || !selector.contains(key) || !selector[key].is_array()) continue;
      json ops = json::array();
      for (const json& op : selector[key]) {
        const std::string name = op.is_string() ? op.get<std::string>() : "";
        const json* members = name.starts_with('@') ? Member(sets, name.substr(1).c_str()) : nullptr;
        members ? void(ops.insert(ops.end(), members->begin(), members->end())) : ops.push_back(op);
      }
      selector[key] = std::move(ops);
    }
  };
  // Selectors also stand in `if_any`, `if_rounds`, `before` and `after`.
  for (std::vector<json*> pending = {&entry}; !pending.empty();) {
    json& value = *pending.back();
    pending.pop_back();
    spell_out(value);
    if (!value.is_structured()) continue;
    for (json& member : value) pending.push_back(&member);
  }
}

// An op set in a copy means what it does in the other profile, unless the document itself has one of that name.
// The sets are not merged, as that would change the rules that the document inherits.
void CopyLikeEntries(json& document, int depth) {
  json others = json::object();
  for (const char* key : {"rules", "rewrites"}) {
    if (ArrayAt(document, key).empty()) continue;
    for (json& entry : document[key]) {
      if (!entry.is_object() || !Member(entry, "like")) continue;
      json& other = others[TextAt(entry, "like")];
      if (other.is_null()) other = ResolveNamed(entry, "like", depth);
      json copy = Detached(other, key, IdOf(entry));
      entry.erase("like");
      Patch(copy, entry, IdOf(entry));
      entry = std::move(copy);
      json sets = other.value("op_sets", json::object());
      if (const json* own = Member(document, "op_sets")) {
        for (const auto& [name, members] : own->items()) sets.erase(name);
      }
      SpellOutSets(entry, sets);
    }
  }
}

}  // namespace

json ResolveProfile(json document, int depth) {
  constexpr int kMostBases = 32;
  ExpectKeysOf(document, "");
  if (depth > kMostBases) ThrowMalformed("\"extends\" goes round in a circle");
  CopyLikeEntries(document, depth);
  json base = Member(document, "extends") ? ResolveNamed(document, "extends", depth) : json::object();
  for (const char* own : {"name", "description", "describes", "released", "on_request"}) base.erase(own);
  for (const char* key : {"rules", "rewrites"}) base.emplace(key, json::array());
  RemoveById(base, ArrayAt(document, "remove_rules"));
  for (const auto& [key, value] : document.items()) {
    if (key == "rules" || key == "rewrites") {
      MergeById(base[key], ArrayAt(document, key.c_str()));
    } else if (value.is_null() && (key == "fallback" || key == "default_delegate" || key == "interpreter")) {
      base.erase(key);
    } else if (key == "ops" || key == "remove_ops" || key == "kernels" || key == "folds" || key == "ordered_ops" ||
               key == "whole_ops" || key == "lowerings") {
      json& list = *base.emplace(key, json::array()).first;
      const json::array_t& more = ArrayAt(document, key.c_str());
      // The first lowering that fits is used, so new ones go first.
      list.insert(key == "lowerings" ? list.begin() : list.end(), value.begin(), value.begin() + std::ssize(more));
    } else if (key == "versions" || key == "opsets" || key == "options" || key == "op_sets" || key == "source") {
      Patch(*base.emplace(key, json::object()).first, value, key);
    } else {
      base[key] = std::move(value);
    }
  }
  return base;
}

}  // namespace oplens
