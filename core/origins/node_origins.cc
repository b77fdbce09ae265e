#include "core/origins/node_origins.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace oplens {
namespace {

// Whether `visit` accepts any of the names that were fused into the node's.
template <typename Visit>
bool AnyNamedSource(const Model& model, NodeId node, string_view separator, Visit visit) {
  string_view rest = model[model[node].name];
  while (!rest.empty()) {
    const string_view part = separator.empty() ? rest : rest.substr(0, rest.find(separator));
    if (!part.empty() && visit(part)) return true;
    rest = absl::ClippedSubstr(rest, part.size() + separator.size());
  }
  return false;
}

string_view ScopeOf(string_view name) {
  const size_t slash = name.rfind('/');
  return slash == string_view::npos ? "" : WithoutOuterSlashes(name.substr(0, slash));
}

}  // namespace

string_view FusedNameSeparator(const Model& model) { return model.dialect().TextSetting("fused_name_separator"); }

std::vector<NodeOrigin> OriginsOf(const Model& model, NodeId node) {
  std::vector<NodeOrigin> origins;
  for (const SourceId id : model.origins().Sources(model[node].origin)) {
    const Source& source = model.origins()[id];
    origins.push_back({model[source.name], Evidence::kRecorded, source.id, model[source.module],
                       model[source.module_class], model[source.file], source.line});
  }
  if (!origins.empty()) return origins;
  absl::flat_hash_set<string_view> later_names;  // Most nodes have one name, and then need no set.
  AnyNamedSource(model, node, FusedNameSeparator(model), [&](string_view name) {
    if (origins.empty() || (name != origins[0].name && later_names.insert(name).second)) {
      origins.push_back({.name = name, .module = ScopeOf(name)});
    }
    return false;
  });
  return origins;
}

bool IsInScope(string_view path, string_view scope) {
  path = WithoutOuterSlashes(path);
  return absl::ConsumePrefix(&path, WithoutOuterSlashes(scope)) && (path.empty() || path[0] == '/' || path[0] == '.');
}

string_view WithoutOuterSlashes(string_view path) { return absl::StripSuffix(absl::StripPrefix(path, "/"), "/"); }

std::vector<string_view> ScopesOf(string_view path) {
  path = WithoutOuterSlashes(path);
  std::vector<string_view> scopes = {path};
  for (size_t end = 0; end < path.size(); ++end) {
    if (path[end] == '/' || path[end] == '.') scopes.push_back(path.substr(0, end));
  }
  return scopes;
}

OriginMatcher::OriginMatcher(const Model& model, string_view source)
    : model_(model),
      source_(source),
      separator_(FusedNameSeparator(model)),
      holding_(model.origins().Holding([this](const Source& candidate) { return IsWanted(candidate); })) {}

bool OriginMatcher::IsWanted(const Source& source) const {
  return IsInScope(model_[source.name], source_) ||
         (source.module != kEmptyString && IsInScope(model_[source.module], source_));
}

bool OriginMatcher::Matches(NodeId node) const {
  if (model_[node].origin != kNoOrigin) return holding_[Index(model_[node].origin)];
  return AnyNamedSource(model_, node, separator_, [&](string_view name) { return IsInScope(name, source_); });
}

absl::Status OriginMatcher::CheckKnown() const {
  if (std::ranges::any_of(model_.origins().sources(), [&](const Source& source) { return IsWanted(source); }) ||
      std::ranges::any_of(model_.nodes(), [&](NodeId node) { return Matches(node); })) {
    return absl::OkStatus();
  }
  std::vector<string_view> names;
  const auto note = [&](string_view name) {
    names.insert(names.end(), {name, ScopeOf(name)});
    return false;
  };
  for (const Source& source : model_.origins().sources()) {
    note(model_[source.name]);
    names.push_back(model_[source.module]);
  }
  for (const NodeId node : model_.nodes()) {
    if (model_[node].origin == kNoOrigin) AnyNamedSource(model_, node, separator_, note);
  }
  return absl::NotFoundError(absl::StrCat("no source op or layer \"", source_, "\"", DidYouMean(source_, names)));
}

}  // namespace oplens
