#pragma once

#include "core/inference/plan.h"

// The rules that the catalog's `shape` sections name. docs/maintainers/shape-rules.md lists them with their parameters.
namespace oplens::inference {

// Both throw StatusError for an unknown name.
ShapeRule FindRule(string_view name);
Fold FindFold(string_view name);

struct NamedRule {
  string_view name;
  ShapeRule rule;
};

std::span<const NamedRule> MathRules();
std::span<const NamedRule> LayoutRules();
std::span<const NamedRule> IndexRules();
std::span<const NamedRule> SliceRules();
std::span<const NamedRule> WindowRules();
std::span<const NamedRule> PatternRules();
std::span<const NamedRule> SourceRules();
std::span<const NamedRule> ContainerRules();
std::span<const NamedRule> ControlRules();
std::span<const NamedRule> HandleRules();
std::span<const NamedRule> FitRules();

}  // namespace oplens::inference
