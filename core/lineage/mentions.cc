#include "core/lineage/mentions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "core/lineage/name_index.h"

namespace oplens::matching {

class Mentions::Reader {
 public:
  Reader(Matcher& matcher, Pool<Mention>& mentions)
      : old_(matcher.before.flow),
        new_(matcher.after.flow),
        mentions_(mentions),
        names_(old_, size_t{old_.size()} * 2),
        recorded_(old_, 0),
        separator_(FusedNameSeparator(new_.model())),
        numbers_names_(NumbersRepeatedNames(new_.model().dialect())) {
    for (const auto& [old_root, new_root] : matcher.RootPairs()) old_roots_[new_root] = old_root;
    for (const StepId step : old_.steps()) {
      matcher.Poll();
      IndexNames(step);
    }
    names_.Flush();
    recorded_.Flush();
  }

  void Read(StepId step) {
    step_ = step;
    first_ = mentions_.size();
    const auto old_root = old_roots_.find(new_[step].root);
    root_ = old_root == old_roots_.end() ? PartId{} : old_root->second;
    if (new_.kind(step).family == Family::kOutput) return;
    const NodeId node = new_[step].node;
    if (node != kNoNode) ReadRecorded(node);
    if (mentions_.size() > first_) return;
    const Model& model = new_.model();
    const ValueId result = new_[step].result;
    const string_view own = new_.name(step), result_name = result == kNoValue ? "" : model[model[result].name];
    if (result_name != own) ReadName(result_name, NameIndex::Kind::kValue);
    ReadName(own, NameIndex::Kind::kNode);
  }

 private:
  // Nodes share sets of sources, so that spelling them all out could cost the square of the file's size.
  std::vector<SourceId> RecordedSources(const Model& model, NodeId node) {
    constexpr uint64_t kMostPerStep = 64, kFree = 1 << 16;
    if (sources_read_ > kFree + kMostPerStep * (uint64_t{old_.size()} + new_.size())) return {};
    std::vector<SourceId> sources = model.origins().Sources(model[node].origin);
    sources_read_ += sources.size();
    return sources;
  }

  void IndexNames(StepId step) {
    const Model& model = old_.model();
    const NodeId node = old_[step].node;
    if (node == kNoNode) {
      if (old_.kind(step).family == Family::kInput)
        names_.Add(model[old_[step].result].name, NameIndex::Kind::kValue, step);
      return;
    }

    for (const ValueId value : model.outputs(node)) {
      if (value == kNoValue || model[value].name == model[node].name) continue;
      names_.Add(model[value].name, NameIndex::Kind::kValue, step);
    }
    names_.Add(model[node].name, NameIndex::Kind::kNode, step);
    if (new_.model().origins().size() == 0) return;
    for (const SourceId source : RecordedSources(model, node)) {
      recorded_.Add(model.origins()[source].name, NameIndex::Kind::kNode, step);
    }
  }

  // The sources that the new file records are either the old file's nodes, or what those record in turn.
  void ReadRecorded(NodeId node) {
    const Model& model = new_.model();
    for (const SourceId source : RecordedSources(model, node)) {
      const string_view name = model[model.origins()[source].name];
      std::optional<StepId> found = recorded_.Find(root_, name, NameIndex::Kind::kNode);
      if (!found) found = names_.Find(root_, name, NameIndex::Kind::kNode);
      Add(found.value_or(kNoStep), How::kRecorded);
    }
  }

  void ReadName(string_view name, NameIndex::Kind kind) {
    if (name.empty()) return;
    if (const std::optional<StepId> found = names_.Find(root_, name, kind)) {
      return Add(*found, kind == NameIndex::Kind::kValue ? How::kResult : How::kNamed);
    }
    if (separator_.empty() || name.find(separator_) == string_view::npos)
      return Add(FindStem(name, kind), How::kDerived);
    // The same fusion with something appended, or else the nodes that were fused.
    if (const StepId whole = FindNumbered(name, kind); whole != kNoStep) return Add(whole, How::kDerived);
    constexpr int kMostParts = 256;
    for (const string_view part : absl::StrSplit(name, absl::MaxSplits(separator_, kMostParts))) {
      if (part.empty()) continue;
      const std::optional<StepId> found = names_.Find(root_, part, kind);
      found ? Add(*found, How::kNamed) : Add(FindStem(part, kind), How::kDerived);
    }
  }

  // "Relu" for "Relu2".
  StepId FindNumbered(string_view name, NameIndex::Kind kind) {
    constexpr int kMostDigits = 4;
    for (int i = 0; numbers_names_ && i < kMostDigits && !name.empty() && absl::ascii_isdigit(name.back()); ++i) {
      name.remove_suffix(1);
      if (const std::optional<StepId> found = names_.Find(root_, name, kind)) return *found;
    }
    return kNoStep;
  }

  // "a/add" for "a/add/Conv2D" or "a/add_nchwc", but not for "a/add_1", which is how a namesake is spelled.
  StepId FindStem(string_view name, NameIndex::Kind kind) {
    if (const StepId numbered = FindNumbered(name, kind); numbered != kNoStep) return numbered;
    if (const string_view unprefixed = WithoutAddedPrefix(name); unprefixed.size() < name.size()) {
      if (const std::optional<StepId> found = names_.Find(root_, unprefixed, kind)) return *found;
      name = unprefixed;
    }
    constexpr int kMostCuts = 12;
    size_t end = name.size();
    for (int i = 0; i < kMostCuts; ++i) {
      end = name.substr(0, end).find_last_of("/_:. ");
      if (end == string_view::npos) break;
      const bool is_counted = name[end] != ':' && end + 1 < name.size() && absl::ascii_isdigit(name[end + 1]);
      if (is_counted) continue;
      const std::optional<StepId> found = names_.Find(root_, name.substr(0, end), kind);
      if (!found) continue;
      // The nodes of a loop's body are named after the loop, and are better found through it.
      const bool is_enclosing = *found != kNoStep && (!old_.parts(*found).empty() || old_[*found].is_inlined);
      return is_enclosing && new_.parts(step_).empty() ? kNoStep : *found;
    }
    return kNoStep;
  }

  void Add(StepId old_step, How how) {
    if (old_step == kNoStep) return;
    const OpKind &old_kind = old_.kind(old_step), &new_kind = new_.kind(step_);
    if (old_kind.is_port() && !new_kind.is_port()) return;
    if (old_[old_step].is_inlined != new_[step_].is_inlined) return;
    if (old_[old_step].role == Role::kFixed && new_[step_].role != Role::kFixed &&
        (old_kind.group != new_kind.group || mentions_.size() > first_)) {
      return;
    }
    if (mentions_.size() == first_ || mentions_[mentions_.size() - 1].step != old_step) mentions_.Add({old_step, how});
  }

  const Flow &old_, &new_;
  Pool<Mention>& mentions_;
  NameIndex names_, recorded_;
  absl::flat_hash_map<PartId, PartId> old_roots_;
  string_view separator_;
  bool numbers_names_;
  uint64_t sources_read_ = 0;

  // Of the step being read.
  StepId step_{};
  PartId root_{};
  uint32_t first_ = 0;
};

Mentions::Mentions(Matcher& matcher) {
  Reader reader(matcher, mentions_);
  starts_.reserve(matcher.after.flow.size() + 1);
  starts_.push_back(0);
  for (const StepId step : matcher.after.flow.steps()) {
    matcher.Poll();
    reader.Read(step);
    starts_.push_back(mentions_.size());
  }
}

}  // namespace oplens::matching
