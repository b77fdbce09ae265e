#include "core/diff/fault_changes.h"

#include <algorithm>
#include <map>

#include "core/ir/fault_kinds.h"
#include "core/validation/checks.h"

namespace oplens {
namespace {

bool HaveSameNamesInOrder(const Model& old_model, const Model& new_model) {
  return old_model.node_count() == new_model.node_count() && std::ranges::all_of(new_model.nodes(), [&](NodeId node) {
           return old_model[old_model[node].name] == new_model[new_model[node].name];
         });
}

// The first message of each kind.
std::map<string_view, std::string> FaultsOf(const Model& model, bool checks_names, const Interrupt& interrupt) {
  validation::Context context(model, interrupt);
  context.faults.assign(model.noted_faults().begin(), model.noted_faults().end());
  if (checks_names && context.rules.node_names_are_unique) validation::CheckGraphs(context);
  std::map<string_view, std::string> found;
  for (Fault& fault : context.faults) found.try_emplace(fault.kind, std::move(fault.message));
  found.erase(faults::kNodeOrder.name);  // A runtime sorts the main graph, unless the order is compared anyway.
  return found;
}

}  // namespace

Changes CompareFaults(const Model& old_model, const Model& new_model, const Interrupt& interrupt) {
  const bool checks_names = !HaveSameNamesInOrder(old_model, new_model);
  const auto olds = FaultsOf(old_model, checks_names, interrupt), news = FaultsOf(new_model, checks_names, interrupt);
  Changes changes;
  for (const auto& [kind, message] : olds) {
    if (!news.contains(kind)) changes.push_back({Change::Aspect::kOther, absl::StrCat("fault ", kind), message, ""});
  }
  for (const auto& [kind, message] : news) {
    if (!olds.contains(kind)) changes.push_back({Change::Aspect::kOther, absl::StrCat("fault ", kind), "", message});
  }
  return changes;
}

}  // namespace oplens
