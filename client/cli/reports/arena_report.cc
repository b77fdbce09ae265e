#include "client/cli/reports/arena_report.h"

#include <ranges>

#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"
#include "client/cli/output/verdict_phrases.h"

namespace oplens::cli {
namespace {

void PrintPeak(Terminal& out, const v1::TensorArena& arena) {
  constexpr int kBuffersShown = 5;
  if (arena.peak_buffers().empty()) return;
  out.Line(arena.peak_node().empty()
               ? "  Alive at the peak, before the first node:"
               : absl::StrCat("  Alive at the peak, in ", arena.peak_op(), " (", arena.peak_node(), "):"));
  {
    Table table(out, "    ", "r");
    for (const v1::ArenaBuffer& buffer : arena.peak_buffers() | std::views::take(kBuffersShown)) {
      v1::NodeVerdict writer;
      *writer.mutable_origins() = buffer.origins();
      table.Add({Bytes(buffer.bytes()),
                 buffer.type().empty() ? "scratch" : buffer.type(),
                 buffer.node().empty() ? "" : absl::StrCat(buffer.node(), " ", buffer.op()),
                 {buffer.origins().empty() ? buffer.name() : LayersText(writer), Style::kFaint}});
    }
  }
  if (const int more = arena.peak_buffer_count() - kBuffersShown; more > 0) {
    out.Line(absl::StrCat("    and ", Number(more), " more"), Style::kFaint);
  }
}

}  // namespace

void PrintArena(Terminal& out, const v1::SupportSummary& summary) {
  const v1::TensorArena& arena = summary.arena();
  if (!summary.has_arena() || (!arena.has_bytes32() && summary.outcome() == v1::OUTCOME_FAILS)) return;
  out.EndLine().Write("Tensor arena", Style::kBold);
  if (!arena.has_bytes32()) {
    out.Line("  unknown: " + arena.unknown_because());
    return;
  }
  out.Line(absl::StrCat("  ", Number(arena.bytes32()), " bytes on a 32-bit target, ", Number(arena.bytes64()),
                        " on a 64-bit one, with ", arena.kernels()));
  out.Line(absl::StrCat("  ", Bytes(arena.planned_bytes()), " for tensors",
                        arena.has_offline_plan() ? " by the file's offline plan" : "", ", ",
                        Bytes(arena.persistent_bytes()), " for the runtime's and kernels' own data"));
  PrintPeak(out, arena);
}

}  // namespace oplens::cli
