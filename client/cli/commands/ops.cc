#include <absl/strings/str_join.h>

#include "client/cli/output/table.h"
#include "client/cli/session.h"

namespace oplens::cli {
namespace {

std::string FullName(const v1::Op& op) { return absl::StrCat(op.domain(), op.domain().empty() ? "" : ".", op.name()); }

void AddDetail(Table& table, const v1::Op& op) {
  table.Add({{FullName(op), Style::kBold}});
  const auto add = [&](string_view heading, const auto& items) {
    if (!items.empty()) table.Add({{heading, Style::kFaint}, absl::StrJoin(items, ", ")});
  };
  add("  classes", op.classes());
  add("  inputs", op.inputs());
  add("  outputs", op.outputs());
  add("  options", op.attributes());
  add("  opsets", op.versions());
}

class OpsCommand final : public Command {
  Usage Describe() override {
    return {"ops",
            "The ops that oplens knows in a dialect",
            {{"DIALECT", "", "circle, tflite, onnx, tensorflow, xnnpack or glow", request_.mutable_dialect(),
              Parameter::kRequired},
             {"OP", "", "Show this op's operands and options", request_.mutable_op()},
             {"--class", "CLASS", "Only this class; repeat for any of several", &classes_}},
            {"ops tflite", "ops onnx Conv", "ops tensorflow --class pooling"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    request_.mutable_classes()->Add(classes_.begin(), classes_.end());
    request_.set_omit_details(request_.op().empty() && !session.json());
    Table table(session.out());
    return Answered(session.ShowPages(request_, [&](const v1::ListOpsResponse& page) {
      for (const v1::Op& op : page.ops()) {
        if (request_.op().empty()) {
          table.Add({FullName(op), {absl::StrJoin(op.classes(), ", "), Style::kFaint}});
        } else {
          AddDetail(table, op);
        }
      }
    }));
  }

  v1::ListOpsRequest request_;
  std::vector<std::string> classes_;
};

}  // namespace

std::unique_ptr<Command> MakeOpsCommand() { return std::make_unique<OpsCommand>(); }

}  // namespace oplens::cli
