#include "client/cli/model_argument.h"
#include "client/cli/output/origin_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"

namespace oplens::cli {
namespace {

void AddRows(Table& table, const v1::NodeOrigins& node) {
  const std::string address = Address(node);
  if (node.origins().empty())
    table.Add({{address, Style::kFaint}, {node.op(), Style::kBold}, {"unknown", Style::kWarning}});
  for (bool first = true; const v1::Origin& origin : node.origins()) {
    table.Add({{first ? address : "", Style::kFaint},
               {first ? node.op() : "", Style::kBold},
               {EvidenceText(origin.evidence()), Style::kFaint},
               origin.name(),
               PlaceText(origin)});
    first = false;
  }
}

class OriginsCommand final : public Command {
  Usage Describe() override {
    return {"origins",
            "Where nodes came from, or where a source op went",
            {model_.Path(),
             {"NODE", "", "GRAPH:INDEX, or a name", &node_},
             {"--of", "NAME", "Only the nodes that this source op or layer ended up in", &of_}},
            {"origins net.circle", "origins net.tflite 0:17", "origins net.tflite --of model/block_3"}};
  }

  absl::StatusOr<Outcome> Run(Session& session) override {
    OPLENS_TRY(request, model_.NewRequest<v1::ListOriginsRequest>(session));
    request.set_node(node_);
    request.set_of(of_);
    Table table(session.out());
    bool any = false;
    return Answered(session.ShowPages(&Rpc::ListOrigins, request, [&](const v1::ListOriginsResponse& page) {
      for (const v1::NodeOrigins& node : page.nodes()) AddRows(table, node);
      any |= !page.nodes().empty();
      if (!any && page.next_page_token().empty() && !of_.empty()) {
        session.out().Line(absl::StrCat("no node is known to come from \"", of_, "\""));
      }
    }));
  }

  ModelArgument model_;
  std::string node_;
  std::string of_;
};

}  // namespace

std::unique_ptr<Command> MakeOriginsCommand() { return std::make_unique<OriginsCommand>(); }

}  // namespace oplens::cli
