#pragma once

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "core/support/loading/load_profile.h"
#include "core/support/support.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {

// A profile for TFLite with these further members.
inline absl::StatusOr<std::shared_ptr<const Profile>> TryProfile(string_view members) {
  return ParseProfile(absl::StrCat(R"({"name": "npu", "formats": ["tflite"], )", members, "}"), "npu.json");
}

// One backend, without its fallbacks.
inline Stack Alone(absl::StatusOr<SharedProfile> profile) {
  const SharedProfile backend = Must(std::move(profile));
  return {backend->name, {{backend}}};
}

// These backends, with their fallbacks among the built-in ones.
inline Stack StackOf(const std::vector<absl::StatusOr<SharedProfile>>& profiles) {
  std::vector<SharedProfile> named;
  named.reserve(profiles.size());
  for (const auto& profile : profiles) named.push_back(Must(profile));
  return Must(Stack::Of(named, FindBuiltinProfile));
}

// A model, judged.
struct Trial {
  Trial(std::shared_ptr<const Model> judged, const Stack& stack, std::span<const Fault> faults = {})
      : model(std::move(judged)), profile(stack.backends[0].profile), report(Must(Analyze(*model, stack, faults))) {}
  // By one backend's rules alone.
  Trial(std::shared_ptr<const Model> judged, absl::StatusOr<SharedProfile> backend)
      : Trial(std::move(judged), Alone(std::move(backend))) {}

  // The ids of the rules that the node fails, with "?" after those that are undecided.
  std::string Rules(uint32_t node = 0) const {
    return absl::StrJoin(report.judgement(NodeId{node}).findings, " ", [&](std::string* out, const Finding& finding) {
      absl::StrAppend(out, report.rule(finding).id, finding.verdict == Verdict::kUnknown ? "?" : "");
    });
  }
  std::string Messages(uint32_t node = 0) const {
    return absl::StrJoin(report.Explain(NodeId{node}), "\n",
                         [](std::string* out, const Reason& reason) { *out += reason.Message(); });
  }
  std::string Becomes(uint32_t node = 0) const { return absl::StrJoin(report.Becomes(NodeId{node}), ", "); }
  // The graph that the first backend runs.
  const Model& placed() const { return *report.first_run().placement().graph.model; }
  std::string PlacedOps() const {
    std::vector<string_view> ops;
    for (const NodeId node : placed().nodes()) ops.push_back(placed()[placed().op(node).name]);
    return absl::StrJoin(ops, " ");
  }

  std::shared_ptr<const Model> model;
  SharedProfile profile;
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
