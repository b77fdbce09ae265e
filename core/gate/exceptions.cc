#include "core/gate/exceptions.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "core/origins/node_origins.h"

namespace oplens {
namespace {

template <typename T>
void SortAndDeduplicate(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// A stack goes by its whole name or by its first backend's, each with or without releases.
bool NamesCheck(string_view name, string_view check) {
  const std::vector<string_view> named = absl::StrSplit(name, '+');
  const std::vector<string_view> members = absl::StrSplit(check, '+');
  const auto is_named = [](string_view one, string_view member) {
    return one == member || one == member.substr(0, member.find('@'));
  };
  return std::ranges::mismatch(named, members, is_named).in1 == named.end();
}

}  // namespace

ExceptionIndex::ExceptionIndex(const Model& model, const Policy& policy, const Ancestry* ancestry)
    : model_(model), policy_(policy), ancestry_(ancestry) {
  for (uint32_t position = 0; const Policy::Exception& exception : policy.exceptions) {
    Positions& positions = !exception.origin.empty() ? by_origin_[WithoutOuterSlashes(exception.origin)].exceptions
                           : !exception.node.empty() ? by_node_[exception.node]
                                                     : general_;
    positions.push_back(position++);
  }
  if (!ancestry || by_origin_.empty()) return;
  for (size_t generation = ancestry->generations().size(); generation-- > 0;) {
    const Model& source = *ancestry->generations()[generation].source;
    for (const NodeId node : source.nodes()) {
      ForEachOrigin(source, node, true, [&](Origin& origin) { origin.generation = generation; });
    }
  }
}

void ExceptionIndex::ForEachOrigin(const Model& model, NodeId node, bool by_own_name,
                                   absl::FunctionRef<void(Origin&)> visit) {
  const auto look_up = [&](string_view path) {
    for (const string_view scope : ScopesOf(path)) {
      if (const auto named = by_origin_.find(scope); named != by_origin_.end()) visit(named->second);
    }
  };
  if (by_own_name) look_up(model[model[node].name]);
  for (const NodeOrigin& origin : origins_.try_emplace(&model, model).first->second.Of(node)) {
    look_up(origin.name);
    if (!origin.module.empty()) look_up(origin.module);
  }
}

void ExceptionIndex::AddByOrigin(NodeId node, Positions& found) {
  const auto add = [&](const Origin& origin) {
    found.insert(found.end(), origin.exceptions.begin(), origin.exceptions.end());
  };
  ForEachOrigin(model_, node, false, add);
  if (const Lineage::Place* place = ancestry_ ? ancestry_->generations().back().lineage->PlaceOf(node) : nullptr) {
    const Model& source = *ancestry_->generations().back().source;
    for (const string_view scope :
         ScopesOf(origins_.try_emplace(&source, source).first->second.Of(place->source)[0].module)) {
      if (const auto named = by_origin_.find(scope); named != by_origin_.end()) add(named->second);
    }
  }
  std::vector<NodeId> ancestors = {node};
  for (size_t generation = ancestry_ ? ancestry_->generations().size() : 0; generation-- > 0;) {
    const Ancestry::Generation& file = ancestry_->generations()[generation];
    for (const NodeId made : std::exchange(ancestors, {})) {
      for (const Lineage::Link& link : file.lineage->SourcesOf(made)) ancestors.push_back(link.source);
    }
    SortAndDeduplicate(ancestors);
    for (const NodeId ancestor : ancestors) {
      ForEachOrigin(*file.source, ancestor, true, [&](const Origin& origin) {
        if (origin.generation == generation) add(origin);
      });
    }
  }
}

std::vector<uint32_t> ExceptionIndex::Accepting(NodeId node, string_view check, string_view rule) {
  if (policy_.exceptions.empty()) return {};
  const string_view name = node == kNoNode ? "" : model_[model_[node].name];
  const auto accepts = [&](uint32_t position) {
    const Policy::Exception& exception = policy_.exceptions[position];
    return (exception.backend.empty() || NamesCheck(exception.backend, check)) &&
           (exception.rule.empty() || exception.rule == rule) &&
           (exception.op.empty() || (node != kNoNode && NamesOp(exception.op, model_, model_.op(node)))) &&
           (exception.node.empty() || exception.node == name);
  };
  Positions found;
  if (const auto named = by_node_.find(name); named != by_node_.end()) found = named->second;
  if (!by_origin_.empty() && node != kNoNode) AddByOrigin(node, found);
  std::erase_if(found, std::not_fn(accepts));

  const OpId op = node == kNoNode ? OpId{UINT32_MAX} : model_[node].op;
  const auto [general, is_new] = general_by_kind_.try_emplace({std::string(check), std::string(rule), op});
  if (is_new) std::ranges::copy_if(general_, std::back_inserter(general->second), accepts);
  found.insert(found.end(), general->second.begin(), general->second.end());
  SortAndDeduplicate(found);
  return found;
}

}  // namespace oplens
