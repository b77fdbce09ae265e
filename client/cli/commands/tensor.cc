#include <absl/strings/numbers.h>

#include <cmath>

#include "client/cli/model_argument.h"
#include "client/cli/output/phrases.h"
#include "client/cli/output/table.h"

namespace oplens::cli {
namespace {

// Whole numbers in full, others to six digits.
std::string NumberShown(double number) {
  constexpr double kExactBelow = 0x1p53;
  const bool whole = std::abs(number) < kExactBelow && number == std::floor(number);
  return whole ? absl::StrCat(static_cast<int64_t>(number)) : absl::StrCat(number);
}

void PrintStatistics(Terminal& out, const v1::TensorStatistics& statistics) {
  constexpr double kLongestBar = 40;
  const std::string range = absl::StrCat("min ", NumberShown(statistics.min()), ", max ", NumberShown(statistics.max()),
                                         ", mean ", NumberShown(statistics.mean()), "; ");
  out.Write(statistics.has_min() ? range : "").Write(Count(statistics.zero_count(), "zero"));
  if (statistics.nan_count() > 0) out.Write(", ").Write(Count(statistics.nan_count(), "NaN"), Style::kBad);
  if (statistics.infinity_count() > 0)
    out.Write(", ").Write(Number(statistics.infinity_count()) + " infinite", Style::kBad);
  out.EndLine();
  const auto& bins = statistics.histogram();
  if (bins.size() < 2) return;
  Table table(out.EndLine(), "  ", "rr");
  const auto fullest = static_cast<double>(*std::ranges::max_element(bins));
  for (int i = 0; i < bins.size(); ++i) {
    const double edge = std::lerp(statistics.min(), statistics.max(), static_cast<double>(i) / bins.size());
    const std::string bar(static_cast<size_t>(std::ceil(static_cast<double>(bins[i]) / fullest * kLongestBar)), '#');
    table.Add({absl::StrCat(edge), Number(bins[i]), {bar, Style::kFaint}});
  }
}

void PrintValues(Terminal& out, const v1::GetTensorResponse& reply, int64_t first) {
  constexpr int kInRow = 8;
  if (reply.values().empty()) return;
  const std::string alignment(kInRow + 1, 'r');
  Table table(out.EndLine(), "  ", alignment);
  for (int start = 0; start < reply.values_size(); start += kInRow) {
    std::vector<std::string> texts = {absl::StrCat("[", first + start, "]")};
    for (int i = start; i < std::min(start + kInRow, reply.values_size()); ++i) {
      texts.push_back(i < reply.exact_values_size() ? reply.exact_values(i) : NumberShown(reply.values(i)));
    }
    std::vector<Cell> row(texts.begin(), texts.end());
    row[0].style = Style::kFaint;
    table.Add(row);
  }
}

class TensorCommand final : public Command {
  Usage Describe() override {
    return {
        "tensor",
        "A constant's statistics and values",
        {model_.Path(),
         {"NAME", "", "The constant's name, or GRAPH:INDEX:INPUT for an input of a node", &name_, Parameter::kRequired},
         {"--dequantize", "", "Apply its scales and zero points", &dequantize_},
         {"--first", "N", "The first element to show, in row-major order", &first_},
         {"--count", "N", "How many to show (16)", &count_},
         {"--bins", "N", "The histogram's bins (20)", &bins_}},
        {"tensor net.onnx conv1.weight", "tensor net.tflite 0:3:1 --dequantize --count 64"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    OPLENS_TRY(request, model_.NewRequest<v1::GetTensorRequest>(session));
    int64_t first = 0;
    int32_t count = 0;
    int32_t bins = 0;
    if (!absl::SimpleAtoi(first_, &first) || !absl::SimpleAtoi(count_, &count) || !absl::SimpleAtoi(bins_, &bins)) {
      return absl::InvalidArgumentError("--first, --count and --bins take whole numbers");
    }
    request.set_tensor(name_);
    request.set_dequantize(dequantize_);
    request.set_first(first);
    request.set_count(count);
    request.set_bins(bins);
    return Answered(session.Show(request, [&](const v1::GetTensorResponse& reply) {
      Terminal& out = session.out();
      out.Write(reply.tensor().name(), Style::kBold)
          .Line(absl::StrCat("  ", reply.tensor().type(), reply.dequantized() ? ", dequantized" : ""));
      out.Line(ValueNotes(reply.tensor()), Style::kFaint);
      if (!reply.undecoded().empty()) out.Line("no values: " + reply.undecoded(), Style::kWarning);
      if (reply.has_statistics()) PrintStatistics(out, reply.statistics());
      PrintValues(out, reply, first);
    }));
  }

  ModelArgument model_;
  std::string name_;
  bool dequantize_ = false;
  std::string first_ = "0";
  std::string count_ = "16";
  std::string bins_ = "20";
};

}  // namespace

std::unique_ptr<Command> MakeTensorCommand() { return std::make_unique<TensorCommand>(); }

}  // namespace oplens::cli
