#pragma once

#include "core/lineage/flow.h"
#include "core/origins/node_origins.h"

namespace oplens::matching {

// The modules that each new step is labelled with, by its name or its recorded origins, as modules of the source.
class ModuleLabels {
 public:
  enum class Fit : uint8_t {
    kNone,
    kListed,  // In a fused name, but perhaps only because it shared a constant.
    kBelieved,
  };

  // Whether both files speak of modules, and the new one in a way that its source does not.
  static bool AreInformative(const Model& source, const Model& made);

  ModuleLabels(const Flow& old_flow, const Flow& new_flow);

  // A labelled step may name only modules that the source lacks, and then fits nothing.
  bool IsLabelled(StepId new_step) const { return labels_[Index(new_step)].is_given; }
  bool NamesKnownModule(StepId new_step) const { return labels_[Index(new_step)].run.count > 0; }
  // kNone for a step that is not labelled.
  Fit FitOf(StepId old_step, StepId new_step) const;
  // The old steps of the modules that the step names; none if there are more than `most`.
  std::vector<StepId> StepsNamedBy(StepId new_step, size_t most) const;

  bool HasModule(StepId old_step) const { return places_[Index(old_step)].module != kNoModule; }
  bool HaveSameModule(StepId old_step, StepId other) const;
  bool HaveSameLine(StepId old_step, StepId other) const;

 private:
  using ModuleId = uint32_t;
  static constexpr ModuleId kNoModule = UINT32_MAX;

  struct Module {
    string_view path;
    string_view module_class;
    std::vector<StepId> steps;
  };
  struct Place {
    ModuleId module = kNoModule;
    ModuleId folded = kNoModule;  // Of a batch norm that the source itself has folded into the step.
    string_view file;
    uint32_t line = 0;
  };
  struct Label {
    ModuleId module;
    Fit fit;
    uint32_t line;  // 0 if any will do.
  };
  struct Labels {
    Slice<Label> run;
    bool is_given = false;
  };

  void PlaceOldStep(StepId step, NodeId node);
  ModuleId AddModule(const NodeOrigin& origin);
  Labels ReadLabels(NodeId node);
  std::span<const ModuleId> Resolve(const NodeOrigin& origin);
  std::vector<ModuleId> ResolveStack(const NodeOrigin& stack);

  OriginFinder old_origins_, new_origins_;
  std::vector<Module> modules_;
  absl::flat_hash_map<string_view, ModuleId> by_path_;
  absl::flat_hash_map<std::string, std::vector<ModuleId>> by_indices_;  // Of the path: "0.3" for "a.0.b.3.c".
  absl::flat_hash_map<string_view, std::vector<ModuleId>> by_stack_;
  std::vector<Place> places_;   // By old step.
  std::vector<Labels> labels_;  // By new step.
  Pool<Label> label_pool_;
  int64_t comparisons_left_;
};

}  // namespace oplens::matching
