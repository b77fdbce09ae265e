#include <cmath>

#include "tests/support/tflite_file.h"
#include "tests/unit/validation/faults_of.h"

namespace oplens::test {
namespace {

using testing::Contains;
using testing::StartsWith;

// Fields of a tensor's table.
constexpr int kShape = 0, kBuffer = 2, kQuantization = 4, kIsVariable = 5;

// y = relu(x + w), in which the tensors are numbered x, w, sum, y.
class TfliteFaults : public testing::Test {
 protected:
  enum : uint8_t { kX, kW, kSum, kY };

  TfliteFaults() {
    const int x = file_.Input("x", "int8[2,3]");
    const int sum = file_.Apply("ADD", {x, file_.Constant("w", "int8[2,3]")}, "sum", "int8[2,3]");
    file_.Output(file_.Apply("RELU", {sum}, "y", "int8[2,3]"));
  }

  TfliteOperator& op(int index) { return file_.graphs.front().operators[index]; }
  std::vector<std::string> Faults() const { return FaultsOf(file_.Bytes()); }
  // With one change, which is then undone.
  template <typename Change>
  std::vector<std::string> With(Change change) {
    const TfliteFile before = file_;
    change();
    return FaultsOf(std::exchange(file_, before).Bytes());
  }

  TfliteFile file_;
};

TEST_F(TfliteFaults, Container) {
  EXPECT_THAT(Faults(), Sound());
  EXPECT_THAT(With([&] { file_.extra.Set<uint32_t>(0, 4); }), Only("schema-version: the file states schema version 4"));
  EXPECT_THAT(With([&] { file_.dialect = "circle", file_.extra.Set<uint32_t>(0, 0); }), Sound());
  EXPECT_THAT(With([&] { op(1).extra.Set<uint32_t>(0, 9); }), Only("dangling-operator-code at 0:1"));
  EXPECT_THAT(With([&] { op(1).inputs = {9}; }), Only("dangling-tensor at 0:1"));
  EXPECT_THAT(With([&] { file_.Output(9); }), Only("dangling-tensor: "));
  EXPECT_THAT(With([&] { file_.tensor(kSum).extra.Set<uint32_t>(kBuffer, 99); }), Only("dangling-buffer at 0:1"));
  EXPECT_THAT(With([&] { file_.Op("CALL_ONCE", {}, {}, {{"init_subgraph_index", 5}}); }),
              Only("dangling-subgraph at 0:2"));
  const auto signature = [] { return FlatTable().Children(0, {}).Children(1, {}).Text(2, "s"); };
  EXPECT_THAT(With([&] { file_.signatures.push_back(signature()); }), Sound());
  EXPECT_THAT(With([&] { file_.signatures.push_back(signature().Set<uint32_t>(4, 7)); }), Only("dangling-signature: "));
  EXPECT_THAT(With([&] { file_.signatures.push_back(FlatTable().Text(2, "s")); }), Only("unlisted-ports: "));
  EXPECT_THAT(With([&] { file_.signatures.emplace_back(); }), Only("unnamed-signature: "));
}

TEST_F(TfliteFaults, OptionsOfAnotherOp) {
  constexpr int kOptionsType = 3;
  constexpr uint8_t kConv2dOptions = 1;
  op(0).extra.Union(kOptionsType, kConv2dOptions, FlatTable());
  EXPECT_THAT(Faults(), Only("foreign-options at 0:0"));
}

TEST_F(TfliteFaults, UnusedCodesStayInTheModel) {
  file_.unused_codes.push_back({.op = "TANH", .version = 99});
  const auto model = Must(OpenBytes(file_.Bytes()));
  ASSERT_EQ(model->op_count(), 3);
  EXPECT_EQ((*model)[OpId{2}].version, 99);
  EXPECT_THAT(FaultsOf(*model), Sound());
}

TEST_F(TfliteFaults, Operands) {
  EXPECT_THAT(With([&] { op(0).inputs = {kX, -1}; }), Only("missing-input at 0:0"));
  EXPECT_THAT(With([&] { op(1).inputs = {kSum, kSum}; }), Only("extra-input at 0:1"));
}

TEST_F(TfliteFaults, ReadsAndWrites) {
  EXPECT_THAT(With([&] { file_.tensor(kW).data.reset(); }),
              Only("undefined-input at 0:0: it reads \"w\", which has no data"));
  EXPECT_THAT(With([&] { file_.tensor(kW).data.reset(), op(0).op = "ethos-u"; }), Sound());
  EXPECT_THAT(With([&] { file_.tensor(kW).data.reset(), file_.tensor(kW).extra.Set<uint8_t>(kIsVariable, 1); }),
              Sound());
  EXPECT_THAT(With([&] { file_.Output(file_.Tensor("z", "int8[1]")); }), Only("undefined-output: "));
  EXPECT_THAT(With([&] { std::swap(op(0), op(1)); }), Only("node-order at 0:0"));
  EXPECT_THAT(With([&] { op(0).inputs = {kY, kW}; }), Only("cycle"));
  EXPECT_THAT(With([&] { file_.Op("RELU", {kX}, {kY}); }), Only("written-twice at 0:2"));
  EXPECT_THAT(With([&] { file_.Op("RELU", {kY}, {kW}); }), Only("written-constant at 0:2"));
  EXPECT_THAT(With([&] { file_.Op("RELU", {kY}, {kX}); }), Only("written-input at 0:2"));
  EXPECT_THAT(With([&] { file_.Op("RELU", {kY}, {kY}); }), Only("in-place at 0:2"));
}

TEST_F(TfliteFaults, Data) {
  EXPECT_THAT(With([&] { file_.tensor(kW).data = "12345"; }), Only("short-data at 0:0"));
  EXPECT_THAT(With([&] { file_.tensor(kW).data = "1234567"; }), Only("oversized-data at 0:0"));
  EXPECT_THAT(With([&] { file_.tensor(kW).extra.Set<uint8_t>(kIsVariable, 1); }), Only("variable-with-data at 0:0"));
}

TEST_F(TfliteFaults, Quantization) {
  const auto with = [&](const std::vector<float>& scales, const std::vector<int64_t>& zero_points, int axis) {
    return With([&] { file_.Quantize(kW, scales, zero_points, axis); });
  };
  EXPECT_THAT(with({1, 2, 0}, {-128, 0, 127}, 1), Sound());
  EXPECT_THAT(with({1, 2, 3}, {0}, 1),
              Only("zero-point-count at 0:0: \"w\" is int8[2,3] and has 3 scales, but 1 zero point"));
  EXPECT_THAT(With([&] { file_.tensor(kW).extra.Child(kQuantization, FlatTable().Vector<float>(2, {1})); }),
              Only("zero-point-count"));
  EXPECT_THAT(With([&] { file_.tensor(kW).extra.Child(kQuantization, FlatTable().Vector<int64_t>(3, {1})); }),
              Only("missing-scale at 0:0: \"w\" has a zero point, but no scale"));
  EXPECT_THAT(with({1, 2, 3}, {}, 0), Only("scale-count"));
  EXPECT_THAT(with({1}, {}, 2), Only("quantized-axis"));
  EXPECT_THAT(with({NAN}, {}, 0), Only("scale-value"));
  EXPECT_THAT(with({1}, {128}, 0), Only("zero-point-range"));
}

TEST_F(TfliteFaults, StoredShapes) {
  EXPECT_THAT(With([&] { file_.tensor(kSum).type = "int8[2,4]"; }), Only("recorded-shape at 0:0"));
  EXPECT_THAT(With([&] { file_.tensor(kY).type = "int8[6]"; }), Only("recorded-output-shape at 0:1"));
  EXPECT_THAT(With([&] { file_.tensor(kSum).type = "int8[]"; }), Sound());  // An unknown rank looks the same.
  EXPECT_THAT(With([&] { file_.tensor(kX).type = "int8[2,4]"; }), Only("operand-shapes at 0:0"));
  EXPECT_THAT(With([&] { file_.tensor(kY).extra.Vector<int32_t>(kShape, {-1, 3}); }), Only("negative-size at 0:1"));
  file_.tensor(kY).type = "int8[?,3]";
  EXPECT_THAT(Faults(), Sound());
  EXPECT_THAT(With([&] { file_.tensor(kY).extra.Vector<int32_t>(kShape, {3}); }), Only("shape-signature at 0:1"));
}

TEST(TfliteShapes, FollowFromTheInputsAndNotFromWhatIsStored) {
  const auto faults = [](const std::string& input) {
    TfliteFile file;
    const int x = file.Apply("RELU", {file.Input("x", input)}, "a", "float32[?,3]");
    file.Output(file.Apply("RESHAPE", {x, file.Constant("shape", "int32[1]", Pack<int32_t>({6}))}, "y", "float32[6]"));
    return FaultsOf(file.Bytes());
  };
  EXPECT_THAT(faults("float32[2,3]"), Sound());
  EXPECT_THAT(faults("float32[4,3]"), Only("operand-shapes at 0:1"));
  EXPECT_THAT(faults("float32[?,3]"), Only("stored-size-misfit at 0:1"));
}

TEST(TfliteShapes, ThatNoRuleConfirmsMustFitTheirReaders) {
  const auto faults = [](const std::string& stored) {
    TfliteFile file;
    const int a = file.Apply("MyOp", {file.Input("x", "float32[3]")}, "a", stored);
    file.Output(file.Apply("ADD", {a, file.Constant("w", "float32[3]")}, "y", "float32[3]"));
    return FaultsOf(file.Bytes());
  };
  EXPECT_THAT(faults("float32[3]"), Sound());
  EXPECT_THAT(faults("float32[2]"), Only("unconfirmed-shape at 0:1"));
}

TEST(TfliteShapes, ThatNoRuleConfirmsAreCheckedBesideAStaleOne) {
  TfliteFile file;
  const int a = file.Apply("MyOp", {file.Input("x", "float32[3]")}, "a", "float32[3]");
  file.Output(file.Apply("RESHAPE", {a, file.Constant("shape", "int32[1]", Pack<int32_t>({2}))}, "y", "float32[3]"));
  EXPECT_THAT(FaultsOf(file.Bytes()), testing::Contains(testing::StartsWith("unconfirmed-shape at 0:1")));
}

TEST(TfliteStrings, MustBeStoredWhole) {
  const auto faults = [](const std::string& type, const std::string& text = "no") {
    TfliteFile file;
    file.Output(file.Constant("words", type, Pack<int32_t>({1, 12, 14}) + text));
    return FaultsOf(file.Bytes());
  };
  EXPECT_THAT(faults("string[1]"), Sound());
  EXPECT_THAT(faults("string[2]"), Only("short-strings"));
  EXPECT_THAT(faults("string[1]", "n"), Only("short-strings"));
}

TEST(TfliteShapes, AreCheckedInNodesThatRepeatAnother) {
  TfliteFile file;
  int x = file.Input("x", "float32[2]");
  for (const char* type : {"float32[2]", "float32[2]", "float32[3]", "float32[2]"})
    x = file.Apply("RELU", {x}, "y", type);
  EXPECT_THAT(FaultsOf(file.Bytes()), Only("recorded-shape at 0:2"));
}

TEST(TfliteOptions, MustBeOfTheKindThatTheOpTakes) {
  constexpr int kOptionsType = 3;
  constexpr uint8_t kConv2dOptions = 1;
  TfliteFile file;
  file.Output(file.Apply("MyOp", {file.Input("x", "float32[2]")}, "y", "float32[2]"));
  file.last_op().custom_options = "bytes";
  EXPECT_THAT(FaultsOf(file.Bytes()), Sound());
  file.last_op().op = "RELU";
  EXPECT_THAT(FaultsOf(file.Bytes()), Only("foreign-options at 0:0"));
  file.last_op().op = "MyOp";
  file.last_op().extra.Union(kOptionsType, kConv2dOptions, FlatTable());
  EXPECT_THAT(FaultsOf(file.Bytes()), Only("foreign-options at 0:0"));
}

TEST(TfliteSubgraphs, MustFitTheirCallers) {
  const auto faults = [](int callee, int inputs) {
    TfliteFile file;
    const std::vector<int> operands = {file.Input("c", "bool[1]"), file.Input("x", "float32[2]")};
    file.Output(
        file.Apply("IF", operands, "y", "float32[2]", {{"then_subgraph_index", 1}, {"else_subgraph_index", callee}}));
    file.Subgraph("branch");
    for (int i = 0; i < inputs; ++i) file.Input("a", "float32[2]");
    file.Output(0);
    return FaultsOf(file.Bytes());
  };
  EXPECT_THAT(faults(1, 1), Sound());
  EXPECT_THAT(faults(1, 2), Only("subgraph-ports at 0:0"));
  EXPECT_THAT(faults(0, 1), Contains(StartsWith("recursive-call")));
}

}  // namespace
}  // namespace oplens::test
