// The steps of HierarchyBuilder that only an outline has.
#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>

#include "core/ir/tensor_data.h"
#include "core/structure/auxiliary.h"
#include "core/structure/hierarchy_builder.h"

namespace oplens {
namespace {

struct Repetition {
  size_t length() const { return period * count; }

  size_t period = 1;
  size_t count = 1;
};

// The longest run of equal blocks at the start, and of those the one with the shortest block.
Repetition FindRepetition(std::span<const uint64_t> items) {
  constexpr size_t kLongestPeriod = 64;
  Repetition best;
  for (size_t period = 1; period <= std::min(kLongestPeriod, items.size() / 2); ++period) {
    const std::span<const uint64_t> later = items.subspan(period);
    const Repetition found = {period, 1 + (std::ranges::mismatch(later, items).in1 - later.begin()) / period};
    if (found.count > 1 && found.length() > best.length()) best = found;
  }
  return best;
}

// "layer" for "encoder/layer12". Blocks with different names, such as "query" and "key", are not repeats.
std::string StemOf(string_view path) {
  std::string stem;
  for (const char byte : path) {
    if (!absl::ascii_isdigit(byte) && byte != '_' && byte != '.') stem += byte;
  }
  return stem;
}

// The nodes at the start of `places` that follow one another in the file. A run around a module would feed the module
// and be fed by it.
size_t CountLooseNodes(const Hierarchy& tree, std::span<const MemberId> members, std::span<const size_t> places) {
  size_t count = 0;
  for (; count < places.size() && tree.is_node(members[places[count]]); ++count) {
    const uint32_t node = Index(members[places[count]]);
    const auto between = IdRange<MemberId>(count > 0 ? Index(members[places[count - 1]]) + 1 : node, node);
    if (!std::ranges::all_of(between, [&](MemberId other) { return tree.is_auxiliary(other); })) break;
  }
  return count;
}

}  // namespace

void HierarchyBuilder::TakeFingerprints() {
  tree_.is_auxiliary_ = FindAuxiliaryNodes(model_);
  fingerprints_.resize(tree_.member_count());
  for (const NodeId node : model_.nodes()) {
    if (tree_.is_auxiliary_[Index(node)]) continue;
    uint64_t print = absl::HashOf(model_[model_.op(node).name]);
    for (const ValueId input : model_.inputs(node)) {
      const MemberId source = tree_.SourceOf(input);
      const bool is_fixed = input != kNoValue && (source == kNoMember || tree_.is_auxiliary(source));
      if (is_fixed) print = absl::HashOf(print, DenseBytes(model_, model_[input].type));
    }
    for (MemberId member = MemberOf(node); member != kNoMember; member = parent(member)) {
      fingerprints_[Index(member)] += print;
      if (tree_.is_group(member)) ++group(member).main_nodes;
    }
  }
}

// A language model has an input and an output for each layer's cache, all of one type.
void HierarchyBuilder::GatherPorts(MemberId id) {
  constexpr size_t kFewest = 4;
  const auto is_port = [&](MemberId member) { return !tree_.is_node(member) && !tree_.is_group(member); };
  const auto key_of = [&](MemberId port) { return std::pair(tree_.kind(port), model_[tree_.port(port).value].type); };
  absl::flat_hash_map<std::pair<MemberKind, TypeId>, std::vector<MemberId>> alike;
  for (const MemberId member : tree_.members(id)) {
    if (is_port(member) && key_of(member).second != kUnknownType) alike[key_of(member)].push_back(member);
  }
  absl::erase_if(alike, [&](const auto& entry) { return entry.second.size() < kFewest; });
  if (alike.empty()) return;

  std::vector<MemberId> level;
  for (const MemberId member : std::vector(tree_.members(id).begin(), tree_.members(id).end())) {
    const auto found = is_port(member) ? alike.find(key_of(member)) : alike.end();
    if (found == alike.end()) {
      level.push_back(member);
    } else if (const std::vector<MemberId>& ports = found->second; member == ports[0]) {
      tree_.members_.insert(tree_.members_.end(), ports.begin(), ports.end());
      level.push_back(AddRange(id, absl::StrCat("/.#", level.size()), std::span(tree_.members_).last(ports.size())));
      group(level.back()).repeats = ports.size();
    }
  }
  SetMembers(id, level);
}

void HierarchyBuilder::Gather(MemberId id) {
  constexpr size_t kCrowded = 12, kLong = 40;
  constexpr uint32_t kSmallestBlock = 6, kShortestLooseRun = 3;

  // The members that count, and where each is among all.
  const std::span<const MemberId> members = tree_.members(id);
  std::vector<size_t> places;
  std::vector<uint64_t> prints;
  size_t loose_nodes = 0;
  for (size_t place = 0; place < members.size(); ++place) {
    const MemberId member = members[place];
    const bool is_scope = tree_.kind(member) == MemberKind::kScope;
    if (!(is_scope || tree_.is_node(member)) || tree_.is_auxiliary(member)) continue;
    places.push_back(place);
    prints.push_back(absl::HashOf(fingerprints_[Index(member)], is_scope ? StemOf(group(member).path) : ""));
    loose_nodes += !is_scope;
  }
  const auto is_node = [&](size_t place) { return tree_.is_node(members[place]); };
  const auto is_worth_it = [&](std::span<const size_t> block) {
    uint32_t nodes = 0;
    for (const size_t place : block) nodes += tree_.main_nodes(members[place]);
    return nodes >= kSmallestBlock && (places.size() > kLong || !std::ranges::all_of(block, is_node));
  };
  // Where modules do most of the work, the nodes between them should not push them off the screen.
  const bool gathers_loose = places.size() > kCrowded && 4 * loose_nodes < group(id).main_nodes;

  std::vector<MemberId> level;
  size_t done = 0;
  for (size_t next = 0; next < places.size();) {
    const std::span<const size_t> rest = std::span(places).subspan(next);
    Repetition run = FindRepetition(std::span(prints).subspan(next));
    if (run.count == 1 || !is_worth_it(rest.first(run.period))) {
      const size_t loose = gathers_loose ? CountLooseNodes(tree_, members, rest) : 0;
      if (loose < kShortestLooseRun) {
        next += std::max<size_t>(1, run.length() / 2);
        continue;
      }
      run = {loose, 1};
    }
    const uint32_t repeats = run.count > 1 ? run.count : 0;
    if (run.length() == places.size()) {
      group(id).repeats = repeats;
      return;
    }
    const size_t end = rest[run.length() - 1] + 1;
    std::ranges::copy(members.subspan(done, rest[0] - done), std::back_inserter(level));
    level.push_back(AddRange(id, absl::StrCat("/.=", next), members.subspan(rest[0], end - rest[0])));
    group(level.back()).repeats = repeats;
    done = end;
    next += run.length();
  }
  if (level.empty()) return;
  std::ranges::copy(members.subspan(done), std::back_inserter(level));
  SetMembers(id, level);
}

}  // namespace oplens
