#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include "core/picture/dot.h"
#include "core/picture/model_explorer.h"
#include "core/picture/svg.h"
#include "oplens/v1/picture.pb.h"
#include "server/handlers/diff.h"
#include "server/handlers/handlers.h"
#include "server/handlers/layers.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"
#include "server/handlers/structure.h"

namespace oplens::handlers {
namespace {

constexpr int32_t kDefaultFill = 300;

// What the pages of one export share: a drawing's text, or the nodes for Model Explorer.
struct Export {
  Chunks chunks;
  std::vector<MemberId> leaves;
  bool truncated = false;
};

absl::Status Check(const v1::ExportModelRequest& request, const Structure& structure) {
  if (!v1::PictureFormat_IsValid(request.format()) || !v1::Coloring_IsValid(request.coloring())) {
    return absl::InvalidArgumentError("the format or the colouring is not one that this service knows");
  }
  const v1::Coloring coloring = request.coloring();
  if ((coloring == v1::COLORING_VERDICTS || coloring == v1::COLORING_PARTITIONS) && !structure.tallies) {
    return absl::InvalidArgumentError("verdicts and partitions need a backend");
  }
  if (coloring == v1::COLORING_CHANGES && request.baseline().empty()) {
    return absl::InvalidArgumentError("changes need a baseline");
  }
  const v1::GraphForm form = request.choice().form();
  const bool needs_file = coloring == v1::COLORING_COST || request.format() == v1::PICTURE_FORMAT_MODEL_EXPLORER;
  if (needs_file ? form != v1::GRAPH_FORM_UNSPECIFIED
                 : coloring == v1::COLORING_CHANGES && form == v1::GRAPH_FORM_REWRITTEN) {
    return absl::InvalidArgumentError("this colouring or format is only for the graph as the file has it");
  }
  if (request.node().empty() && request.has_depth()) return absl::InvalidArgumentError("a depth needs a node");
  if (!request.node().empty() && request.choice().ByteSizeLong() > 0) {
    return absl::InvalidArgumentError("choose either a scope or a node's neighbourhood, not both");
  }
  return absl::OkStatus();
}

absl::StatusOr<Paint> PaintShares(Call& call, const v1::ExportModelRequest& request, const Structure& structure) {
  v1::ListLayersRequest question;
  question.set_by(request.figure());
  question.set_signature(request.signature());
  *question.mutable_kernels() = request.kernels();
  OPLENS_TRY(costed, CostedModel::Open(call, request, *structure.loaded));
  const auto make = [&]() -> absl::StatusOr<Sums<Share>> {
    OPLENS_TRY(ranking, RankNodes(question, costed.model()));
    return SumShares(*structure.tree, ranking);
  };
  OPLENS_TRY(shares, structure.loaded->Derived<Sums<Share>>(structure.key + question.SerializeAsString(),
                                                            call.interrupt(), make));
  return Paint{.shares = shares};
}

// Adds the other model's version to `version`.
absl::StatusOr<Paint> PaintChanges(Call& call, const v1::ExportModelRequest& request, const Structure& structure,
                                   uint64_t& version) {
  OPLENS_TRY(before, call.Open(request.baseline()));
  OPLENS_TRY(after, call.Open(request.model()));
  version = CombineVersions(CombineVersions(before->version(), after->version()), version);
  const bool shows_old = request.choice().form() == v1::GRAPH_FORM_BASELINE;
  const auto make = [&]() -> absl::StatusOr<Sums<ChangeCount>> {
    OPLENS_TRY(diff, DiffOf(call, *before, *after));
    OPLENS_TRY(old_tree, HierarchyOf(call, *before, request.choice().outline()));
    return shows_old ? SumChanges(*old_tree, *diff) : SumChanges(*old_tree, *structure.tree, *diff);
  };
  const std::string key = absl::StrCat(structure.key, shows_old, " ", before->cache_key(), " ", after->cache_key());
  OPLENS_TRY(changes, structure.loaded->Derived<Sums<ChangeCount>>(key, call.interrupt(), make));
  return Paint{.changes = changes};
}

absl::StatusOr<Paint> ChoosePaint(Call& call, const v1::ExportModelRequest& request, const Structure& structure,
                                  uint64_t& version) {
  if (request.coloring() == v1::COLORING_COST) return PaintShares(call, request, structure);
  if (request.coloring() == v1::COLORING_CHANGES) return PaintChanges(call, request, structure, version);
  return Paint{.tallies = structure.tallies, .by_partition = request.coloring() == v1::COLORING_PARTITIONS};
}

absl::StatusOr<Export> MakeExport(const v1::ExportModelRequest& request, const Structure& structure,
                                  const Paint& paint) {
  const bool is_scope = request.node().empty();
  const auto stands_out = [&](MemberId member) { return paint.StandsOut(member); };
  OPLENS_TRY(view,
             is_scope ? structure.Scope(request.choice(), kDefaultFill, stands_out) : structure.Neighborhood(request));
  if (request.format() == v1::PICTURE_FORMAT_MODEL_EXPLORER) {
    return Export{.leaves = LeavesOf(*structure.tree, view), .truncated = view.truncated && !is_scope};
  }
  const Picture picture(*structure.tree, view, *structure.sizes, paint);
  return Export{.chunks = request.format() == v1::PICTURE_FORMAT_SVG ? WriteSvg(picture) : WriteDot(picture),
                .truncated = view.truncated};
}

std::string KeyOf(v1::ExportModelRequest request) {
  request.clear_page_size();
  request.clear_page_token();
  return request.SerializeAsString();
}

using Note = ModelExplorerWriter::Note;

void NoteVerdict(const Structure& structure, NodeId node, Note note) {
  const SupportReport& report = structure.verdicts->report;
  note("verdict", VerdictWord(report.verdict(node)));
  const uint32_t partition = (*structure.tallies)[MemberOf(node)].partition;
  if (partition != kNoPartition) note("partition", absl::StrCat(partition));
  if (report.verdict(node) == Verdict::kSupported) return;
  for (int count = 0; const Reason& reason : report.Explain(node)) {
    note(absl::StrCat("reason ", ++count), absl::StrCat(reason.Message(), " [", reason.rule->id, "]"));
  }
}

void NoteOrigins(const Repeated<v1::Origin>& origins, Note note) {
  for (int count = 0; const v1::Origin& origin : origins) {
    const std::string evidence =
        absl::AsciiStrToLower(absl::StripPrefix(Evidence_Name(origin.evidence()), "EVIDENCE_"));
    note(absl::StrCat("origin ", ++count),
         absl::StrCat(origin.name(), origin.evidence() == v1::EVIDENCE_RECORDED ? " (" : " (inferred by ", evidence,
                      ")"));
  }
}

}  // namespace

absl::Status ExportModel(Call& call, const v1::ExportModelRequest& request, v1::ExportModelResponse& reply) {
  OPLENS_TRY(structure, Structure::Open(call, request));
  OPLENS_RETURN_IF_ERROR(Check(request, structure));
  const LoadedModel* loaded = structure.loaded;
  uint64_t version = loaded->version();
  OPLENS_TRY(paint, ChoosePaint(call, request, structure, version));
  OPLENS_TRY(made, loaded->Derived<Export>(absl::StrCat(call.OpenedKey(), KeyOf(request)), call.interrupt(),
                                           [&] { return MakeExport(request, structure, paint); }));
  reply.set_truncated(made->truncated);
  const auto fill_page = [&](uint32_t count, auto chunk) {
    const auto add = [&](uint32_t index) { return (*reply.add_chunks() = chunk(index)).size(); };
    return FillPage({request, version}, count, add, *reply.mutable_next_page_token());
  };
  if (request.format() != v1::PICTURE_FORMAT_MODEL_EXPLORER) {
    return fill_page(made->chunks.size(), [&](uint32_t index) { return made->chunks[index]; });
  }

  OPLENS_TRY(symbols, loaded->Derived<SymbolTable>("", call.interrupt(), [&] { return SymbolTable(loaded->model()); }));
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  Repeated<v1::Origin> origins;
  const auto annotate = [&](NodeId node, Note note) {
    if (structure.verdicts) NoteVerdict(structure, node, note);
    note("summary", SummaryLine(*symbols, node));
    origins.Clear();
    provenance.Describe(node, origins);
    NoteOrigins(origins, note);
  };
  ModelExplorerWriter writer(*structure.tree, made->leaves, paint, annotate);
  return fill_page(writer.chunk_count(), [&](uint32_t index) { return writer.Write(index); });
}

}  // namespace oplens::handlers
