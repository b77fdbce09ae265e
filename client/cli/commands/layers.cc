#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "client/cli/model_argument.h"
#include "client/cli/output/cost_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"
#include "client/cli/trace_file.h"

namespace oplens::cli {
namespace {

constexpr int32_t kUsualTop = 20;

std::string Percent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }
std::string Milliseconds(double microseconds) { return absl::StrFormat("%.3f ms", microseconds / 1000); }

class LayersPrinter {
 public:
  LayersPrinter(Terminal& out, const v1::ListLayersRequest& request)
      : out_(out), table_(out, "", "rrrrr"), by_(request.by()), has_time_(!request.kernels().empty()) {}

  void Add(const v1::ListLayersResponse& page) {
    if (shown_ == 0) {
      first_ = page;
      PrintHeading();
    }
    for (const v1::Layer& layer : page.layers()) AddRow(layer);
    shown_ += page.layers_size();
    if (page.next_page_token().empty()) PrintNotes();
  }

 private:
  void PrintHeading() {
    const v1::Cost& cost = first_.cost();
    out_.Line(absl::StrCat(Count(first_.layer_count(), "layer"), ": ", MacsText(cost), " MACs, ", ParametersText(cost),
                           " parameters", has_time_ ? ", " + Milliseconds(first_.microseconds()) : "", ScopeText(cost)),
              Style::kBold)
        .EndLine();
    std::vector<Cell> row;
    for (const char* name : {"share", has_time_ ? "time" : "", "MACs", "parameters", "activations", "node", "layer"}) {
      row.emplace_back(name, Style::kFaint);
    }
    table_.Add(row);
  }

  void AddRow(const v1::Layer& layer) {
    v1::Cost cost;
    if (layer.has_macs()) cost.set_macs(layer.macs());
    if (layer.has_parameters()) cost.set_parameters(layer.parameters());
    cost.set_macs_formula(layer.macs_formula());
    cost.set_macs_at_least(layer.macs_at_least());
    cost.set_parameters_at_least(layer.parameters_at_least());
    table_.Add({layer.share() > 0 ? Percent(layer.share()) : "",
                has_time_ ? Milliseconds(layer.microseconds()) : "",
                MacsText(cost),
                ParametersText(cost),
                layer.has_activation_bytes() ? Bytes(layer.activation_bytes()) : "unknown",
                {absl::StrCat(layer.node(), " ", layer.op()), Style::kFaint},
                layer.name(),
                {absl::StrJoin(layer.providers(), ", "), Style::kFaint}});
  }

  void PrintNotes() {
    table_.Flush();
    const auto note = [&](const auto&... parts) { out_.Line(absl::StrCat(parts...), Style::kFaint); };
    if (shown_ < first_.layer_count()) note("and ", Number(first_.layer_count() - shown_), " more; --top 0 lists all");
    const v1::Cost& cost = first_.cost();
    const bool has_sizes =
        !cost.macs_formula().empty() || cost.macs_at_least().find_first_not_of("0123456789") != std::string::npos;
    if (by_ == v1::FIGURE_MACS && has_sizes) note("ranked with every open size set to 1; --input-shape sets them");
    for (const std::string& line : GapLines(cost, by_)) out_.Line(line, Style::kWarning);
    if (first_.microseconds_by_order() > 0) {
      note(Percent(first_.microseconds_by_order() / first_.microseconds()),
           " of the time is placed by the order of the run, since those kernels' names say nothing");
    }
    if (first_.unplaced_microseconds() == 0) return;
    out_.EndLine().Line(absl::StrCat(Percent(first_.unplaced_microseconds() / first_.microseconds()),
                                     " of the time belongs to no known layer"),
                        Style::kWarning);
    Table table(out_, "  ", "r");
    for (const v1::KernelTime& kernel : first_.unplaced()) {
      table.Add(
          {Milliseconds(kernel.microseconds()), kernel.op(), kernel.name().empty() ? kernel.node() : kernel.name()});
    }
  }

  Terminal& out_;
  Table table_;
  v1::Figure by_;
  bool has_time_;
  v1::ListLayersResponse first_;
  int32_t shown_ = 0;
};

absl::StatusOr<int32_t> ParseCount(string_view option, const std::string& text, int32_t usual) {
  if (int32_t count = usual; text.empty() || (absl::SimpleAtoi(text, &count) && count >= 0)) return count;
  return absl::InvalidArgumentError(absl::StrCat(option, " takes a whole number, not \"", text, "\""));
}

class LayersCommand final : public Command {
  Usage Describe() override {
    return {
        "layers",
        "Layers ranked by MACs, parameters, activations or measured time",
        {model_.Path(),
         {"--by", "macs|parameters|activations|time", "What to rank by; time with a trace, and otherwise macs", &by_},
         {"--depth", "N", "Sum the layers inside modules at this depth; 1 gives the outermost", &depth_},
         {"--top", "N", "List this many, or with 0 all; 20 unless --json is given", &top_},
         {"--signature", "NAME", "Count a run of this signature", &signature_},
         {"--trace", "FILE", "A profile from ONNX Runtime, onert or LiteRT, or a CSV of node and time", &trace_},
         model_.Sources(),
         model_.Shapes()},
        {"layers net.onnx --by parameters --depth 2", "layers net.onnx --trace onnxruntime_profile.json"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    v1::Figure by = trace_.empty() ? v1::FIGURE_MACS : v1::FIGURE_TIME;
    if (!by_.empty() &&
        (!v1::Figure_Parse("FIGURE_" + absl::AsciiStrToUpper(by_), &by) || by == v1::FIGURE_UNSPECIFIED)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--by takes macs, parameters, activations or time, not \"", by_, "\""));
    }
    if (by == v1::FIGURE_TIME && trace_.empty()) return absl::InvalidArgumentError("--by time needs --trace FILE");
    OPLENS_TRY(depth, ParseCount("--depth", depth_, 0));
    OPLENS_TRY(top, ParseCount("--top", top_, session.json() ? 0 : kUsualTop));
    OPLENS_TRY(request, model_.NewRequest<v1::ListLayersRequest>(session));
    request.set_by(by);
    request.set_depth(depth);
    request.set_top(top);
    request.set_signature(signature_);
    if (!trace_.empty()) {
      OPLENS_TRY(kernels, ReadTrace(trace_));
      request.mutable_kernels()->Add(kernels.begin(), kernels.end());
    }
    LayersPrinter printer(session.out(), request);
    return Answered(session.ShowPages(request, [&](const v1::ListLayersResponse& page) { printer.Add(page); }));
  }

  ModelArgument model_;
  std::string by_;
  std::string depth_;
  std::string top_;
  std::string signature_;
  std::string trace_;
};

}  // namespace

std::unique_ptr<Command> MakeLayersCommand() { return std::make_unique<LayersCommand>(); }

}  // namespace oplens::cli
