#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"
#include "client/cli/output/cost_phrases.h"
#include "client/cli/output/origin_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"

namespace oplens::cli {
namespace {

using Values = google::protobuf::RepeatedPtrField<v1::Value>;

void AddRow(Table& table, const v1::Node& node) {
  constexpr int kMostTypes = 3;
  const Values& values = node.kind() == v1::NODE_KIND_OUTPUT ? node.inputs() : node.outputs();
  std::string types;
  for (int i = 0; i < std::min(values.size(), kMostTypes); ++i) {
    absl::StrAppend(&types, i ? ", " : "", values[i].type().empty() ? "?" : values[i].type());
  }
  if (values.size() > kMostTypes) types += ", ...";
  const bool is_operator = node.kind() == v1::NODE_KIND_OPERATOR;
  table.Add({{is_operator ? Address(node) : "", Style::kFaint},
             {node.op(), is_operator ? Style::kBold : Style::kFaint},
             types,
             node.name(),
             {node.state() == v1::STATE_PARTIAL ? "(partly known)" : "", Style::kWarning}});
}

void PrintValues(Terminal& out, string_view heading, const Values& values, bool with_producer) {
  if (values.empty()) return;
  out.EndLine().Line(heading, Style::kBold);
  Table table(out, "  ");
  for (const v1::Value& value : values) {
    const bool omitted = value.name().empty() && value.type().empty();
    const std::string producer = with_producer && !value.producer().empty() ? "  from " + value.producer() : "";
    table.Add({value.label(), omitted ? Cell("omitted", Style::kFaint) : Cell(value.type()), value.name() + producer});
    if (const std::string notes = ValueNotes(value); !notes.empty()) table.Add({"", "", {notes, Style::kFaint}});
  }
}

void PrintCost(Terminal& out, const v1::Cost& cost) {
  if (cost.has_parameters() && cost.parameters() == 0 && cost.has_macs() && cost.macs() == 0) return;
  const bool is_assumed = cost.macs() > 0 && !cost.assumed_shapes().empty();
  out.Line(absl::StrCat(ParametersText(cost), cost.parameters() == 1 ? " parameter, " : " parameters, ", MacsText(cost),
                        cost.macs() == 1 ? " MAC" : " MACs", is_assumed ? ", for " + cost.assumed_shapes() : ""),
           Style::kFaint);
  for (const v1::Figure figure : {v1::FIGURE_PARAMETERS, v1::FIGURE_MACS}) {
    for (const std::string& line : GapLines(cost, figure)) out.Line("  " + line, Style::kFaint);
  }
}

void PrintDetail(Terminal& out, const v1::Node& node) {
  out.Write(Address(node) + "  ").Write(node.qualified_op(), Style::kBold);
  if (node.version() > 0) out.Write(absl::StrCat(" version ", node.version()), Style::kFaint);
  out.Line("  " + node.name());
  for (const std::string& comment : node.comments()) out.Line("partly known: " + comment, Style::kWarning);
  if (node.truncated()) out.Line("too large to show whole", Style::kWarning);
  if (!node.classes().empty()) out.Line(absl::StrJoin(node.classes(), ", "), Style::kFaint);
  PrintCost(out, node.cost());
  PrintValues(out, "Inputs", node.inputs(), true);
  if (!node.control_inputs().empty()) {
    out.EndLine().Line("Runs after", Style::kBold).Line("  " + absl::StrJoin(node.control_inputs(), ", "));
  }
  PrintValues(out, "Outputs", node.outputs(), false);
  if (!node.attributes().empty()) {
    out.EndLine().Line("Options", Style::kBold);
    Table table(out, "  ");
    for (const v1::Field& attribute : node.attributes()) table.Add({attribute.name(), attribute.value()});
  }
  if (!node.origins().empty()) {
    out.EndLine().Line("Origins", Style::kBold);
    Table table(out, "  ");
    for (const v1::Origin& origin : node.origins()) {
      table.Add({NameText(origin), {EvidenceText(origin.evidence()), Style::kFaint}, PlaceText(origin)});
    }
  }
}

class NodesCommand final : public Command {
  Usage Describe() override {
    return {"nodes",
            "What each node is; give NODE for everything about one",
            {model_.Path(),
             {"NODE", "", "GRAPH:INDEX, or a name", &node_},
             {"--op", "OP", "Only this op; repeat for any of several", &ops_},
             {"--class", "CLASS", "Only this class, such as convolution; repeatable", &classes_},
             {"--name", "REGEX", "Only names that hold this RE2 pattern", filter_.mutable_name_pattern()},
             {"--scope", "PATH", "Only under this name scope or module", filter_.mutable_scope()},
             {"--type", "TYPE", "Only with an input or output of this element type; repeatable", &types_},
             {"--origin", "NAME", "Only from this source op or layer", filter_.mutable_origin()},
             {"--graph", "GRAPH", "Only in this graph, by number or name", filter_.mutable_graph()},
             {"--verdict", "VERDICT", "Only supported, unsupported or unknown on --backend; repeatable", &verdicts_},
             {"--backend", "NAME|FILE", "The backend for --verdict", &backend_},
             {"--virtual", "", "Also list inputs, constants and outputs", &virtual_},
             model_.Shapes()},
            {"nodes net.tflite", "nodes net.tflite 0:3", "nodes net.onnx --class convolution --scope layer1"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    filter_.mutable_ops()->Add(ops_.begin(), ops_.end());
    filter_.mutable_classes()->Add(classes_.begin(), classes_.end());
    filter_.mutable_element_types()->Add(types_.begin(), types_.end());
    if (!backend_.empty()) OPLENS_RETURN_IF_ERROR(SetBackend(backend_, filter_));
    for (const std::string& name : verdicts_) {
      v1::Verdict verdict;
      if (!v1::Verdict_Parse("VERDICT_" + absl::AsciiStrToUpper(name), &verdict)) {
        return absl::InvalidArgumentError(
            absl::StrCat("--verdict ", name, ": expected supported, unsupported or unknown"));
      }
      filter_.add_verdicts(verdict);
    }
    return Answered(node_.empty() ? List(session) : ShowOne(session));
  }

  absl::Status List(Session& session) {
    OPLENS_TRY(request, model_.NewRequest<v1::ListNodesRequest>(session));
    *request.mutable_filter() = filter_;
    request.set_include_virtual(virtual_);
    request.set_view(session.json() ? v1::NODE_VIEW_FULL : v1::NODE_VIEW_BASIC);
    Table table(session.out());
    bool any = false;
    return session.ShowPages(request, [&](const v1::ListNodesResponse& page) {
      for (const v1::Node& node : page.nodes()) AddRow(table, node);
      any |= !page.nodes().empty();
      if (!any && page.next_page_token().empty()) session.out().Line("no nodes match", Style::kFaint);
    });
  }

  absl::Status ShowOne(Session& session) {
    if (filter_.ByteSizeLong() > 0) return absl::InvalidArgumentError("give either a node or filters, not both");
    OPLENS_TRY(request, model_.NewRequest<v1::GetNodeRequest>(session));
    request.set_node(node_);
    OPLENS_TRY(node, session.client().Call(request));
    // The JSON is a list either way, so that scripts need one path.
    v1::ListNodesResponse list;
    *list.add_nodes() = node;
    session.json() ? WriteJson(session.out(), list) : PrintDetail(session.out(), node);
    return absl::OkStatus();
  }

  ModelArgument model_;
  std::string node_;
  v1::NodeFilter filter_;
  std::vector<std::string> ops_;
  std::vector<std::string> classes_;
  std::vector<std::string> types_;
  std::vector<std::string> verdicts_;
  std::string backend_;
  bool virtual_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeNodesCommand() { return std::make_unique<NodesCommand>(); }

}  // namespace oplens::cli
