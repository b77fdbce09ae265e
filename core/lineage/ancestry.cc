#include "core/lineage/ancestry.h"

#include <absl/container/flat_hash_set.h>

namespace oplens {

const Model& Ancestry::MadeFrom(size_t generation) const {
  return generation + 1 < generations_.size() ? *generations_[generation + 1].source : *model_;
}

std::vector<Ancestry::Ancestor> Ancestry::AncestorsOf(NodeId node) const {
  auto generation = static_cast<uint32_t>(generations_.size() - 1);
  std::vector<Ancestor> ancestors;
  for (const auto& [source, evidence] : generations_.back().lineage->SourcesOf(node)) {
    ancestors.push_back({generation, source, evidence});
  }
  if (const Lineage::Place* place = generations_.back().lineage->PlaceOf(node)) {
    return {{generation, place->source, place->evidence, {}, place->has_line ? Precision::kLine : Precision::kModule}};
  }
  while (generation-- > 0) {
    absl::flat_hash_set<NodeId> seen;
    for (Ancestor& later : std::exchange(ancestors, {})) {
      const std::span<const Lineage::Link> links = later.generation == generation + 1
                                                       ? generations_[generation].lineage->SourcesOf(later.node)
                                                       : std::span<const Lineage::Link>();
      if (links.empty()) {
        ancestors.push_back(std::move(later));
        continue;
      }
      later.via.insert(later.via.begin(), later.node);
      for (const auto& [source, evidence] : links) {
        if (seen.insert(source).second)
          ancestors.push_back({generation, source, std::max(evidence, later.evidence), later.via});
      }
    }
  }
  const auto anchor = std::ranges::find_if(ancestors, [&](const Ancestor& ancestor) {
    return IsAnchor(*generations_[ancestor.generation].source, ancestor.node);
  });
  if (anchor != ancestors.end()) std::rotate(ancestors.begin(), anchor, anchor + 1);
  return ancestors;
}

std::vector<Fate> Ancestry::FinalFates(size_t generation) const {
  std::vector<Fate> fates(model_->node_count(), Fate::kKept);
  for (size_t at = generations_.size(); at-- > generation;) {
    const auto& [source, lineage] = generations_[at];
    const std::vector<Fate> later = std::exchange(fates, {});
    for (const NodeId node : source->nodes()) {
      fates.push_back(lineage->FateOf(node) == Fate::kKept ? Fate::kNone : lineage->FateOf(node));
    }
    for (const NodeId made : MadeFrom(at).nodes()) {
      for (const Lineage::Link& link : lineage->SourcesOf(made)) {
        fates[Index(link.source)] = std::min(fates[Index(link.source)], later[Index(made)]);
      }
    }
  }
  return fates;
}

Ancestry::Descent Ancestry::Follow(size_t generation, std::vector<bool> wanted, const OriginMatcher& matcher) const {
  Descent descent;
  const std::vector<Fate> fates = FinalFates(generation);
  for (const NodeId node : generations_[generation].source->nodes()) {
    const Fate fate = fates[Index(node)];
    if (wanted[Index(node)] && fate != Fate::kKept && fate != Fate::kNone) {
      descent.lost.push_back({static_cast<uint32_t>(generation), node, fate});
    }
  }
  for (const size_t first = generation; generation < generations_.size(); ++generation) {
    const std::vector<bool> earlier = std::exchange(wanted, {});
    for (const NodeId made : MadeFrom(generation).nodes()) {
      const Lineage::Place* place = generation == first ? generations_[first].lineage->PlaceOf(made) : nullptr;
      wanted.push_back(
          place ? matcher.MatchesModule(place->source)
                : std::ranges::any_of(generations_[generation].lineage->SourcesOf(made),
                                      [&](const Lineage::Link& link) { return earlier[Index(link.source)]; }));
    }
  }
  std::ranges::copy_if(model_->nodes(), std::back_inserter(descent.nodes),
                       [&](NodeId node) { return wanted[Index(node)]; });
  return descent;
}

absl::StatusOr<Ancestry::Descent> Ancestry::Follow(string_view name) const {
  for (size_t generation = 0; generation < generations_.size(); ++generation) {
    const Model& source = *generations_[generation].source;
    const OriginMatcher matcher(source, name);
    std::vector<bool> wanted;
    for (const NodeId node : source.nodes())
      wanted.push_back(matcher.Matches(node) || IsInScope(source[source[node].name], name));
    if (std::ranges::count(wanted, true) > 0) return Follow(generation, std::move(wanted), matcher);
  }
  OPLENS_RETURN_IF_ERROR(OriginMatcher(*generations_[0].source, name).CheckKnown());
  return Descent();
}

}  // namespace oplens
