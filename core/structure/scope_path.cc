#include "core/structure/scope_path.h"

#include <absl/strings/match.h>

namespace oplens {
namespace {

constexpr int64_t kSourcesPerRecord = 16;

string_view FirstPart(string_view name, string_view separator) {
  return separator.empty() ? name : name.substr(0, name.find(separator));
}

}  // namespace

string_view PrimaryName(const Model& model, NodeId node) {
  return FirstPart(model[model[node].name], FusedNameSeparator(model));
}

ScopeFinder::ScopeFinder(const Model& model)
    : model_(model),
      separator_(FusedNameSeparator(model)),
      origins_(model),
      has_modules_(HasRecordedModules(model)),
      sources_to_read_(kSourcesPerRecord * (int64_t{model.node_count()} + model.origins().size())) {}

ScopePath ScopeFinder::Find(NodeId node) {
  string_view name = FirstPart(model_[model_[node].name], separator_);
  if (model_[node].origin == kNoOrigin) {
    const std::vector<NodeOrigin> origins = origins_.Of(node);
    if (origins.empty()) return {};
    if (origins[0].form != NodeOrigin::Form::kScopedOp) return {origins[0].module, '.'};
    name = origins[0].name;
  }
  const bool is_scoped = absl::StrContains(name, '/');
  if (const Source* source = has_modules_ || !is_scoped ? FirstSource(node) : nullptr) {
    const NodeOrigin owner = has_modules_ && IsAnchor(model_, node) ? origins_.Of(node)[0] : NodeOrigin();
    const string_view module = owner.is_whole_module() ? owner.module : model_[source->module];
    if (!module.empty()) return {module, absl::StrContains(module, '/') ? '/' : '.'};
    if (!is_scoped) name = FirstPart(model_[source->name], separator_);
  }
  const size_t slash = name.rfind('/');
  return {slash == string_view::npos ? "" : name.substr(0, slash)};
}

std::string ScopeFinder::Respelled(NodeId node) {
  if (model_[node].origin != kNoOrigin) return "";
  const std::vector<NodeOrigin> origins = origins_.Of(node);
  if (origins.empty() || origins[0].form == NodeOrigin::Form::kScopedOp) return "";
  const NodeOrigin& owner = origins[0];
  if (owner.form == NodeOrigin::Form::kModuleStack) {
    return std::string(owner.module.empty() ? owner.module_class : owner.module);
  }
  return absl::StrCat(owner.module, owner.name.substr(owner.name.rfind('/')));
}

const Source* ScopeFinder::FirstSource(NodeId node) {
  if (model_[node].origin == kNoOrigin || sources_to_read_ <= 0) return nullptr;
  const std::vector<SourceId> sources = model_.origins().Sources(model_[node].origin);
  sources_to_read_ -= std::ssize(sources);
  return &model_.origins()[sources.front()];
}

}  // namespace oplens
