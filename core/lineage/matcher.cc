#include "core/lineage/matcher.h"

#include <queue>

#include "core/lineage/keys.h"

namespace oplens::matching {
namespace {

using Candidates = std::span<Candidate>;

void SortByKey(MatchSide& side, Candidates candidates, Key key) {
  for (Candidate& candidate : candidates) candidate.key = key(side, candidate);
  if (candidates.size() < 2) return;
  std::ranges::sort(candidates, {}, [](const Candidate& at) { return std::tuple(at.key, at.distance, at.step); });
}

Candidates TakeRun(Candidates& sorted) {
  size_t size = 1;
  while (size < sorted.size() && sorted[size].key == sorted[0].key) ++size;
  return std::exchange(sorted, sorted.subspan(size)).first(size);
}

// Visits the runs of two sorted lists that have the same key.
template <typename Visit>
void ForEachSharedKey(Candidates olds, Candidates news, Visit visit) {
  while (!olds.empty() && !news.empty()) {
    const uint64_t old_key = olds[0].key, new_key = news[0].key;
    const Candidates old_run = old_key <= new_key ? TakeRun(olds) : Candidates();
    const Candidates new_run = new_key <= old_key ? TakeRun(news) : Candidates();
    if (old_key == new_key && old_key != 0) visit(old_run, new_run);
  }
}

void DropLinked(const MatchSide& side, Candidates& candidates) {
  size_t kept = 0;
  for (Candidate& candidate : candidates) {
    if (!side.IsLinked(candidate.step)) std::swap(candidates[kept++], candidate);
  }
  candidates = candidates.first(kept);
}

Candidates Nearest(Candidates run) { return run.first(std::ranges::count(run, run[0].distance, &Candidate::distance)); }

bool HasUnlinkedNeighbour(const MatchSide& side, StepId step) {
  const auto is_unlinked = [&](StepId other) { return other != kNoStep && !side.IsLinked(other); };
  return std::ranges::any_of(side.flow.consumers(step), is_unlinked) ||
         std::ranges::any_of(side.flow.operands(step), is_unlinked, &Operand::from);
}

void Gather(MatchSide& side, StepId start, const MatchRule& rule, std::vector<Candidate>& found) {
  const Flow& flow = side.flow;
  const auto judge = [&](StepId step) {
    if (side.IsLinked(step)) return NearbySearch::Advance::kSkip;
    const bool stops = flow[step].role != flow[start].role || (rule.is_cautious && flow.kind(step).is_anchor());
    return stops ? NearbySearch::Advance::kStop : NearbySearch::Advance::kGoOn;
  };
  found.clear();
  for (const NearbySearch::Visit& visit : side.walker.Walk(start, rule.direction, rule.gap + 1, judge)) {
    if (visit.distance == 1 || flow[visit.step].role == flow[start].role) {
      found.push_back({visit.step, visit.slot, visit.distance});
    }
  }
}

std::vector<Candidate> UnlinkedPorts(const MatchSide& side, std::span<const StepId> ports) {
  std::vector<Candidate> unlinked;
  for (uint32_t position = 0; const StepId port : ports) {
    if (side.flow[port].role != Role::kData) continue;
    if (!side.IsLinked(port)) unlinked.push_back({port, position});
    ++position;
  }
  return unlinked;
}

// A step with many neighbours is searched from only for its first link: once for each would be quadratic.
bool IsSearchedEnough(const MatchSide& side, StepId step, StepId other) {
  return side.flow.is_wide(step) && side.Partner(step) != other;
}

}  // namespace

void MatchSide::Add(StepId step, StepId other, Evidence evidence) {
  const uint32_t link = links_.Add({other, evidence, kNoLink});
  Ends& ends = ends_[Index(step)];
  (ends.first == kNoLink ? ends.first : links_[ends.last].next) = link;
  ends.last = link;
}

void Matcher::Poll() {
  constexpr uint32_t kPeriod = 1 << 14;
  if (polls_++ % kPeriod != 0) return;
  if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
}

void Matcher::Link(StepId old_step, StepId new_step, Evidence evidence) {
  Poll();
  if (before.IsLinked(old_step) && before.links_[before.ends_[Index(old_step)].last].other == new_step) return;
  before.Add(old_step, new_step, evidence);
  after.Add(new_step, old_step, evidence);
  const std::span<const PartId> old_parts = before.flow.parts(old_step), new_parts = after.flow.parts(new_step);
  for (size_t i = 0; i < std::min(old_parts.size(), new_parts.size()); ++i) LinkPorts(old_parts[i], new_parts[i], true);
}

void Matcher::LinkInOrder() {
  for (const StepId step : after.flow.steps()) {
    before.Add(step, step, Evidence::kStructure);
    after.Add(step, step, Evidence::kStructure);
  }
}

bool Matcher::Used(Evidence evidence) const {
  return std::ranges::any_of(after.links_.all(),
                             [&](const MatchSide::Link& link) { return link.evidence == evidence; });
}

void Matcher::LinkPorts(PartId old_part, PartId new_part, bool by_position) {
  if (!linked_parts_.emplace(old_part, new_part, by_position).second) return;
  for (const auto ports : {&Part::inputs, &Part::outputs}) {
    std::vector<Candidate> old_ports = UnlinkedPorts(before, before.flow[old_part].*ports);
    std::vector<Candidate> new_ports = UnlinkedPorts(after, after.flow[new_part].*ports);
    Candidates olds = old_ports, news = new_ports;
    static constexpr Key kTies[] = {Both<ByName, BySlot>, ByName, ByLabel, BySize, BySlot};
    const bool trusts_position = by_position && olds.size() == news.size();
    BreakTies(olds, news, std::span(kTies).first(std::size(kTies) - !trusts_position), Evidence::kStructure);
  }
}

std::vector<std::pair<PartId, PartId>> Matcher::RootPairs() const {
  absl::flat_hash_map<std::pair<string_view, bool>, PartId> unpaired;
  for (const Flow::Root& root : before.flow.roots()) unpaired.try_emplace({root.name, root.is_entry}, root.part);
  std::vector<std::pair<PartId, PartId>> pairs;
  for (const Flow::Root& root : after.flow.roots()) {
    if (const auto same = unpaired.extract({root.name, root.is_entry})) pairs.emplace_back(same.mapped(), root.part);
  }
  // The first root of each is an entry point, and has the first part.
  const auto has_first = [](const auto& pair) { return pair.first == PartId{} || pair.second == PartId{}; };
  if (!before.flow.roots().empty() && !after.flow.roots().empty() && std::ranges::none_of(pairs, has_first)) {
    pairs.emplace_back();
  }
  return pairs;
}

void Matcher::LinkRoots(bool by_position) {
  for (const auto& [old_part, new_part] : RootPairs()) LinkPorts(old_part, new_part, by_position);
}

// A candidate may have been linked since it was gathered, as a port of a graph that another runs.
void Matcher::LinkIfFree(StepId old_step, StepId new_step, Evidence evidence) {
  if (!before.IsLinked(old_step) && !after.IsLinked(new_step)) Link(old_step, new_step, evidence);
}

void Matcher::BreakTies(Candidates& olds, Candidates& news, std::span<const Key> ties, Evidence evidence) {
  for (; !olds.empty() && !news.empty(); ties = ties.subspan(1)) {
    if (olds.size() == 1 && news.size() == 1) {
      LinkIfFree(olds[0].step, news[0].step, evidence);
      olds = news = {};
      return;
    }
    if (ties.empty()) return;
    if (ties[0] != kInFileOrder) {
      LinkEqual(olds, news, ties[0], ties.subspan(1), evidence);
      continue;
    }
    for (const Candidates side : {olds, news}) std::ranges::sort(side, {}, &Candidate::step);
    for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i) LinkIfFree(olds[i].step, news[i].step, evidence);
    DropLinked(before, olds);
    DropLinked(after, news);
  }
}

void Matcher::LinkEqual(Candidates& olds, Candidates& news, Key key, std::span<const Key> ties, Evidence evidence) {
  Poll();
  SortByKey(before, olds, key);
  SortByKey(after, news, key);
  ForEachSharedKey(olds, news,
                   [&](Candidates old_run, Candidates new_run) { BreakTies(old_run, new_run, ties, evidence); });
  DropLinked(before, olds);
  DropLinked(after, news);
}

void Matcher::LinkUnique(Key key, Evidence evidence) {
  struct Holders {
    uint32_t old_count = 0, new_count = 0;
    StepId old_step{}, new_step{};
  };
  std::vector<Holders> holders;  // In the order of the new steps.
  absl::flat_hash_map<uint64_t, uint32_t> positions;
  const auto for_each_key = [&](MatchSide& side, auto visit) {
    for (const StepId step : side.flow.steps()) {
      Poll();
      if (const uint64_t its_key = side.IsLinked(step) ? 0 : key(side, {step}); its_key != 0) visit(step, its_key);
    }
  };
  for_each_key(after, [&](StepId step, uint64_t its_key) {
    const auto [position, is_new] = positions.try_emplace(its_key, holders.size());
    if (is_new) holders.push_back({.new_step = step});
    ++holders[position->second].new_count;
  });
  if (std::ranges::count(holders, 1, &Holders::new_count) == 0) return;
  for_each_key(before, [&](StepId step, uint64_t its_key) {
    const auto position = positions.find(its_key);
    if (position == positions.end()) return;
    ++holders[position->second].old_count;
    holders[position->second].old_step = step;
  });
  for (const Holders& each : holders) {
    if (each.old_count == 1 && each.new_count == 1) LinkIfFree(each.old_step, each.new_step, evidence);
  }
}

void Matcher::LinkEverywhere(Key key, std::span<const Key> ties, Evidence evidence) {
  if (ties.empty()) return LinkUnique(key, evidence);  // Which needs no sorting.
  const auto gather = [&](MatchSide& side, std::vector<Candidate>& found) {
    found.clear();
    for (const StepId step : side.flow.steps()) {
      Poll();
      if (!side.IsLinked(step) && key(side, {step}) != 0) found.push_back({step});
    }
    return !found.empty();
  };
  if (!gather(after, news_) || !gather(before, olds_)) return;
  Candidates olds = olds_, news = news_;
  LinkEqual(olds, news, key, ties, evidence);
}

// Links only the steps with the shortest gap, since what lies beyond them is better reached from there.
bool Matcher::LinkNearest(const MatchRule& rule) {
  SortByKey(before, olds_, rule.key);
  SortByKey(after, news_, rule.key);
  std::vector<std::pair<Candidates, Candidates>> runs;
  ForEachSharedKey(olds_, news_, [&](Candidates olds, Candidates news) {
    // A cautious search has already stopped at each anchor, so every step that it found is a candidate, at any
    // distance.
    if (rule.is_cautious && after.flow.kind(news[0].step).is_anchor()) {
      runs.emplace_back(olds, news);
      return;
    }
    const OpKind& kind = after.flow.kind(news[0].step);
    const bool may_be_fused =
        rule.direction == Direction::kForward && (kind.fuses_as_activation || kind.folds_into_producer);
    const bool has_rivals = olds.size() != news.size() && (olds[0].distance != news[0].distance || may_be_fused);
    if (!rule.is_cautious || !has_rivals) runs.emplace_back(Nearest(olds), Nearest(news));
  });
  const auto gap = [](const auto& run) { return run.first[0].distance + run.second[0].distance - 2; };

  std::ranges::sort(runs, {}, [&](const auto& run) { return std::pair(gap(run), run.second[0].step); });
  const uint32_t links = link_count();
  uint32_t longest = rule.gap;
  for (auto& run : runs) {
    const uint32_t length = gap(run);
    if (length > longest) break;
    BreakTies(run.first, run.second, rule.ties, Evidence::kStructure);
    if (link_count() == links) continue;
    if (length > 0) break;
    longest = 0;
  }
  return link_count() > links;
}

// Whether to apply it to the same link again.
bool Matcher::Apply(const MatchRule& rule, StepId old_step, StepId new_step) {
  Gather(after, new_step, rule, news_);
  if (news_.empty()) return false;
  Gather(before, old_step, rule, olds_);
  if (olds_.empty()) return false;
  constexpr size_t kMostToRetry = 256;
  if (rule.gap > 0) return LinkNearest(rule) && olds_.size() + news_.size() < kMostToRetry;
  Candidates olds = olds_, news = news_;
  LinkEqual(olds, news, rule.key, rule.ties, Evidence::kStructure);
  return false;
}

void Matcher::Spread(std::span<const MatchRule> rules, uint32_t first_link) {
  // A link stays queued for the next rule while it has unlinked neighbours in both models.
  std::vector<std::queue<uint32_t>> waiting(rules.size());
  for (uint32_t queued = first_link;;) {
    Poll();
    if (waiting[0].empty() && queued < link_count()) waiting[0].push(queued++);
    const auto first = std::ranges::find_if(waiting, [](const auto& queue) { return !queue.empty(); });
    if (first == waiting.end()) return;
    const uint32_t link = first->front();
    const StepId old_step = after.links_[link].other, new_step = before.links_[link].other;
    const bool is_open = !IsSearchedEnough(before, old_step, new_step) &&
                         !IsSearchedEnough(after, new_step, old_step) && HasUnlinkedNeighbour(after, new_step) &&
                         HasUnlinkedNeighbour(before, old_step);
    if (is_open && Apply(rules[first - waiting.begin()], old_step, new_step)) continue;
    first->pop();
    if (is_open && first + 1 != waiting.end()) (first + 1)->push(link);
  }
}

}  // namespace oplens::matching
