#include "core/catalog/catalog.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/ir/model_builder.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

void CheckEntry(const Dialect& dialect, const OpSchema& op, ModelBuilder& builder) {
  SCOPED_TRACE(absl::StrCat(dialect.name(), " ", op.name, " since ", op.since));
  for (const std::string& name : op.classes) {
    // A dialect's own classes are capitalised.
    EXPECT_TRUE(absl::ascii_isupper(name[0]) || std::ranges::count(SharedClasses(), name)) << name;
  }
  for (const Label& label : op.labels) {
    for (const std::string& field : label.fields) EXPECT_TRUE(op.FindAttribute(field)) << field;
  }
  for (const ClassCondition& condition : op.class_conditions) {
    EXPECT_TRUE(op.HasClass(condition.class_name) && op.FindAttribute(condition.attribute));
  }
  for (const auto* operands : {&op.inputs, &op.outputs}) {
    for (const OperandSchema& operand : *operands)
      EXPECT_TRUE(operand.count.empty() || op.FindAttribute(operand.count));
  }
  if (op.code) {
    EXPECT_EQ(dialect.FindOp(*op.code), &op);
  }
  builder.AddOp({.schema = &op});
}

TEST(Catalog, EveryEntryParsesAndRefersOnlyToWhatItDeclares) {
  for (const string_view name : Dialect::Names()) {
    const Dialect& dialect = Dialect::Get(name);
    ModelBuilder builder(dialect);
    for (const auto& [domain, op] : dialect.OpNames()) {
      for (const OpSchema& version : dialect.Versions(domain, op)) {
        CheckEntry(dialect, version, builder);
        EXPECT_EQ(dialect.FindOp(domain, op, version.since), &version) << op;
        EXPECT_TRUE(std::ranges::equal(dialect.ClassesOf(domain, op), version.classes)) << op << ": put classes first";
      }
    }
  }
}

TEST(Catalog, AnOpsetSelectsTheVersionInForce) {
  const Dialect& onnx = Dialect::Get("onnx");
  EXPECT_EQ(onnx.FindOp("", "Squeeze", 12)->inputs.size(), 1);
  EXPECT_EQ(onnx.FindOp("", "Squeeze", 13)->inputs.size(), 2);
  EXPECT_EQ(onnx.FindOp("", "Gelu", 19), nullptr);
}

TEST(Catalog, CircleExtendsTflite) {
  const Dialect& circle = Dialect::Get("circle");
  const Dialect& tflite = Dialect::Get("tflite");
  EXPECT_EQ(circle.FindOp("", "ADD"), tflite.FindOp("", "ADD"));
  EXPECT_TRUE(circle.FindOp("", "INSTANCE_NORM"));
  EXPECT_FALSE(tflite.FindOp("", "INSTANCE_NORM"));
}

TEST(Catalog, AWrongDialectGetsASuggestion) {
  EXPECT_TRUE(Fails(Dialect::Find("tflit").status(), absl::StatusCode::kNotFound, "did you mean \"tflite\""));
}

}  // namespace
}  // namespace oplens::test
