#include "server/handlers/diff.h"

#include <absl/strings/str_join.h>

#include <array>

#include "core/ir/ir_text.h"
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
              static_cast<int>(Change::Aspect::kOther) == v1::Change::Aspect_MAX &&
              static_cast<int>(Diff::Group::kWeights) == v1::NodeDifference::GROUP_WEIGHTS);

// Of layers and of weights. The lists of a summary are not paged.
constexpr size_t kMostListed = 1000;

template <typename T>
std::span<const T> Listed(const std::vector<T>& items) {
  return std::span(items).first(std::min(items.size(), kMostListed));
}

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

void CountAspects(const Diff& diff, v1::DiffSummary& out) {
  std::array<int32_t, Change::kAspectLimit> node_counts{};
  for (const Diff::Entry& entry : diff.nodes) {
    Aspects seen;
    for (const Change& change : entry.changes) {
      if (!seen.Has(change.aspect)) ++node_counts[Index(change.aspect)];
      seen.Add(change.aspect);
    }
  }
  for (size_t i = 1; i < node_counts.size(); ++i) {
    const auto others = std::ranges::count(diff.changes, static_cast<Change::Aspect>(i), &Change::aspect);
    if (node_counts[i] + others == 0) continue;
    v1::AspectCount& count = *out.add_aspects();
    count.set_aspect(static_cast<v1::Change::Aspect>(i));
    count.set_node_count(node_counts[i]);
    count.set_model_count(static_cast<int32_t>(others));
  }
}

void DescribeLayer(const Diff::Layer& layer, v1::LayerDifference& out) {
  SetText(out.mutable_name(), layer.name);
  out.set_added_count(static_cast<int32_t>(layer.added));
  out.set_removed_count(static_cast<int32_t>(layer.removed));
  out.set_changed_count(static_cast<int32_t>(layer.changed));
  for (size_t i = 1; i < Change::kAspectLimit; ++i) {
    if (layer.aspects.Has(static_cast<Change::Aspect>(i))) out.add_aspects(static_cast<v1::Change::Aspect>(i));
  }
}

void DescribeQuantization(const Model& model, const QuantizationReport& report, v1::QuantizationReport& out) {
  out.set_quantized_count(static_cast<int32_t>(report.quantized_count));
  out.set_weights_only_count(static_cast<int32_t>(report.weights_only_count));
  out.set_float_count(static_cast<int32_t>(report.float_count));
  out.set_float_weights_count(static_cast<int32_t>(report.float_weights.size()));
  out.set_quantized_weights_count(static_cast<int32_t>(report.quantized_weights.size()));
  for (const QuantizationReport::FloatOp& op : Listed(report.float_ops)) {
    v1::FloatOp& described = *out.add_float_ops();
    Identify(model, op.first, *described.mutable_first());
    described.set_op(described.first().op());
    described.set_count(static_cast<int32_t>(op.count));
  }
  for (const QuantizationReport::FloatWeights& weights : Listed(report.float_weights)) {
    v1::FloatWeights& described = *out.add_float_weights();
    Identify(model, weights.node, *described.mutable_node());
    SetText(described.mutable_type(), TypeText(model, weights.type));
    described.set_bytes(static_cast<int64_t>(weights.bytes));
  }
  for (const QuantizationReport::QuantizedWeights& weights : Listed(report.quantized_weights)) {
    v1::WeightError& described = *out.add_weight_errors();
    Identify(model, weights.node, *described.mutable_node());
    SetText(described.mutable_source(), weights.source);
    SetText(described.mutable_type(), weights.type);
    SetText(described.mutable_note(), weights.note);
    if (!weights.error) continue;
    described.set_relative_error(weights.error->relative);
    described.set_largest_error(weights.error->largest);
  }
}

void Summarize(const Diff& diff, const Model& new_model, Aspects ignored, v1::DiffSummary& out) {
  const auto count = [&](v1::NodeDifference::Kind kind) {
    return static_cast<int32_t>(std::ranges::count(diff.nodes, kind, KindOf));
  };
  const bool has_other_partitions = out.old_coverage().partition_count() != out.new_coverage().partition_count();
  const bool has_other_outcome = out.old_coverage().outcome() != out.new_coverage().outcome();
  out.set_different(!diff.empty() ||
                    ((has_other_partitions || has_other_outcome) && !ignored.Has(Change::Aspect::kVerdict)));
  out.set_added_count(count(v1::NodeDifference::KIND_ADDED));
  out.set_removed_count(count(v1::NodeDifference::KIND_REMOVED));
  out.set_changed_count(count(v1::NodeDifference::KIND_CHANGED));
  DescribeChanges(diff.changes, *out.mutable_changes());
  for (const std::string& warning : diff.warnings) SetText(out.add_warnings(), warning);
  out.set_weights_only_count(
      static_cast<int32_t>(std::ranges::count(diff.nodes, Diff::Group::kWeights, &Diff::Entry::group)));
  CountAspects(diff, out);
  out.set_layer_count(static_cast<int32_t>(diff.layers.size()));
  for (const Diff::Layer& layer : Listed(diff.layers)) DescribeLayer(layer, *out.add_layers());
  if (diff.quantization) DescribeQuantization(new_model, *diff.quantization, *out.mutable_quantization());
}

// One of the two models, with its verdicts if a backend was named.
struct Version {
  static absl::StatusOr<Version> Open(Call& call, const std::string& name, const Repeated<v1::InputShape>& shapes,
                                      const StackHandle& stack) {
    OPLENS_TRY(loaded, call.Open(name, shapes));
    if (!stack) return Version{loaded};
    OPLENS_TRY(verdicts, Judge(call, *loaded, stack));
    return Version{loaded, std::move(verdicts)};
  }

  const LoadedModel* loaded;
  std::shared_ptr<const Verdicts> verdicts;
};

void DescribeCoverage(const SupportReport& report, v1::Coverage& out) {
  out.set_backend(report.stack().name);
  out.set_outcome(ToProto(report.outcome()));
  out.set_node_count(static_cast<int32_t>(report.model().node_count()));
  out.set_supported_count(static_cast<int32_t>(report.count(Verdict::kSupported)));
  if (report.profile().partitioning == Partitioning::kNone) return;
  out.set_partition_count(static_cast<int32_t>(FormPartitions(report).running_count));
}

// It holds the stack, so that no other can take its address while that is in the key.
struct CachedDiff {
  StackHandle stack;
  Diff diff;
};

absl::StatusOr<CachedDiff> Compare(Call& call, const Version& before, const Version& after, const StackHandle& stack,
                                   Aspects ignored) {
  std::optional<Diff::Reports> reports;
  if (stack) reports.emplace(Diff::Reports{before.verdicts->report, after.verdicts->report});
  OPLENS_TRY(diff, Diff::Between(before.loaded->model(), after.loaded->model(), reports ? &*reports : nullptr, ignored,
                                 call.interrupt()));
  return CachedDiff{stack, std::move(diff)};
}

absl::StatusOr<std::shared_ptr<const Diff>> CompareOnce(Call& call, const Version& before, const Version& after,
                                                        const StackHandle& stack, Aspects ignored) {
  const std::string key =
      absl::StrCat(CacheKeyOf(*before.loaded), " ", stack ? CacheKeyOf(*stack) : "", " ", ignored.bits());
  OPLENS_TRY(cached, after.loaded->Derived<CachedDiff>(key, call.interrupt(),
                                                       [&] { return Compare(call, before, after, stack, ignored); }));
  return std::shared_ptr<const Diff>(cached, &cached->diff);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Diff>> DiffOf(Call& call, const LoadedModel& before, const LoadedModel& after) {
  return CompareOnce(call, {&before}, {&after}, nullptr, {});
}

absl::Status DiffModels(Call& call, const v1::DiffModelsRequest& request, v1::DiffModelsResponse& reply) {
  if (request.baseline().empty()) return absl::InvalidArgumentError("the request names no baseline to compare with");
  Aspects ignored;
  for (const int aspect : request.ignored_aspects()) {
    if (aspect <= 0 || aspect > v1::Change::Aspect_MAX) {
      return absl::InvalidArgumentError(absl::StrCat("ignored_aspects holds ", aspect, ", which is no aspect"));
    }
    ignored.Add(static_cast<Change::Aspect>(aspect));
  }
  // Against weights of the caller's choosing, the size of a difference gives the server's away.
  if (call.IsLent(request.model()) || call.IsLent(request.baseline())) {
    OPLENS_RETURN_IF_ERROR(call.CheckMayReadWeights("a comparison with a model of your own shows weights"));
  }
  StackHandle stack;
  if (!request.backend().empty() || request.has_profile()) {
    OPLENS_TRY(chosen, ChooseBackend(call, request.backend(), request.profile()));
    stack = chosen;
  }
  OPLENS_TRY(before, Version::Open(call, request.baseline(), request.input_shapes(), stack));
  OPLENS_TRY(after, Version::Open(call, request.model(), request.input_shapes(), stack));
  OPLENS_TRY(cached, CompareOnce(call, before, after, stack, ignored));
  const Diff& diff = *cached;

  size_t summary_bytes = 0;
  if (request.page_token().empty()) {
    v1::DiffSummary& summary = *reply.mutable_summary();
    if (stack) {
      DescribeCoverage(before.verdicts->report, *summary.mutable_old_coverage());
      DescribeCoverage(after.verdicts->report, *summary.mutable_new_coverage());
    }
    Summarize(diff, after.loaded->model(), ignored, summary);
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
    out.set_group(static_cast<v1::NodeDifference::Group>(entry.group));
    if (entry.old_node != kNoNode) Identify(before.loaded->model(), entry.old_node, *out.mutable_old_node());
    if (entry.new_node != kNoNode) Identify(after.loaded->model(), entry.new_node, *out.mutable_new_node());
    DescribeChanges(entry.changes, *out.mutable_changes());
    return MoveToList(out, call);
  };
  return FillPage({request, CombineVersions(before.loaded->version(), after.loaded->version())}, diff.nodes.size() + 1,
                  add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
