#include "core/lineage/module_labels.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "core/origins/module_names.h"

namespace oplens::matching {
namespace {

using Form = NodeOrigin::Form;

bool NamesModule(const NodeOrigin& origin) {
  if (origin.form == Form::kRecorded) return !origin.module.empty() || !origin.module_class.empty();
  return origin.form != Form::kScopedOp;
}

// Whether `test` holds for an origin of one of the first nodes. A converter names nearly all nodes in one way.
template <typename Test>
bool AnyEarlyOrigin(const Model& model, Test test) {
  constexpr uint32_t kEnoughNodes = 64;
  OriginFinder finder(model);
  return std::ranges::any_of(IdRange<NodeId>(0, std::min(model.node_count(), kEnoughNodes)),
                             [&](NodeId node) { return std::ranges::any_of(finder.Of(node), test); });
}

std::string IndicesIn(string_view path) {
  std::string indices;
  for (const string_view step : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    if (std::ranges::all_of(step, absl::ascii_isdigit)) absl::StrAppend(&indices, step, ".");
  }
  return indices;
}

// The TorchScript exporter calls the second use of the module "relu" "relu_1".
string_view WithoutCallNumber(string_view path) {
  const size_t end = path.find_last_not_of("0123456789");
  return end != string_view::npos && end + 1 < path.size() && path[end] == '_' ? path.substr(0, end) : path;
}

}  // namespace

bool ModuleLabels::AreInformative(const Model& source, const Model& made) {
  const auto is_stack = [](const NodeOrigin& origin) { return origin.form == Form::kModuleStack; };
  return AnyEarlyOrigin(made, is_stack) && !AnyEarlyOrigin(source, is_stack) && AnyEarlyOrigin(source, NamesModule);
}

ModuleLabels::ModuleLabels(const Flow& old_flow, const Flow& new_flow)
    : old_origins_(old_flow.model()),
      new_origins_(new_flow.model()),
      places_(old_flow.size()),
      labels_(new_flow.size()),
      comparisons_left_(1024 * (int64_t{old_flow.size()} + new_flow.size())) {
  for (const StepId step : old_flow.steps()) {
    if (old_flow[step].node != kNoNode && !old_flow[step].is_inlined) PlaceOldStep(step, old_flow[step].node);
  }
  for (const StepId step : new_flow.steps()) {
    if (new_flow[step].node != kNoNode) labels_[Index(step)] = ReadLabels(new_flow[step].node);
  }
}

void ModuleLabels::PlaceOldStep(StepId step, NodeId node) {
  const std::vector<NodeOrigin> origins = old_origins_.Of(node);
  if (origins.empty() || !NamesModule(origins[0])) return;
  Place& place =
      places_[Index(step)] = {.module = AddModule(origins[0]), .file = origins[0].file, .line = origins[0].line};
  modules_[place.module].steps.push_back(step);
  if (origins[0].form == Form::kWeights && origins.size() > 1) place.folded = AddModule(origins[1]);
}

ModuleLabels::ModuleId ModuleLabels::AddModule(const NodeOrigin& origin) {
  const auto [known, is_new] = by_path_.try_emplace(origin.module, modules_.size());
  if (is_new) {
    modules_.push_back({origin.module, origin.module_class});
    by_indices_[IndicesIn(origin.module)].push_back(known->second);
  }
  return known->second;
}

ModuleLabels::Labels ModuleLabels::ReadLabels(NodeId node) {
  constexpr size_t kMostLabels = 64;
  const std::vector<NodeOrigin> believed = new_origins_.Of(node);
  std::vector<Label> labels;
  bool is_given = false;
  const auto add = [&](const NodeOrigin& origin, Fit fit) {
    if (!NamesModule(origin)) return;
    is_given = true;
    for (const ModuleId module : Resolve(origin)) {
      if (labels.size() < kMostLabels) labels.push_back({module, fit, origin.line});
    }
  };
  for (const NodeOrigin& origin : believed) add(origin, Fit::kBelieved);
  if (!believed.empty() && believed[0].form == Form::kModuleStack) {
    for (const NodeOrigin& origin : new_origins_.ListedIn(node)) {
      if (std::ranges::count(believed, origin.name, &NodeOrigin::name) == 0) add(origin, Fit::kListed);
    }
  }
  if (labels.size() == kMostLabels) labels.clear();
  return {label_pool_.AddAll(labels), is_given};
}

std::span<const ModuleLabels::ModuleId> ModuleLabels::Resolve(const NodeOrigin& origin) {
  if (origin.form == Form::kModuleStack) {
    const auto [known, is_new] = by_stack_.try_emplace(origin.name);
    if (is_new) known->second = ResolveStack(origin);
    return known->second;
  }
  auto found = by_path_.find(origin.module);
  if (found == by_path_.end() && origin.form == Form::kTorchScript)
    found = by_path_.find(WithoutCallNumber(origin.module));
  return found == by_path_.end() ? std::span<const ModuleId>() : std::span(&found->second, 1);
}

// Several modules can have one stack: `encoders.0.fc` and `decoders.0.fc`.
std::vector<ModuleLabels::ModuleId> ModuleLabels::ResolveStack(const NodeOrigin& stack) {
  std::vector<ModuleId> found;
  const auto search = [&](const auto& candidates) {
    comparisons_left_ -= std::ssize(candidates);
    if (comparisons_left_ < 0) return;
    std::ranges::copy_if(candidates, std::back_inserter(found), [&](ModuleId module) {
      return IsStackOf(stack.name, modules_[module].path, modules_[module].module_class);
    });
  };
  // The indices narrow the search, unless a ModuleList is itself an item of one, or a class has an underscore.
  if (const auto alike = by_indices_.find(IndicesIn(stack.module)); alike != by_indices_.end()) search(alike->second);
  if (found.empty()) search(std::views::iota(ModuleId{0}, static_cast<ModuleId>(modules_.size())));
  return found;
}

ModuleLabels::Fit ModuleLabels::FitOf(StepId old_step, StepId new_step) const {
  const Place& place = places_[Index(old_step)];
  Fit best = Fit::kNone;
  for (const Label& label : label_pool_[labels_[Index(new_step)].run]) {
    if (label.module != place.module && label.module != place.folded) continue;
    // The program may have been edited between the two exports.
    const bool is_other_line = label.line != 0 && place.line != 0 && label.line != place.line;
    best = std::max(best, is_other_line ? Fit::kListed : label.fit);
  }
  return best;
}

std::vector<StepId> ModuleLabels::StepsNamedBy(StepId new_step, size_t most) const {
  std::vector<StepId> steps;
  for (const Label& label : label_pool_[labels_[Index(new_step)].run]) {
    const std::vector<StepId>& own = modules_[label.module].steps;
    if (steps.size() + own.size() > most) return {};
    steps.insert(steps.end(), own.begin(), own.end());
  }
  return steps;
}

bool ModuleLabels::HaveSameModule(StepId old_step, StepId other) const {
  return HasModule(old_step) && places_[Index(old_step)].module == places_[Index(other)].module;
}

bool ModuleLabels::HaveSameLine(StepId old_step, StepId other) const {
  const Place &one = places_[Index(old_step)], &two = places_[Index(other)];
  return HaveSameModule(old_step, other) && one.line == two.line && one.file == two.file;
}

}  // namespace oplens::matching
