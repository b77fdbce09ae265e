#include <absl/strings/str_join.h>

#include "core/diff/diff.h"
#include "core/support/place/partitions.h"
#include "oplens/v1/diff.pb.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/versions.h"

namespace oplens::handlers {
namespace {

static_assert(static_cast<int>(Change::Aspect::kOp) == v1::Change::ASPECT_OP &&
              static_cast<int>(Change::Aspect::kFormat) == v1::Change::ASPECT_FORMAT);

void DescribeChanges(std::span<const Change> changes, Repeated<v1::Change>& out) {
  for (const Change& change : changes) {
    v1::Change& described = *out.Add();
    described.set_aspect(static_cast<v1::Change::Aspect>(change.aspect));
    SetText(described.mutable_subject(), change.subject);
    SetText(described.mutable_old_value(), change.old_value);
    SetText(described.mutable_new_value(), change.new_value);
    SetText(described.mutable_note(), change.note);
  }
}

v1::NodeDifference::Kind KindOf(const Diff::Entry& entry) {
  if (entry.old_node == kNoNode) return v1::NodeDifference::KIND_ADDED;
  return entry.new_node == kNoNode ? v1::NodeDifference::KIND_REMOVED : v1::NodeDifference::KIND_CHANGED;
}

void Summarize(const Diff& diff, v1::DiffSummary& out) {
  const auto count = [&](v1::NodeDifference::Kind kind) {
    return static_cast<int32_t>(std::ranges::count(diff.nodes, kind, KindOf));
  };
  out.set_different(!diff.empty() || out.old_coverage().partition_count() != out.new_coverage().partition_count());
  out.set_added_count(count(v1::NodeDifference::KIND_ADDED));
  out.set_removed_count(count(v1::NodeDifference::KIND_REMOVED));
  out.set_changed_count(count(v1::NodeDifference::KIND_CHANGED));
  DescribeChanges(diff.changes, *out.mutable_changes());
  for (const std::string& warning : diff.warnings) SetText(out.add_warnings(), warning);
}

// One of the two models, with its verdicts if a backend was named.
struct Version {
  static absl::StatusOr<Version> Open(Call& call, const std::string& name, const ProfileHandle& profile) {
    OPLENS_TRY(loaded, call.Open(name));
    if (!profile) return Version{loaded};
    OPLENS_TRY(verdicts, Judge(call, *loaded, profile));
    return Version{loaded, std::move(verdicts)};
  }

  const LoadedModel* loaded;
  std::shared_ptr<const Verdicts> verdicts;
};

void DescribeCoverage(const SupportReport& report, v1::Coverage& out) {
  out.set_backend(report.profile().name);
  out.set_node_count(static_cast<int32_t>(report.model().node_count()));
  out.set_supported_count(static_cast<int32_t>(report.count(Verdict::kSupported)));
  if (report.profile().partitioning == Partitioning::kNone) return;
  out.set_partition_count(static_cast<int32_t>(FormPartitions(report).groups.size()));
}

// It holds the profile, so that no other can take its address while that is in the key.
struct CachedDiff {
  ProfileHandle profile;
  Diff diff;
};

absl::StatusOr<CachedDiff> Compare(Call& call, const Version& before, const Version& after,
                                   const ProfileHandle& profile) {
  std::optional<Diff::Reports> reports;
  if (profile) reports.emplace(Diff::Reports{before.verdicts->report, after.verdicts->report});
  OPLENS_TRY(diff, Diff::Between(before.loaded->model(), after.loaded->model(), reports ? &*reports : nullptr,
                                 call.interrupt()));
  return CachedDiff{profile, std::move(diff)};
}

}  // namespace

absl::Status DiffModels(Call& call, const v1::DiffModelsRequest& request, v1::DiffModelsResponse& reply) {
  if (request.baseline().empty()) return absl::InvalidArgumentError("the request names no baseline to compare with");
  ProfileHandle profile;
  if (!request.backend().empty() || request.has_profile()) {
    OPLENS_TRY(chosen, ChooseBackend(call, request.backend(), request.profile()));
    profile = chosen;
  }
  OPLENS_TRY(before, Version::Open(call, request.baseline(), profile));
  OPLENS_TRY(after, Version::Open(call, request.model(), profile));
  const std::string key = absl::StrCat(CacheKeyOf(*before.loaded), " ", reinterpret_cast<uintptr_t>(profile.get()));
  OPLENS_TRY(cached, after.loaded->Derived<CachedDiff>(key, call.interrupt(),
                                                       [&] { return Compare(call, before, after, profile); }));
  const Diff& diff = cached->diff;

  size_t summary_bytes = 0;
  if (request.page_token().empty()) {
    v1::DiffSummary& summary = *reply.mutable_summary();
    if (profile) {
      DescribeCoverage(before.verdicts->report, *summary.mutable_old_coverage());
      DescribeCoverage(after.verdicts->report, *summary.mutable_new_coverage());
    }
    Summarize(diff, summary);
    if (!summary.different() && !diff.warnings.empty()) {
      return absl::FailedPreconditionError(absl::StrCat("cannot tell whether it is the same as ", request.baseline(),
                                                        ": the graphs are, but ", absl::StrJoin(diff.warnings, "; ")));
    }
    summary_bytes = FitInReply(summary);
  }
  v1::NodeDifference out;
  // The first candidate stands for the summary, so that a large one has its page to itself.
  const auto add = [&](uint32_t position) {
    constexpr size_t kSmallSummary = 64 << 10;
    if (position == 0) return summary_bytes < kSmallSummary ? kSkipped : summary_bytes;
    const Diff::Entry& entry = diff.nodes[position - 1];
    out.set_kind(KindOf(entry));
    if (entry.old_node != kNoNode) Identify(before.loaded->model(), entry.old_node, *out.mutable_old_node());
    if (entry.new_node != kNoNode) Identify(after.loaded->model(), entry.new_node, *out.mutable_new_node());
    DescribeChanges(entry.changes, *out.mutable_changes());
    return MoveToList(out, call);
  };
  return FillPage({request, CombineVersions(before.loaded->version(), after.loaded->version())}, diff.nodes.size() + 1,
                  add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
