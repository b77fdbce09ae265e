#include "core/origins/node_origins.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/ir/operands.h"
#include "core/ir/topology.h"
#include "core/origins/module_names.h"

namespace oplens {
namespace {

using Form = NodeOrigin::Form;

string_view ScopeOf(string_view name) {
  const size_t slash = name.rfind('/');
  return slash == string_view::npos ? "" : WithoutOuterSlashes(name.substr(0, slash));
}

bool IsStack(const NodeOrigin& origin) { return origin.form == Form::kModuleStack; }

bool IsLinear(const NodeOrigin& origin) { return IsStack(origin) && absl::EndsWith(origin.module_class, "Linear"); }

using ClassCounts = absl::flat_hash_map<string_view, uint32_t>;

ClassCounts CountClasses(std::span<const NodeOrigin> origins) {
  ClassCounts counts;
  for (const NodeOrigin& origin : origins) ++counts[origin.module_class];
  return counts;
}

bool IsInAnyClass(const Model& model, NodeId node, std::initializer_list<string_view> classes) {
  return std::ranges::any_of(classes, [&](string_view name) { return IsInClass(model, node, name); });
}

bool OnlyMovesData(const Model& model, NodeId node) {
  return IsInAnyClass(model, node, {"data_movement", "quantization", "cast", "identity"});
}

// Whether a name such as "model/stem/Conv2D_1" is that of a convolution or a matrix product.
bool NamesAnchor(const Dialect& dialect, string_view name) {
  const nlohmann::json* ops = dialect.Setting("anchor_names");
  const string_view op = name.substr(name.rfind('/') + 1);
  return ops && std::ranges::any_of(*ops, [&](const nlohmann::json& start) {
           return absl::StartsWith(op, start.get_ref<const std::string&>());
         });
}

// Whether some of the path's steps, after its first, are `layer`.
bool HasInnerLayer(string_view path, string_view layer) {
  for (size_t at = path.find_first_of("/."); at != string_view::npos; at = path.find_first_of("/.", at + 1)) {
    if (IsInScope(path.substr(at + 1), layer)) return true;
  }
  return false;
}

}  // namespace

string_view FusedNameSeparator(const Model& model) { return model.dialect().TextSetting("fused_name_separator"); }

bool HasRecordedModules(const Model& model) {
  return std::ranges::any_of(model.origins().sources(),
                             [](const Source& source) { return source.module != kEmptyString; });
}

bool IsAnchor(const Model& model, NodeId node) {
  return IsInAnyClass(model, node, {"convolution", "matmul", "recurrent", "attention"});
}

NodeOrigin OriginFinder::Read(string_view name, bool may_be_stack) {
  if (absl::StartsWith(name, "/")) {
    const auto [known, is_new] = modules_.try_emplace(name.substr(0, name.rfind('/')));
    if (is_new) known->second.path = ModuleOfTorchScriptScope(known->first);
    return {.name = name, .module = known->second.path, .form = Form::kTorchScript};
  }
  auto known = may_be_stack ? modules_.find(name) : modules_.end();
  if (may_be_stack && known == modules_.end()) {
    if (std::optional<ModuleStack> stack = ParseModuleStack(name)) {
      known = modules_.try_emplace(name, Module{std::move(stack->path), stack->module_class}).first;
    }
  }
  if (known == modules_.end()) return {.name = name, .module = ScopeOf(name), .form = Form::kScopedOp};
  const Module& module = known->second;
  return {.name = name, .module = module.path, .module_class = module.module_class, .form = Form::kModuleStack};
}

std::vector<NodeOrigin> OriginFinder::ReadAll(string_view name) {
  if (name.empty()) return {};
  if (separator_.empty() || !absl::StrContains(name, separator_)) return {Read(name, false)};
  std::vector<NodeOrigin> origins;
  absl::flat_hash_set<string_view> seen;
  for (const string_view part : SplitFusedName(name, separator_)) {
    if (seen.insert(part).second) origins.push_back(Read(part, true));
  }
  return origins;
}

// litert-torch may name a linear layer's node after the model's output or a reshape, but not so its weights.
std::optional<NodeOrigin> OriginFinder::OwnerOfWeights(NodeId node) {
  const Model& model = *model_;
  const std::span<const ValueId> inputs = model.inputs(node);
  if (inputs.size() < 2 || inputs[1] == kNoValue || model[inputs[1]].constant == kNoConstant) return std::nullopt;
  const string_view name = model[model[inputs[1]].name];
  if (!absl::StrContains(name, "Linear_") || !IsAnchor(model, node)) return std::nullopt;
  // Weights that several layers share have the name of just one.
  const std::vector<NodeOrigin> origins = ReadAll(name);
  const bool is_own = origins.size() == 1 && IsLinear(origins[0]) && model.topology().consumers(inputs[1]).size() == 1;
  return is_own ? std::optional(origins[0]) : std::nullopt;
}

// PyTorch's ONNX exporter gives a folded convolution the record of its batch norm, but keeps the name of its weights.
std::optional<NodeOrigin> OriginFinder::OwnerOfFoldedNorm(NodeId node, const NodeOrigin& recorded) const {
  const std::span<const ValueId> inputs = model_->inputs(node);
  if (!absl::StrContains(recorded.name, "batch_norm") || !IsAnchor(*model_, node)) return std::nullopt;
  string_view module = inputs.size() < 2 || inputs[1] == kNoValue ? "" : (*model_)[(*model_)[inputs[1]].name];
  if (!absl::ConsumeSuffix(&module, ".weight") || module == recorded.module) return std::nullopt;
  return NodeOrigin{.name = module, .module = module, .form = Form::kWeights};
}

std::vector<NodeOrigin> OriginFinder::ListedIn(NodeId node) {
  std::vector<NodeOrigin> origins = ReadAll((*model_)[(*model_)[node].name]);
  if (separator_.empty() || std::ranges::any_of(origins, IsLinear)) return origins;
  if (const std::optional<NodeOrigin> owner = OwnerOfWeights(node)) {
    std::erase_if(origins, std::not_fn(IsStack));
    origins.push_back(*owner);
  }
  return origins;
}

// A module's owner is the first computing node that lists it first, or lists no other module of its class.
void OriginFinder::FindOwners() {
  owners_.emplace();
  for (const NodeId node : model_->nodes()) {
    if (OnlyMovesData(*model_, node)) continue;
    const std::vector<NodeOrigin> origins = ListedIn(node);
    const ClassCounts counts = CountClasses(origins);
    for (const NodeOrigin& origin : origins) {
      if (IsStack(origin) && (&origin == origins.data() || counts.at(origin.module_class) == 1)) {
        owners_->try_emplace({(*model_)[node].graph, origin.name}, node);
      }
    }
  }
}

// The converter keeps one copy of equal constants, named after one of its users, and a node that folds a constant in
// takes on that name: "Linear_k_proj;;Linear_q_proj". So only the first module is believed outright.
void OriginFinder::DropConstantSharers(NodeId node, std::vector<NodeOrigin>& origins) {
  if (!owners_) FindOwners();
  const auto drop = [&](auto test) {
    origins.erase(std::remove_if(origins.begin() + 1, origins.end(), test), origins.end());
  };
  drop([&](const NodeOrigin& origin) {
    const auto owner = owners_->find({(*model_)[node].graph, origin.name});
    return owner != owners_->end() && owner->second != node;
  });
  const ClassCounts counts = CountClasses(origins);
  drop([&](const NodeOrigin& origin) { return IsStack(origin) && counts.at(origin.module_class) > 1; });
}

// A fused name lists the last op first: the activation, then the batch norm, then the convolution.
void OriginFinder::PutOwnerFirst(NodeId node, std::vector<NodeOrigin>& origins) const {
  const bool is_anchor = IsAnchor(*model_, node);
  const bool took_activation = absl::StartsWith(origins[0].module_class, "torch.nn.modules.activation.") &&
                               IsInClass(*model_, node, "elementwise") && !IsInClass(*model_, node, "activation");
  if (!is_anchor && !took_activation) return;
  const bool has_linear = is_anchor && std::ranges::any_of(origins, IsLinear);
  const auto owner = std::find_if(origins.rbegin(), origins.rend(), [&](const NodeOrigin& origin) {
    return has_linear ? IsLinear(origin) : IsStack(origin) || NamesAnchor(model_->dialect(), origin.name);
  });
  if (owner != origins.rend()) std::rotate(origins.begin(), owner.base() - 1, owner.base());
}

std::vector<NodeOrigin> OriginFinder::Of(NodeId node) {
  const Model& model = *model_;
  std::vector<NodeOrigin> origins;
  for (const SourceId id : model.origins().Sources(model[node].origin)) {
    const Source& source = model.origins()[id];
    origins.push_back({model[source.name], Evidence::kRecorded, source.id, model[source.module],
                       model[source.module_class], model[source.file], source.line});
  }
  if (origins.size() == 1) {
    if (const std::optional<NodeOrigin> owner = OwnerOfFoldedNorm(node, origins[0]))
      origins.insert(origins.begin(), *owner);
  }
  if (!origins.empty()) return origins;
  origins = ListedIn(node);
  if (origins.size() < 2) return origins;
  if (std::ranges::any_of(origins, IsStack)) DropConstantSharers(node, origins);
  PutOwnerFirst(node, origins);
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
    : model_(model), source_(source), finder_(model), has_recorded_modules_(HasRecordedModules(model)) {
  const auto find_holders = [this] {
    holding_ = model_.origins().Holding([this](const Source& candidate) { return IsWanted(candidate); });
  };
  find_holders();
  // Keras calls the variables of the layer "model/stem" just "stem/kernel".
  is_inner_layer_ = std::ranges::none_of(model.nodes(), [&](NodeId node) {
    return Matches(node) && !IsInAnyClass(model, node, {"state", "constant", "identity"});
  });
  if (is_inner_layer_) find_holders();
}

bool OriginMatcher::IsWanted(string_view name, string_view module) const {
  return IsInScope(name, source_) || (!module.empty() && IsInScope(module, source_)) ||
         (is_inner_layer_ && HasInnerLayer(module.empty() ? ScopeOf(name) : module, source_));
}

bool OriginMatcher::IsNamedAfterWanted(NodeId node) const {
  return std::ranges::any_of(finder_.Of(node),
                             [&](const NodeOrigin& origin) { return IsWanted(origin.name, origin.module); });
}

// Whether its origins must be worked out, rather than looked up in the table of recorded ones.
bool OriginMatcher::HasInferredOrigins(NodeId node) const {
  return model_[node].origin == kNoOrigin || (has_recorded_modules_ && IsAnchor(model_, node));
}

bool OriginMatcher::Matches(NodeId node) const {
  return HasInferredOrigins(node) ? IsNamedAfterWanted(node) : holding_[Index(model_[node].origin)];
}

bool OriginMatcher::MatchesModule(NodeId node) const {
  const std::vector<NodeOrigin> origins = finder_.Of(node);
  return !origins.empty() && !origins[0].module.empty() && IsWanted("", origins[0].module);
}

bool OriginMatcher::IsKnown() const {
  return std::ranges::any_of(model_.origins().sources(), [&](const Source& source) { return IsWanted(source); }) ||
         std::ranges::any_of(model_.nodes(),
                             [&](NodeId node) { return HasInferredOrigins(node) && IsNamedAfterWanted(node); });
}

absl::Status OriginMatcher::CheckKnown() const {
  if (!is_inner_layer_ || IsKnown()) return absl::OkStatus();
  std::vector<string_view> names;
  for (const Source& source : model_.origins().sources()) {
    names.insert(names.end(), {model_[source.name], ScopeOf(model_[source.name]), model_[source.module]});
  }
  for (const NodeId node : model_.nodes()) {
    if (model_[node].origin != kNoOrigin) continue;
    for (const NodeOrigin& origin : finder_.Of(node)) names.insert(names.end(), {origin.name, origin.module});
  }
  return absl::NotFoundError(absl::StrCat("no source op or layer \"", source_, "\"", DidYouMean(source_, names)));
}

}  // namespace oplens
