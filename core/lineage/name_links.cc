#include "core/lineage/name_links.h"

namespace oplens::matching {
namespace {

using How = Mentions::How;
using Visit = NearbySearch::Visit;

Evidence EvidenceOf(const Mentions::Mention& mention) {
  return mention.how == How::kRecorded ? Evidence::kRecorded : Evidence::kName;
}

constexpr uint32_t kReach = 12;

// The first step mentioned. An output takes the name of the Identity that marks it, which is looked through.
StepId TipOf(const Matcher& matcher, const Mentions& mentions, StepId new_step) {
  const Flow& flow = matcher.before.flow;
  StepId step = mentions.Of(new_step)[0].step;
  if (matcher.after.flow.kind(new_step).family == Family::kIdentity) return step;
  for (uint32_t i = 0; i < kReach && flow.kind(step).family == Family::kIdentity; ++i) {
    const StepId from = flow.operands(step).size() == 1 ? flow.operands(step)[0].from : kNoStep;
    if (from == kNoStep || flow.kind(from).is_port()) break;
    step = from;
  }
  return step;
}

// Whether it cannot be doing the work of the steps that it mentions.
bool IsHelper(const Matcher& matcher, const Mentions& mentions, StepId step) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const StepId tip = TipOf(matcher, mentions, step);
  if (new_flow[step].role == Role::kFixed) return old_flow[tip].role != Role::kFixed;
  const OpKind& kind = new_flow.kind(step);
  const auto is_same_group = [&](const Mentions::Mention& mention) {
    return old_flow.kind(mention.step).group == kind.group;
  };
  return kind.is_adapter() && !old_flow.kind(tip).is_adapter() && old_flow[tip].role == Role::kData &&
         std::ranges::none_of(mentions.Of(step), is_same_group);
}

// A fused name such as "Relu;BiasAdd;Conv2D" starts with the last op that was fused, called the tip here. The rest of
// the list has gaps, and also names distant ops that only shared a constant, so only ops next to the tip are believed.
class NameLinker {
 public:
  NameLinker(Matcher& matcher, const Mentions& mentions)
      : matcher_(matcher),
        mentions_(mentions),
        old_(matcher.before.flow),
        new_(matcher.after.flow),
        tips_(new_.size(), kNoStep),
        is_tip_(old_.size()) {}

  void Run() {
    FindTips();
    for (const StepId step : new_.steps()) {
      if (HasTrustedTip(step)) LinkCore(step);
    }
    for (const StepId step : new_.steps()) {
      if (tips_[Index(step)] != kNoStep && matcher_.after.IsLinked(step)) LinkRest(step);
    }
  }

 private:
  bool InSameOpGroup(StepId old_step, StepId step) const { return old_.kind(old_step).group == new_.kind(step).group; }
  bool IsRecorded(StepId step) const { return mentions_.Of(step)[0].how == How::kRecorded; }

  void FindTips() {
    for (const StepId step : new_.steps()) {
      if (mentions_.Of(step).empty()) continue;

      if (IsHelper(matcher_, mentions_, step)) continue;
      const StepId tip = TipOf(matcher_, mentions_, step);
      tips_[Index(step)] = tip;
      if (mentions_.Of(step)[0].how != How::kDerived) is_tip_[Index(tip)] = true;
    }
  }

  // "t12" may be a piece of "t1", or unrelated. If another step is named "t1", this one counts only if it is next to
  // such a step.
  bool HasTrustedTip(StepId step) {
    const StepId tip = tips_[Index(step)];
    if (tip == kNoStep) return false;
    if (mentions_.Of(step)[0].how != How::kDerived || !is_tip_[Index(tip)]) return true;
    const auto is_namesake = [&](StepId other) { return other != kNoStep && mentions_.Has(other, tip); };
    const auto shares_tip = [&](StepId other) { return other != kNoStep && tips_[Index(other)] == tip; };
    const auto is_close = [&](StepId other) { return is_namesake(other) || shares_tip(other); };
    if (std::ranges::any_of(new_.consumers(step), is_close) ||
        std::ranges::any_of(new_.operands(step), is_close, &Operand::from)) {
      return true;
    }
    // The pieces of a split share only their producer.
    const auto feeds_tip = [&](StepId other) {
      return other != kNoStep && matcher_.after.AnyLinked(other, [&](StepId old_step) {
        return std::ranges::binary_search(old_.consumers(old_step), tip);
      });
    };
    return std::ranges::any_of(new_.operands(step), feeds_tip, &Operand::from);
  }

  // Not past an anchor, nor past another step's tip that this one does not mention.
  std::span<const Visit> AroundTip(StepId step, Direction direction) {
    const StepId tip = tips_[Index(step)];
    const bool is_back = direction == Direction::kBack;
    const size_t neighbours = is_back ? old_.operands(tip).size() : old_.consumers(tip).size();
    if (neighbours > kManyNeighbours || (is_back && old_.kind(tip).is_anchor())) return {};
    return matcher_.before.walker.Walk(tip, direction, kReach, [&](StepId other) {
      if (old_[other].role != old_[tip].role || old_.kind(other).is_port()) return NearbySearch::Advance::kSkip;
      if (is_tip_[Index(other)] && !mentions_.Has(step, other)) return NearbySearch::Advance::kSkip;
      return old_.kind(other).is_anchor() ? NearbySearch::Advance::kStop : NearbySearch::Advance::kGoOn;
    });
  }

  void LinkCore(StepId step) {
    const StepId tip = tips_[Index(step)];
    const Evidence evidence = EvidenceOf(mentions_.Of(step)[0]);
    if (InSameOpGroup(tip, step)) return matcher_.Link(tip, step, evidence);
    for (const Direction direction : {Direction::kBack, Direction::kForward}) {
      for (const Visit& visit : AroundTip(step, direction)) {
        if (InSameOpGroup(visit.step, step) && mentions_.Has(step, visit.step))
          return matcher_.Link(visit.step, step, evidence);
      }
    }
    const StepId core = UnmentionedCore(step);
    core == kNoStep ? matcher_.Link(tip, step, evidence) : matcher_.Link(core, step, Evidence::kStructure);
  }

  // The one step of its op group that the tip was fused into.
  StepId UnmentionedCore(StepId step) {
    const bool took_activation = old_.kind(tips_[Index(step)]).fuses_as_activation;
    StepId core = kNoStep;
    for (const Visit& visit : AroundTip(step, Direction::kBack)) {
      const bool can_fuse = new_.kind(step).is_anchor() || (took_activation && visit.distance == 1);
      if (!can_fuse || !InSameOpGroup(visit.step, step) || matcher_.before.IsLinked(visit.step)) continue;
      if (core != kNoStep) return kNoStep;
      core = visit.step;
    }
    return core;
  }

  void LinkRest(StepId step) {
    const StepId tip = tips_[Index(step)], core = matcher_.after.Partner(step);
    if (core == tip && mentions_.Of(step).size() == 1) return;
    // The pieces of a decomposition may share an old step. Otherwise an old step that is already linked stays with its
    // link.
    const bool shares = !InSameOpGroup(core, step);
    const auto link = [&](StepId old_step, Evidence evidence, bool may_share) {
      const bool is_other_anchor = old_.kind(old_step).is_anchor() && evidence != Evidence::kRecorded;
      if (old_step == core || is_other_anchor || (!may_share && matcher_.before.IsLinked(old_step))) return;
      matcher_.Link(old_step, step, evidence);
    };
    if (IsRecorded(step)) {
      for (const Mentions::Mention& mention : mentions_.Of(step)) link(mention.step, Evidence::kRecorded, true);
      return;
    }
    link(tip, Evidence::kName, shares);
    for (const Direction direction : {Direction::kBack, Direction::kForward}) {
      const std::span<const Visit> visits = AroundTip(step, direction);
      for (const Visit& visit : visits) {
        if (visit.step != core && !mentions_.Has(step, visit.step)) continue;
        link(visit.step, Evidence::kName, shares);
        if (!matcher_.before.AnyLinked(visit.step, [&](StepId other) { return other == step; })) continue;
        for (Visit between = visit; between.distance > 1;) {
          between = visits[between.parent];
          link(between.step, Evidence::kStructure, false);
        }
      }
    }
  }

  Matcher& matcher_;
  const Mentions& mentions_;
  const Flow &old_, &new_;
  std::vector<StepId> tips_;  // By new step.
  std::vector<bool> is_tip_;  // By old step, for names that were not derived.
};

}  // namespace

void LinkByMentions(Matcher& matcher, const Mentions& mentions) { NameLinker(matcher, mentions).Run(); }

void LinkHelpersByMentions(Matcher& matcher, const Mentions& mentions) {
  for (const StepId step : matcher.after.flow.steps()) {
    if (mentions.Of(step).empty() || !IsHelper(matcher, mentions, step)) continue;
    matcher.Link(TipOf(matcher, mentions, step), step, EvidenceOf(mentions.Of(step)[0]));
  }
}

}  // namespace oplens::matching
