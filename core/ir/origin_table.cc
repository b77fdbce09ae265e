#include "core/ir/origin_table.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace oplens {
namespace {

// A composite up to this size is copied into those that contain it. A long chain of call sites over a few sources
// then stays one step deep, where walking it for each of its nodes would be quadratic.
constexpr uint32_t kLargestCopiedSet = 16;

}  // namespace

OriginId OriginTable::Single(const Source& source) {
  return OriginId{records_.Add({.source = SourceId{sources_.Add(source)}})};
}

absl::StatusOr<OriginId> OriginTable::Composite(std::span<const OriginId> members) {
  if (members.empty()) return absl::InvalidArgumentError("a composite origin needs at least one member");
  std::vector<OriginId> united;
  bool flat = true;
  for (const OriginId member : members) {
    if (member == kNoOrigin) continue;
    const Record& record = records_[Index(member)];
    if (record.members.count > 0 && record.flat && record.members.count <= kLargestCopiedSet) {
      const std::span<const OriginId> singles = members_[record.members];
      united.insert(united.end(), singles.begin(), singles.end());
    } else {
      united.push_back(member);
      flat &= record.members.count == 0;
    }
  }
  std::ranges::sort(united);
  united.erase(std::unique(united.begin(), united.end()), united.end());
  if (united.size() <= 1) return united.empty() ? kNoOrigin : united.front();
  return OriginId{records_.Add({.members = members_.AddAll(united), .flat = flat})};
}

OriginId OriginTable::Add(OriginId origin, OriginId added) {
  if (added == kNoOrigin) return origin;
  return *Composite(std::array{origin, added});
}

std::vector<SourceId> OriginTable::Sources(OriginId origin) const {
  if (origin == kNoOrigin) return {};
  std::vector<SourceId> found;
  std::vector<OriginId> pending = {origin};
  absl::flat_hash_set<OriginId> seen;
  while (!pending.empty()) {
    const Record& record = records_[Index(pending.back())];
    pending.pop_back();
    if (record.members.count == 0) found.push_back(record.source);
    for (const OriginId member : members_[record.members]) {
      if (seen.insert(member).second) pending.push_back(member);
    }
  }
  std::ranges::sort(found, {}, [&](SourceId source) { return std::pair((*this)[source].id, source); });
  return found;
}

std::vector<bool> OriginTable::Holding(absl::FunctionRef<bool(const Source&)> wanted) const {
  std::vector<bool> holding;
  for (const Record& record : records_.all()) {
    const auto holds = [&](OriginId member) -> bool { return holding[Index(member)]; };
    holding.push_back(record.members.count == 0 ? wanted((*this)[record.source])
                                                : std::ranges::any_of(members_[record.members], holds));
  }
  return holding;
}

}  // namespace oplens
