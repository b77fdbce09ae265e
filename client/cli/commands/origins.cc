#include <map>

#include "client/cli/model_argument.h"
#include "client/cli/output/origin_phrases.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"

namespace oplens::cli {
namespace {

string_view FateText(v1::Fate fate) {
  return fate == v1::FATE_REMOVED ? "removed" : fate == v1::FATE_FOLDED ? "folded into constants" : "not traced";
}

// Prints a reply's pages as they come.
class OriginsPrinter {
 public:
  OriginsPrinter(Terminal& out, std::span<const std::string> sources, string_view of)
      : out_(out), table_(out), sources_(sources), of_(of) {}

  void Add(const v1::ListOriginsResponse& page) {
    for (size_t i = 0; const v1::SourceFit& fit : page.sources()) PrintFit(sources_[i++], fit);
    if (!page.sources().empty()) {
      is_unrelated_ = !page.sources().rbegin()->mismatch().empty();
      if (!is_unrelated_) out_.EndLine();
    }
    if (is_unrelated_) return;
    for (const v1::NodeOrigins& node : page.nodes()) AddRows(node);
    has_nodes_ |= !page.nodes().empty();
    for (const v1::LostNode& lost : page.lost()) {
      Lost& group = lost_[lost.fate()];
      if (group.count++ < kMostLostShown) group.first.push_back(lost.node());
    }
    if (page.next_page_token().empty() && !of_.empty()) PrintLost();
  }

 private:
  static constexpr size_t kMostLostShown = 10;
  struct Lost {
    size_t count = 0;
    std::vector<v1::SourceNode> first;
  };

  void PrintFit(string_view source, const v1::SourceFit& fit) {
    const bool is_last = source.data() == sources_.back().data();
    const string_view made = is_last ? "the model" : "the next source";
    if (fit.mismatch().empty()) {
      out_.Line(absl::StrCat(Number(fit.linked_count()), " of ", Count(fit.node_count(), "node"), " of ", made,
                             " traced to ", source));
    } else {
      out_.Line(absl::StrCat(made, " does not seem to be made from ", source, ": ", fit.mismatch()), Style::kWarning);
    }
  }

  void AddRows(const v1::NodeOrigins& node) {
    const std::string address = Address(node);
    if (node.origins().empty()) {
      table_.Add({{address, Style::kFaint}, {node.op(), Style::kBold}, {"unknown", Style::kWarning}});
    }
    for (bool first = true; const v1::Origin& origin : node.origins()) {
      std::string place = PlaceText(origin);
      if (origin.node().source() > 0)
        absl::StrAppend(&place, place.empty() ? "in " : ", in ", sources_[origin.node().source()]);

      const Cell at(first ? string_view(address) : "", Style::kFaint),
          op(first ? string_view(node.op()) : "", Style::kBold);
      const Cell evidence(EvidenceText(origin.evidence()), Style::kFaint);
      if (sources_.empty()) {
        table_.Add({at, op, evidence, NameText(origin), place});
      } else if (!origin.has_node()) {
        const std::string whole = absl::StrCat(NameText(origin), place.empty() ? "" : ", ", place);
        table_.Add({at, op, evidence, "", "", whole});
      } else {
        table_.Add({at, op, evidence, origin.node().op(), NameText(origin), place});
      }
      first = false;
    }
  }

  void PrintLost() {
    table_.Flush();
    if (!has_nodes_ && lost_.empty()) out_.Line(absl::StrCat("no node is known to come from \"", of_, "\""));
    for (const auto& [fate, group] : lost_) {
      if (has_nodes_ || fate != lost_.begin()->first) out_.EndLine();
      out_.Line(absl::StrCat(FateText(fate), ": ", Count(static_cast<int64_t>(group.count), "source node")),
                Style::kBold);
      Table table(out_, "  ");
      for (const v1::SourceNode& node : group.first) table.Add({node.op(), node.name()});
      if (group.count > kMostLostShown) table.Add({{"...", Style::kFaint}});
    }
  }

  Terminal& out_;
  Table table_;
  std::span<const std::string> sources_;
  string_view of_;
  bool is_unrelated_ = false;
  bool has_nodes_ = false;
  std::map<v1::Fate, Lost> lost_;
};

class OriginsCommand final : public Command {
  Usage Describe() override {
    return {"origins",
            "Where nodes came from, or where a source op went",
            {model_.Path(),
             {"NODE", "", "GRAPH:INDEX, or a name", &node_},
             {"--source", "FILE", "The file that the model was made from; repeat for a chain, oldest first", &sources_},
             {"--of", "NAME", "Only the nodes that this source op or layer ended up in", &of_}},
            {"origins net.circle", "origins net.tflite 0:17 --source saved_model/",
             "origins net.circle --source net.pb --source net.tflite --of model/block_3"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_TRY(request, model_.NewRequest<v1::ListOriginsRequest>(session));
    request.set_node(node_);
    request.set_of(of_);
    for (const std::string& source : sources_) {
      OPLENS_TRY(name, session.ModelName(source));
      request.add_sources(name);
    }
    OriginsPrinter printer(session.out(), sources_, of_);
    return Answered(session.ShowPages(request, [&](const v1::ListOriginsResponse& page) { printer.Add(page); }));
  }

  ModelArgument model_;
  std::string node_;
  std::vector<std::string> sources_;
  std::string of_;
};

}  // namespace

std::unique_ptr<Command> MakeOriginsCommand() { return std::make_unique<OriginsCommand>(); }

}  // namespace oplens::cli
