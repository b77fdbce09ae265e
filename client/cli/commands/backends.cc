#include <absl/strings/str_join.h>

#include "client/cli/backend_argument.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/verdict_phrases.h"
#include "client/cli/session.h"

namespace oplens::cli {
namespace {

void PrintOps(Terminal& out, const google::protobuf::RepeatedPtrField<std::string>& ops) {
  constexpr size_t kLineLength = 100;
  out.EndLine().Line(Count(ops.size(), "op"), Style::kBold);
  std::string line;
  for (const std::string& op : ops) {
    if (!line.empty() && line.size() + op.size() > kLineLength) out.Line(std::exchange(line, ""));
    absl::StrAppend(&line, "  ", op);
  }
  if (!line.empty()) out.Line(line);
}

void PrintRule(Terminal& out, const v1::Rule& rule, const Cell& kind) {
  out.EndLine().Write(rule.id(), Style::kBold).Line("  " + rule.ops(), Style::kFaint);
  out.Write("  ").Write(kind.text, kind.style).Line(": " + rule.says());
  if (!rule.hint().empty()) out.Line("  hint: " + rule.hint());
  if (!rule.source().empty()) out.Line("  " + rule.source(), Style::kFaint);
}

void PrintRules(Terminal& out, const v1::ListRulesResponse& page) {
  if (page.has_backend()) {
    const std::string& description = page.backend().description();
    out.Write(page.backend().name(), Style::kBold).Line(description.empty() ? "" : ": " + description);
    PrintOps(out, page.ops());
  }
  for (const v1::Rule& rewrite : page.rewrites()) PrintRule(out, rewrite, "Rewrite");
  for (const v1::Rule& rule : page.rules()) PrintRule(out, rule, EffectCell(rule.effect()));
}

class BackendsCommand final : public Command {
  Usage Describe() override {
    return {"backends",
            "The backend profiles; give NAME for one profile's rules",
            {{"NAME", "", "A profile, or a .json of your own", &name_}},
            {"backends", "backends xnnpack@2.19", "backends my_npu.json"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    if (!name_.empty()) {
      v1::ListRulesRequest request;
      OPLENS_RETURN_IF_ERROR(SetBackend(name_, request));
      return Answered(session.ShowPages(request, [&](const auto& page) { PrintRules(session.out(), page); }));
    }
    Table table(session.out());
    return Answered(session.ShowPages(v1::ListBackendsRequest(), [&](const auto& page) {
      for (const v1::Backend& backend : page.backends()) {
        table.Add({{backend.name(), Style::kBold}, absl::StrJoin(backend.formats(), ", "), backend.description()});
      }
    }));
  }

  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakeBackendsCommand() { return std::make_unique<BackendsCommand>(); }

}  // namespace oplens::cli
