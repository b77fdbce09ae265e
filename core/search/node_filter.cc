#include "core/search/node_filter.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"

namespace oplens {

absl::StatusOr<GraphId> FindGraph(const Model& model, string_view number_or_name) {
  if (uint32_t number = 0; absl::SimpleAtoi(number_or_name, &number)) {
    if (number < model.graph_count()) return GraphId{number};
    return absl::NotFoundError(absl::StrCat("no graph ", number, ": the last is ", model.graph_count() - 1));
  }
  std::vector<string_view> names;
  for (const GraphId graph : model.graphs()) names.push_back(model[model[graph].name]);
  switch (std::ranges::count(names, number_or_name)) {
    case 0:
      return absl::NotFoundError(absl::StrCat("no graph \"", number_or_name, "\"", DidYouMean(number_or_name, names)));
    case 1:
      return GraphId(std::ranges::find(names, number_or_name) - names.begin());
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("several graphs are named \"", number_or_name, "\"; use a number"));
  }
}

absl::StatusOr<NodeFilter> NodeFilter::Make(const Model& model, NodeQuery query) {
  NodeFilter filter(model, std::move(query));
  const NodeQuery& wanted = filter.query_;
  OPLENS_RETURN_IF_ERROR(filter.SelectOps());
  OPLENS_RETURN_IF_ERROR(filter.SelectElementTypes());
  for (const std::string& name : wanted.classes) OPLENS_RETURN_IF_ERROR(CheckClassExists(model.dialect(), name));
  if (!wanted.graph.empty()) {
    OPLENS_TRY(graph, FindGraph(model, wanted.graph));
    filter.graph_ = graph;
  }
  if (!wanted.name_pattern.empty()) {
    filter.name_pattern_ = std::make_shared<RE2>(wanted.name_pattern, RE2::Quiet);
    if (!filter.name_pattern_->ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the name pattern is not a regular expression: ", filter.name_pattern_->error()));
    }
  }
  if (!wanted.scope.empty()) filter.scope_.emplace(model, wanted.scope);
  if (!wanted.origin.empty()) OPLENS_RETURN_IF_ERROR(filter.origin_.emplace(model, wanted.origin).CheckKnown());
  return filter;
}

absl::Status NodeFilter::SelectOps() {
  wanted_ops_.assign(model_.op_count(), query_.ops.empty());
  for (const std::string& wanted : query_.ops) {
    const auto is_wanted = [&](string_view name) { return absl::EqualsIgnoreCase(name, wanted); };
    std::vector<string_view> names;
    bool found = false;
    for (const OpId op : model_.ops()) {
      names.push_back(model_[model_[op].name]);
      if (!is_wanted(names.back()) && !is_wanted(QualifiedName(model_, model_[op]))) continue;
      wanted_ops_[Index(op)] = true;
      found = true;
    }
    if (found) continue;
    for (const auto& [domain, name] : model_.dialect().OpNames()) {
      names.push_back(name);
      found |= is_wanted(name) || is_wanted(absl::StrCat(model_.dialect().name(), ".", name));
    }
    if (!found) {
      return absl::NotFoundError(
          absl::StrCat("no ", model_.dialect().name(), " op \"", wanted, "\"", DidYouMean(wanted, names)));
    }
  }
  return absl::OkStatus();
}

absl::Status NodeFilter::SelectElementTypes() {
  for (const std::string& name : query_.element_types) {
    OPLENS_TRY(element, FindElementType(name));
    wanted_types_.set(Index(element));
  }
  return absl::OkStatus();
}

bool NodeFilter::HasWantedType(ValueId value) const {
  return value != kNoValue && wanted_types_[Index(model_.type(value).element)];
}

bool NodeFilter::MatchesPlace(GraphId graph, string_view name) const {
  return (!graph_ || graph == *graph_) &&
         (!name_pattern_ || RE2::PartialMatch({name.data(), name.size()}, *name_pattern_));
}

bool NodeFilter::Matches(NodeId node) const {
  const string_view name = model_[model_[node].name];
  const auto in_class = [&](const std::string& class_name) { return IsInClass(model_, node, class_name); };
  const auto has_type = [&](ValueId value) { return HasWantedType(value); };
  return wanted_ops_[Index(model_[node].op)] && MatchesPlace(model_[node].graph, name) &&
         (query_.classes.empty() || std::ranges::any_of(query_.classes, in_class)) &&
         (wanted_types_.none() || std::ranges::any_of(model_.inputs(node), has_type) ||
          std::ranges::any_of(model_.outputs(node), has_type)) &&
         (!scope_ || IsInScope(name, query_.scope) || scope_->Matches(node)) && (!origin_ || origin_->Matches(node));
}

bool NodeFilter::Matches(GraphId graph, ValueId value) const {
  const string_view name = value == kNoValue ? "" : model_[model_[value].name];
  return query_.ops.empty() && query_.classes.empty() && !origin_ && MatchesPlace(graph, name) &&
         (!scope_ || IsInScope(name, query_.scope)) && (wanted_types_.none() || HasWantedType(value));
}

}  // namespace oplens
