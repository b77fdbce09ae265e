#pragma once

#include <array>
#include <optional>

#include "client/cli/output/table.h"
#include "oplens/v1/diff.pb.h"

namespace oplens::cli {

// "weights" for ASPECT_WEIGHTS.
std::string AspectWord(v1::Change::Aspect aspect);

// Prints a diff as its pages arrive: the summary, the changes of structure, and last the other groups.
class DiffReport {
 public:
  // Without `lists_all`, only the changes of structure are listed in full.
  DiffReport(Terminal& out, const v1::DiffModelsRequest& request, bool lists_all)
      : out_(out), request_(request), lists_all_(lists_all) {}

  void Add(const v1::DiffModelsResponse& page);
  void Finish();

 private:
  struct Section {
    std::vector<v1::NodeDifference> held;
    int64_t count = 0;
  };

  void PrintSummary(const v1::DiffSummary& summary);
  void PrintLayers(const v1::DiffSummary& summary);
  void PrintQuantization(const v1::QuantizationReport& report);
  void PrintHeading(string_view heading);
  void PrintRest(int64_t count, string_view noun);
  int64_t Shown(int64_t count) const;

  Terminal& out_;
  const v1::DiffModelsRequest& request_;
  const bool lists_all_;
  bool is_quantized_ = false;
  std::optional<Table> structure_;
  std::array<Section, v1::NodeDifference::Group_ARRAYSIZE> sections_;
};

}  // namespace oplens::cli
