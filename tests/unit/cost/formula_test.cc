#include "core/cost/formula.h"

#include <gtest/gtest.h>

#include "core/cost/open_sizes.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

// A dimension's name, in a model whose inputs have these names.
std::string Read(string_view name) {
  Sketch sketch("onnx");
  ModelBuilder& builder = sketch.builder();
  std::vector<Dim> dims;
  for (const char* open : {"h", "seq", "past", "past + seq", "batch size"})
    dims.push_back(Dim::Named(builder.Intern(open)));
  const ValueId input = sketch.Input("x");
  builder[input].type = builder.TensorType(ElementType::kFloat32, dims);
  const Dim dim = Dim::Named(builder.Intern(name));
  const Formula size = OpenSizes(*sketch.Finish()).Of(dim);
  return size.is_known() ? size.Text() : "unknown";
}

TEST(Formula, ReadsDerivedDimensions) {
  EXPECT_EQ(Read("(past + seq)*seq"), "past*seq + seq^2");
  EXPECT_EQ(Read("-1*past+2*seq**2-3"), "-past + 2*seq^2 - 3");
  EXPECT_EQ(Read("2*(batch size)"), "2*(batch size)");
  EXPECT_EQ(Read("((h - 1)//2) + 1"), "((h - 1)//2) + 1");
  EXPECT_EQ(Read("(4*h - 1)//2"), "2*h - 1");
  for (const char* name : {"unk__3", "seq + u0", "Min(64, seq)", "h//seq", "h//0", "(h", "h[", "7"}) {
    EXPECT_EQ(Read(name), "unknown") << name;
  }
}

TEST(Formula, WhatOverflowsIsUnknown) {
  Formula sum = INT64_MAX;
  EXPECT_FALSE((sum * 2).is_known());
  EXPECT_FALSE((sum += 1).is_known());
  EXPECT_EQ((Formula(5) += Formula::Unknown()).amount(), Amount::AtLeast(5));
  EXPECT_FALSE((Amount(INT64_MAX) += 1).is_known());
}

}  // namespace
}  // namespace oplens::test
