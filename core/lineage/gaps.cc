#include "core/lineage/gaps.h"

namespace oplens::matching {
namespace {

using Steps = std::vector<StepId>;

bool IsUnlinkedOp(const MatchSide& side, StepId step) {
  const Flow& flow = side.flow;
  return !side.IsLinked(step) && flow[step].role == Role::kData && !flow.kind(step).is_port() && !flow[step].is_inlined;
}

// The group of unlinked steps around `start`.
Steps Component(const MatchSide& side, StepId start, std::vector<bool>& seen) {
  Steps group = {start};
  seen[Index(start)] = true;
  for (size_t i = 0; i < group.size(); ++i) {
    for (const Direction direction : {Direction::kBack, Direction::kForward}) {
      ForEachNeighbour(side.flow, group[i], direction, [&](StepId other, uint32_t) {
        if (seen[Index(other)] || !IsUnlinkedOp(side, other)) return;
        seen[Index(other)] = true;
        group.push_back(other);
      });
    }
  }
  return group;
}

// The old steps of the linked new steps that border on `group` in one direction.
Steps Border(const Matcher& matcher, const Steps& group, Direction direction, size_t most) {
  Steps border;
  for (const StepId step : group) {
    ForEachNeighbour(matcher.after.flow, step, direction, [&](StepId other, uint32_t) {
      matcher.after.AnyLinked(other, [&](StepId old_step) {
        border.push_back(old_step);
        return border.size() > most;
      });
    });
  }
  return border;
}

// The unlinked steps that `starts` lead to, sorted; none if finding them takes more than `most` looks.
Steps Flood(const MatchSide& side, Steps starts, Direction direction, size_t most) {
  absl::flat_hash_set<StepId> seen(starts.begin(), starts.end());
  starts.assign(seen.begin(), seen.end());
  Steps reached;
  for (size_t looks = 0; !starts.empty();) {
    const StepId step = starts.back();
    starts.pop_back();
    looks += direction == Direction::kBack ? side.flow.operands(step).size() : side.flow.consumers(step).size();
    if (looks > most) return {};
    ForEachNeighbour(side.flow, step, direction, [&](StepId other, uint32_t) {
      if (IsUnlinkedOp(side, other) && seen.insert(other).second) starts.push_back(reached.emplace_back(other));
    });
  }
  std::ranges::sort(reached);
  return reached;
}

Steps OldSideOf(const Matcher& matcher, const Steps& group) {
  const size_t most = 512 + 16 * group.size();
  const auto flood = [&](Direction to_border, Direction back_in) {
    return Flood(matcher.before, Border(matcher, group, to_border, most), back_in, most);
  };
  const Steps leading = flood(Direction::kForward, Direction::kBack);
  if (leading.empty()) return {};
  Steps between;
  std::ranges::set_intersection(leading, flood(Direction::kBack, Direction::kForward), std::back_inserter(between));
  std::erase_if(between, [&](StepId step) { return matcher.before.flow.kind(step).family == Family::kIdentity; });
  return between;
}

// A gap without old steps may be part of a decomposition: of a norm's pieces, only the last Add may keep its name.
// Gives the old op that such a neighbour is linked to, if there is just one.
Steps PartlyDecomposed(const Matcher& matcher, const Steps& group) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  Steps wholes;
  for (const StepId step : group) {
    for (const Direction direction : {Direction::kBack, Direction::kForward}) {
      ForEachNeighbour(new_flow, step, direction, [&](StepId piece, uint32_t) {
        const StepId whole = matcher.after.Partner(piece);
        if (whole == kNoStep || new_flow[piece].role != Role::kData || new_flow.kind(piece).is_port()) return;
        if (old_flow.kind(whole).group != new_flow.kind(piece).group && !matcher.after.HasSeveralLinks(piece))
          wholes.push_back(whole);
      });
    }
  }
  const bool is_one = !wholes.empty() && std::ranges::count(wholes, wholes[0]) == std::ssize(wholes);
  return is_one ? Steps{wholes[0]} : Steps();
}

// Those that compute something, or all if none does.
Steps ComputingSteps(const Flow& flow, const Steps& steps) {
  Steps computing = steps;
  std::erase_if(computing, [&](StepId step) { return flow.kind(step).is_adapter(); });
  return computing.empty() ? steps : computing;
}

void Explain(const Matcher& matcher, const Steps& olds, const Steps& news,
             std::vector<std::pair<StepId, StepId>>& links) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const Steps old_computing = ComputingSteps(old_flow, olds), new_computing = ComputingSteps(new_flow, news);
  const OpKind &old_kind = old_flow.kind(old_computing[0]), &new_kind = new_flow.kind(new_computing[0]);
  // A converter adds and drops adapters anywhere, so finding some on one side says nothing.
  if (old_kind.is_adapter() || new_kind.is_adapter()) {
    if (old_kind.family != new_kind.family) return;
  }
  if (old_computing.size() == 1) {
    for (const StepId step : news) {
      const bool is_incidental = new_flow.kind(step).family == Family::kConversion && step != new_computing[0];
      if (!is_incidental) links.emplace_back(old_computing[0], step);
    }
  } else if (new_computing.size() == 1) {
    // The last first: it is the core, whose result the new step yields.
    for (const StepId step : olds | std::views::reverse) links.emplace_back(step, new_computing[0]);
  }
}

// The step's only neighbour on one side, if that is an anchor or a pooling.
StepId SoleHost(const Matcher& matcher, StepId step, Direction direction) {
  const Flow& flow = matcher.after.flow;
  Steps hosts;
  ForEachNeighbour(flow, step, direction, [&](StepId other, uint32_t) {
    if (flow[other].role == Role::kData) hosts.push_back(other);
  });
  const bool is_host =
      hosts.size() == 1 && (flow.kind(hosts[0]).is_anchor() || flow.kind(hosts[0]).family == Family::kPooling);
  return is_host ? hosts[0] : kNoStep;
}

}  // namespace

void LinkGaps(Matcher& matcher) {
  std::vector<bool> seen(matcher.after.flow.size());
  std::vector<std::pair<StepId, StepId>> links;  // Made at the end, since two gaps may have one old side.
  for (const StepId step : matcher.after.flow.steps()) {
    if (seen[Index(step)] || !IsUnlinkedOp(matcher.after, step)) continue;
    matcher.Poll();
    const Steps news = Component(matcher.after, step, seen);
    Steps olds = OldSideOf(matcher, news);
    if (olds.empty()) olds = PartlyDecomposed(matcher, news);
    if (!olds.empty()) Explain(matcher, olds, news, links);
  }
  for (const auto& [old_step, new_step] : links) matcher.Link(old_step, new_step, Evidence::kStructure);
}

void LinkSplitOff(Matcher& matcher) {
  Traits &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  for (const StepId step : new_flow.steps()) {
    if (!IsUnlinkedOp(matcher.after, step)) continue;
    const OpKind& kind = new_flow.kind(step);
    if (!kind.splits_off_consumer && !kind.folds_into_producer) continue;
    const StepId host = SoleHost(matcher, step, kind.splits_off_consumer ? Direction::kForward : Direction::kBack);
    const StepId core = host == kNoStep ? kNoStep : matcher.after.Partner(host);
    if (core == kNoStep || old_flow.Label(core) == new_flow.Label(host)) continue;
    const uint64_t sample = new_flow.Sample(new_flow[step].weights);
    const auto is_same_constant = [&](const Operand& operand) { return old_flow.Sample(operand.value) == sample; };
    if (kind.splits_off_consumer) {
      matcher.Link(core, step, Evidence::kStructure);
    } else if (sample != 0 && std::ranges::any_of(old_flow.operands(core), is_same_constant)) {
      matcher.Link(core, step, Evidence::kWeights);
    }
  }
}

void LinkMergedSiblings(Matcher& matcher) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const auto first_producer = [&](StepId step) {
    return old_flow.operands(step).empty() ? kNoStep : old_flow.operands(step)[0].from;
  };
  for (const StepId step : new_flow.steps()) {
    const StepId core = matcher.after.Partner(step);
    if (core == kNoStep || old_flow.kind(core).group == new_flow.kind(step).group || first_producer(core) == kNoStep)
      continue;
    if (new_flow[step].node == kNoNode || new_flow.model().outputs(new_flow[step].node).size() < 2) continue;
    for (const StepId consumer : new_flow.consumers(step)) {
      const StepId sibling = matcher.after.Partner(consumer);
      if (sibling == kNoStep || old_flow.kind(sibling).group != old_flow.kind(core).group) continue;
      if (first_producer(sibling) == first_producer(core)) matcher.Link(sibling, step, Evidence::kStructure);
    }
  }
}

std::vector<bool> FindUnexplained(Matcher& matcher) {
  std::vector<bool> seen(matcher.after.flow.size());
  Steps news;
  for (const StepId step : matcher.after.flow.steps()) {
    if (seen[Index(step)] || !IsUnlinkedOp(matcher.after, step) || matcher.after.flow.kind(step).is_adapter()) continue;
    std::ranges::copy(Component(matcher.after, step, seen), std::back_inserter(news));
  }
  std::vector<bool> unexplained(matcher.before.flow.size());
  const auto mark = [&](Direction to_border, Direction back_in) {
    for (const StepId step : Flood(matcher.before, Border(matcher, news, to_border, SIZE_MAX), back_in, SIZE_MAX)) {
      unexplained[Index(step)] = true;
    }
  };
  mark(Direction::kForward, Direction::kBack);
  mark(Direction::kBack, Direction::kForward);
  return unexplained;
}

}  // namespace oplens::matching
