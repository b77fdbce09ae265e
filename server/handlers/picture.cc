#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include "core/picture/dot.h"
#include "core/picture/model_explorer.h"
#include "core/picture/svg.h"
#include "core/summary/summary.h"
#include "oplens/v1/picture.pb.h"
#include "server/handlers/handlers.h"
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
  if (request.coloring() != v1::COLORING_UNSPECIFIED && !structure.tallies) {
    return absl::InvalidArgumentError("verdicts and partitions need a backend");
  }
  if (request.node().empty() && request.has_depth()) return absl::InvalidArgumentError("a depth needs a node");
  if (!request.node().empty() && request.choice().ByteSizeLong() > 0) {
    return absl::InvalidArgumentError("choose either a scope or a node's neighbourhood, not both");
  }
  return absl::OkStatus();
}

absl::StatusOr<Export> MakeExport(const Call& call, const v1::ExportModelRequest& request, const Structure& structure,
                                  const Paint& paint) {
  const bool is_scope = request.node().empty();
  OPLENS_TRY(view, is_scope ? structure.Scope(request.choice(), kDefaultFill) : structure.Neighborhood(request));
  if (request.format() == v1::PICTURE_FORMAT_MODEL_EXPLORER) {
    return Export{.leaves = LeavesOf(*structure.tree, view), .truncated = view.truncated && !is_scope};
  }
  const Picture picture(*structure.tree, view, *structure.sizes, paint);
  OPLENS_TRY(chunks,
             request.format() == v1::PICTURE_FORMAT_SVG ? WriteSvg(picture, call.interrupt()) : WriteDot(picture));
  return Export{.chunks = std::move(chunks), .truncated = view.truncated};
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
  const uint32_t partition = structure.tallies->Of(*structure.tree, MemberOf(node)).partition;
  if (partition != kNoPartition) note("partition", absl::StrCat(partition));
  if (report.verdict(node) == Verdict::kSupported) return;
  for (int count = 0; const Reason& reason : report.Explain(node)) {
    note(absl::StrCat("reason ", ++count), absl::StrCat(reason.Message(), " [", reason.rule->id, "]"));
  }
}

void NoteSummary(const SymbolTable& symbols, NodeId node, Note note) {
  std::string text = QualifiedOpName(symbols.model(), symbols[symbols.Of(node)]) + "(";
  string_view separator;
  ForEachArg(symbols, symbols.Of(node), [&](string_view label, string_view value) {
    absl::StrAppend(&text, std::exchange(separator, ", "), label, ": ", value);
  });
  note("summary", text += ')');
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
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  OPLENS_TRY(structure, Structure::Open(call, request, *loaded));
  OPLENS_RETURN_IF_ERROR(Check(request, structure));
  const Paint paint{structure.tallies.get(), request.coloring() == v1::COLORING_PARTITIONS};
  OPLENS_TRY(made, loaded->Derived<Export>(KeyOf(request), call.interrupt(),
                                           [&] { return MakeExport(call, request, structure, paint); }));
  reply.set_truncated(made->truncated);
  const auto fill_page = [&](uint32_t count, auto chunk) {
    const auto add = [&](uint32_t index) { return (*reply.add_chunks() = chunk(index)).size(); };
    return FillPage({request, loaded->version()}, count, add, *reply.mutable_next_page_token());
  };
  if (request.format() != v1::PICTURE_FORMAT_MODEL_EXPLORER) {
    return fill_page(made->chunks.size(), [&](uint32_t index) { return made->chunks[index]; });
  }

  OPLENS_TRY(symbols, loaded->Derived<SymbolTable>("", call.interrupt(), [&] { return SymbolTable(loaded->model()); }));
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  Repeated<v1::Origin> origins;
  const auto annotate = [&](NodeId node, Note note) {
    if (structure.verdicts) NoteVerdict(structure, node, note);
    NoteSummary(*symbols, node, note);
    origins.Clear();
    provenance.Describe(node, origins);
    NoteOrigins(origins, note);
  };
  ModelExplorerWriter writer(*structure.tree, made->leaves, paint, annotate);
  return fill_page(writer.chunk_count(), [&](uint32_t index) { return writer.Write(index); });
}

}  // namespace oplens::handlers
