#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "client/cli/backend_argument.h"
#include "client/cli/output/verdict_phrases.h"
#include "client/cli/session.h"

namespace oplens::cli {
namespace {

// Splits "float32[1,4],int8" at the commas that are outside brackets.
std::vector<std::string> SplitTypeList(string_view list) {
  std::vector<std::string> types(list.empty() ? 0 : 1);
  int depth = 0;
  for (const char c : list) {
    depth += (c == '[' || c == '<') - (c == ']' || c == '>');
    if (c == ',' && depth == 0) {
      types.emplace_back();
    } else {
      types.back() += c;
    }
  }
  for (std::string& type : types) absl::StripAsciiWhitespace(&type);
  return types;
}

class SupportOpCommand final : public Command {
  Usage Describe() override {
    return {"support-op",
            "Will a backend take this op with these types? Needs no model",
            {{"OP", "", "Such as ADD, or with its dialect, onnx.Conv", request_.mutable_op(), Parameter::kRequired},
             {"--backend", "NAME|FILE", "A profile, or a .json of your own", &backend_, Parameter::kRequired},
             {"--inputs", "T,T", "Types such as float32, int8[1,4] or \"const float32[8]\"", &inputs_},
             {"--outputs", "T", "The results' types", &outputs_},
             {"--option", "NAME=VALUE", "One of the op's options; repeatable", &options_},
             {"--op-version", "N", "The opset or operator version", &version_}},
            {"support-op ADD --backend xnnpack --inputs 'float32[4],float32[4]' --outputs 'float32[4]'",
             "support-op MatMul --backend glow-opencl --inputs FloatTy,FloatTy --outputs FloatTy"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_RETURN_IF_ERROR(SetBackend(backend_, request_));
    for (std::string& type : SplitTypeList(inputs_)) request_.add_inputs(std::move(type));
    for (std::string& type : SplitTypeList(outputs_)) request_.add_outputs(std::move(type));
    request_.mutable_attributes()->Add(options_.begin(), options_.end());
    int32_t version = 0;
    if (!version_.empty() && (!absl::SimpleAtoi(version_, &version) || version < 1)) {
      return absl::InvalidArgumentError(absl::StrCat("--op-version ", version_, ": expected a positive number"));
    }
    request_.set_version(version);
    return Answered(session.Show(request_, [&](const v1::CheckOpSupportResponse& reply) {
      const Cell verdict = VerdictCell(reply.verdict());
      session.out().Write(verdict.text, verdict.style).Write(absl::StrCat(" on ", reply.backend(), ": "));
      PrintReasons(session.out().Line(ChainText(reply.op(), reply.becomes()), Style::kBold), reply.reasons());
    }));
  }

  v1::CheckOpSupportRequest request_;
  std::string backend_;
  std::string inputs_;
  std::string outputs_;
  std::vector<std::string> options_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Command> MakeSupportOpCommand() { return std::make_unique<SupportOpCommand>(); }

}  // namespace oplens::cli
