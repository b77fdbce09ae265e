#pragma once

#include <absl/strings/str_join.h>

#include "core/support/loading/load_profile.h"
#include "core/support/support.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {

// A profile for TFLite with these further members.
inline absl::StatusOr<std::shared_ptr<const Profile>> TryProfile(string_view members) {
  return ParseProfile(absl::StrCat(R"({"name": "npu", "formats": ["tflite"], )", members, "}"), "npu.json");
}

// A model, judged.
struct Trial {
  Trial(std::shared_ptr<const Model> judged, absl::StatusOr<std::shared_ptr<const Profile>> backend)
      : model(std::move(judged)), profile(Must(std::move(backend))), report(Must(Analyze(*model, *profile))) {}

  // The ids of the rules that the node fails, with "?" after those that are undecided.
  std::string Rules(uint32_t node = 0) const {
    return absl::StrJoin(report.outcome(NodeId{node}).findings, " ", [&](std::string* out, const Finding& finding) {
      absl::StrAppend(out, (*profile)[finding.rule].id, finding.verdict == Verdict::kUnknown ? "?" : "");
    });
  }
  std::string Messages(uint32_t node = 0) const {
    return absl::StrJoin(report.Explain(NodeId{node}), "\n",
                         [](std::string* out, const Reason& reason) { *out += reason.Message(); });
  }
  std::string Becomes(uint32_t node = 0) const { return absl::StrJoin(report.outcome(NodeId{node}).becomes, ", "); }

  std::shared_ptr<const Model> model;
  std::shared_ptr<const Profile> profile;
  SupportReport report;
};

// A model of one node, whose operands are written as for Sketch; an input after "const " is a constant.
inline std::shared_ptr<const Model> OneNode(string_view op, std::vector<std::string> inputs,
                                            const std::vector<std::string>& outputs, string_view attributes = "{}",
                                            string_view dialect = "tflite") {
  Sketch sketch(dialect);
  for (std::string& input : inputs) {
    if (input.starts_with("const ")) sketch.Constant(input.erase(0, 6));
  }
  sketch.Node(op, inputs, outputs, attributes);
  return sketch.Finish(outputs);
}

}  // namespace oplens::test
