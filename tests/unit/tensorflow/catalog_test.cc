#include <absl/strings/ascii.h>
#include <gtest/gtest.h>

#include <set>

#include "core/catalog/catalog.h"
#include "core/readers/tensorflow/conventions.h"

namespace oplens::tensorflow {
namespace {

TEST(TensorflowCatalog, NamesOnlyAttributesThatExist) {
  for (const OpSchema* op : Dialect::Get("tensorflow").AllOps()) {
    const OpConventions conventions = ConventionsOf(*op);
    std::vector<std::string> names = {conventions.value, conventions.shape, conventions.calls};
    for (const auto* side : {&op->inputs, &op->outputs}) {
      for (const OperandSchema& operand : *side) {
        names.push_back(operand.count);
        if (!ParseElementType(operand.type)) names.push_back(operand.type);
      }
    }
    for (const std::string& name : names) EXPECT_TRUE(name.empty() || op->FindAttribute(name)) << op->name << name;
  }
}

TEST(TensorflowCatalog, HasTensorflowsClassesBesideTheSharedOnes) {
  std::set<std::string> own;
  for (const OpSchema* op : Dialect::Get("tensorflow").AllOps()) {
    for (const std::string& name : op->classes) {
      if (absl::ascii_isupper(name[0])) own.insert(name);
      EXPECT_TRUE(own.contains(name) || std::ranges::count(SharedClasses(), name)) << op->name << ": " << name;
    }
  }
  EXPECT_EQ(own.size(), 185);
}

TEST(TensorflowCatalog, MapsEveryDataTypeToAnElementType) {
  for (const DataType& type : DataTypes()) {
    EXPECT_EQ(type.element == ElementType::kUnknown, type.name == "DT_INVALID") << type.name;
  }
}

}  // namespace
}  // namespace oplens::tensorflow
