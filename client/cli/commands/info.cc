#include <absl/strings/str_join.h>

#include "client/cli/model_argument.h"
#include "client/cli/output/compiled_phrases.h"
#include "client/cli/output/cost_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"

namespace oplens::cli {
namespace {

constexpr int kMostRows = 20;

// A heading with up to `most` rows under it; nothing if there are no items.
template <typename Items, typename AddRow>
void Section(Terminal& out, string_view heading, const Items& items, AddRow add_row, int most = kMostRows,
             string_view alignment = "") {
  if (items.empty()) return;
  out.EndLine().Line(heading, Style::kBold);
  Table table(out, "  ", alignment);
  for (int i = 0; i < std::min(items.size(), most); ++i) add_row(table, items[i]);
  table.Flush();
  if (items.size() > most)
    out.Line(absl::StrCat("  and ", items.size() - most, " more; --json lists all"), Style::kFaint);
}

void AddValue(Table& table, const v1::Value& value) { table.Add({value.name(), value.type(), ValueNotes(value)}); }

void AddSignature(Table& table, const v1::Signature& signature, bool with_cost) {
  const std::string name = signature.graph_name().empty() ? "" : absl::StrCat(" (", signature.graph_name(), ")");
  table.Add({absl::StrCat(signature.name(), " runs graph ", signature.graph(), name)});
  for (const v1::Value& input : signature.inputs()) table.Add({"  in", input.label(), input.type()});
  for (const v1::Value& output : signature.outputs()) table.Add({"  out", output.label(), output.type()});
  if (!with_cost) return;
  table.Add({"  cost", "parameters", ParametersText(signature.cost())});
  table.Add({"  cost", "MACs", MacsText(signature.cost())});
  table.Add({"  cost", "activations", ActivationsText(signature.cost())});
}

void AddOpCount(Table& table, const v1::OpCount& op) {
  const std::string version = op.newest_version() > 0 ? absl::StrCat("version ", op.newest_version()) : "";
  table.Add({Number(op.count()), op.op(), {version, Style::kFaint}, {op.domain(), Style::kFaint}});
}

void AddProperty(Table& table, const v1::Property& property) {
  constexpr size_t kLongestShown = 200;
  const bool shown = !property.text().empty() && property.text().size() <= kLongestShown;
  table.Add({property.name(), shown ? Cell(property.text()) : Cell(Bytes(property.bytes()), Style::kFaint)});
}

void AddFile(Table& table, const v1::RelatedFile& file) {
  table.Add({file.name(), file.problem().empty() ? Cell(Bytes(file.bytes())) : Cell(file.problem(), Style::kBad)});
}

void AddPortNote(Table& table, const v1::PortNote& note) {
  constexpr int kLabelsShown = 4;
  const auto numbers = [](const auto& items) {
    return absl::StrCat(items.size() > 1 ? "[" : "", absl::StrJoin(items, ", "), items.size() > 1 ? "]" : "");
  };
  table.Add({note.value(), absl::StrCat(note.name(), note.content().empty() ? "" : " (" + note.content() + ")")});
  if (!note.description().empty()) table.Add({"", note.description()});
  if (!note.mean().empty())
    table.Add({"", absl::StrCat("normalised as (x - ", numbers(note.mean()), ") / ", numbers(note.deviation()))});
  if (note.labels_file().empty()) return;
  const auto& labels = note.labels();
  table.Add({"", labels.empty()
                     ? absl::StrCat("labels in ", note.labels_file(), ", which is not read")
                     : absl::StrCat(
                           Count(labels.size(), "label"), " in ", note.labels_file(), ": ",
                           absl::StrJoin(labels.begin(), labels.begin() + std::min(labels.size(), kLabelsShown), ", "),
                           labels.size() > kLabelsShown ? ", ..." : "")});
}

void AddCost(Table& table, const v1::Cost& cost) {
  std::vector<std::string> explained;
  const auto add = [&](string_view name, v1::Figure figure, const std::string& text, string_view scope) {
    table.Add({{name, Style::kFaint}, absl::StrCat(text, text == "unknown" ? "" : scope)});
    for (const std::string& line : GapLines(cost, figure)) {
      if (std::ranges::count(explained, line) > 0) continue;
      table.Add({"", {explained.emplace_back(line), Style::kFaint}});
    }
  };
  const std::string scope = ScopeText(cost);
  add("parameters", v1::FIGURE_PARAMETERS, ParametersText(cost), "");
  add("MACs", v1::FIGURE_MACS, MacsText(cost), scope);
  add("activations", v1::FIGURE_ACTIVATIONS, ActivationsText(cost), " at peak" + scope);
}

void PrintFacts(Terminal& out, const v1::Model& model) {
  Table table(out, "  ");
  const auto add = [&](string_view name, const std::string& value, Style style = Style::kPlain) {
    if (!value.empty()) table.Add({{name, Style::kFaint}, {value, style}});
  };
  for (const v1::Container& container : model.containers()) {
    add("inside", absl::StrCat("a ", container.kind(), container.member().empty() ? "" : ", as ", container.member()));
  }
  add("version", model.format_version());
  add("opsets", absl::StrJoin(model.opsets(), ", ", [](std::string* text, const v1::Opset& opset) {
        absl::StrAppend(text, opset.domain(), opset.domain().empty() ? "" : " ", opset.version());
      }));
  add("producer", model.producer());
  add("description", model.description());
  if (model.constant_count() > 0)
    add("constants", absl::StrCat(Number(model.constant_count()), ", ", StorageText(model.constants())));
  AddCost(table, model.cost());
  if (model.recorded_origin_count() > 0) add("origins", "recorded for " + Count(model.recorded_origin_count(), "node"));
  if (model.partial_node_count() > 0) add("partly known", Count(model.partial_node_count(), "node"), Style::kWarning);
  for (const std::string& warning : model.warnings()) add("warning", warning, Style::kWarning);
}

void PrintFaults(Terminal& out, const v1::Model& model) {
  constexpr int kMostExamples = 3;
  if (model.faults().empty()) return;
  int64_t count = 0;
  for (const v1::FaultGroup& group : model.faults()) count += group.count();
  out.EndLine().Write("The file has " + Count(count, "fault"), Style::kBad);
  out.Line("; `oplens support` says whether a runtime survives", Style::kFaint);
  for (const v1::FaultGroup& group : model.faults()) {
    out.Write("  " + group.says()).Line(absl::StrCat("  [", group.kind(), "]"), Style::kFaint);
    const int shown = std::min(group.examples_size(), kMostExamples);
    for (int i = 0; i < shown; ++i) {
      const v1::Fault& fault = group.examples(i);
      out.Line(absl::StrCat("    ", fault.node().empty() ? "" : absl::StrCat(fault.node(), " ", fault.op(), ": "),
                            fault.message()));
    }
    if (group.count() > shown)
      out.Line(absl::StrCat("    and ", Number(group.count() - shown), " more"), Style::kFaint);
  }
  out.EndLine();
}

void Print(Terminal& out, const std::string& path, const v1::Model& model) {
  const std::string graphs = model.graph_count() > 1 ? " in " + Count(model.graph_count(), "graph") : "";
  out.Write(path, Style::kBold)
      .Line(absl::StrCat(": ", model.format(), ", ", Count(model.node_count(), "node"), graphs, ", ",
                         Bytes(model.file_bytes())));
  PrintCompiled(out, model.compiled(), model.node_count());
  PrintFaults(out, model);
  PrintFacts(out, model);
  Section(out, "Inputs", model.inputs(), AddValue);
  Section(out, "Outputs", model.outputs(), AddValue);
  Section(out, "What they mean", model.port_notes(), AddPortNote);
  Section(out, "Signatures", model.signatures(), [&](Table& table, const v1::Signature& signature) {
    AddSignature(table, signature, model.signatures_size() > 1);
  });
  Section(out, "Ops", model.op_counts(), AddOpCount, INT_MAX, "r");
  Section(out, "External data", model.external_files(), AddFile);
  Section(out, "Attached files", model.attachments(), AddFile);
  Section(out, "Metadata", model.properties(), AddProperty);
}

class InfoCommand final : public Command {
  Usage Describe() override {
    return {"info",
            "A model at a glance: faults, inputs, outputs, signatures, ops, sizes and cost",
            {model_.Path(), model_.Shapes()},
            {"info net.tflite", "info net.onnx --input-shape image=1,3,224,224"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_TRY(request, model_.NewRequest<v1::GetModelRequest>(session));
    return Answered(session.Show(request, [&](const v1::Model& model) { Print(session.out(), model_.path(), model); }));
  }

  ModelArgument model_;
};

}  // namespace

std::unique_ptr<Command> MakeInfoCommand() { return std::make_unique<InfoCommand>(); }

}  // namespace oplens::cli
