#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "oplens/client.h"
#include "server/service/embedded_service.h"
#include "tests/support/scratch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using enum absl::StatusCode;

class Structure : public testing::Test {
 protected:
  template <typename Request>
  Request About(const TfliteFile& file) {
    Request request;
    request.set_model(scratch_.Write("net.tflite", file.Bytes()));
    return request;
  }

  Scratch scratch_;
  EmbeddedService service_;
  Client client_{service_.Connect()};
};

// x feeds every node.
TfliteFile Fan(int width, const std::string& padding = "") {
  TfliteFile file;
  const int x = file.Input("x", "float32[4]");
  for (int i = 0; i < width; ++i) file.Apply("RELU", {x}, absl::StrCat("n", i, padding), "float32[4]");
  return file;
}

TEST_F(Structure, SumsCostsAndVerdictsByScope) {
  TfliteFile file;
  int x = file.Input("x", "float32[1,4]");
  x = file.Apply("FULLY_CONNECTED", {x, file.Constant("w", "float32[8,4]"), -1}, "net/a/dense", "float32[1,8]");
  x = file.Apply("RELU", {x}, "net/a/relu", "float32[1,8]");
  x = file.Apply("MyOp", {x}, "net/b/mine", "float32[1,8]");
  file.Output(file.Apply("RELU", {x}, "net/b/relu", "float32[1,8]"));
  auto request = About<v1::ListScopeRequest>(file);
  request.mutable_choice()->set_scope("net");
  request.set_backend("xnnpack@2.19");
  const v1::ListScopeResponse reply = Must(client_.Call(request));

  ASSERT_EQ(reply.path_size(), 2);
  EXPECT_EQ(reply.path(0).kind(), v1::MEMBER_KIND_MODEL);
  EXPECT_EQ(reply.path(1).totals().node_count(), 4);
  const v1::Totals& a = reply.members(0).totals();
  const v1::Totals& b = reply.members(1).totals();
  EXPECT_EQ(a.cost().parameters(), 32);
  EXPECT_EQ(a.cost().constant_bytes(), 128);
  EXPECT_EQ(a.cost().macs(), 32);
  EXPECT_FALSE(b.cost().has_macs());
  EXPECT_TRUE(a.has_partition());
  EXPECT_FALSE(b.has_partition());
  EXPECT_EQ(a.unsupported_count(), 0);
  EXPECT_EQ(b.unsupported_count(), 1);
  const auto edge = std::ranges::find(reply.edges(), reply.members(0).id(), &v1::Edge::source);
  ASSERT_NE(edge, reply.edges().end());
  EXPECT_EQ(edge->target(), reply.members(1).id());
  EXPECT_EQ(edge->value(), "net/a/relu");
  EXPECT_EQ(edge->type(), "float32[1,8]");
}

TEST_F(Structure, BoundsAScopeOfLongNames) {
  auto request = About<v1::ListScopeRequest>(Fan(3000, std::string(2000, '\xff')));
  request.mutable_choice()->set_fill(INT32_MAX);
  const v1::ListScopeResponse filled = Must(client_.Call(request));
  for (const v1::Member& range : filled.members()) request.mutable_choice()->add_open(range.id());
  const v1::ListScopeResponse reply = Must(client_.Call(request));
  EXPECT_TRUE(reply.truncated());
  EXPECT_LE(reply.members_size(), 2000);
  EXPECT_LT(reply.ByteSizeLong(), 3 << 20);
}

TEST_F(Structure, BoundsANeighborhood) {
  TfliteFile file = Fan(1);
  for (int i = 0; i < 500; ++i) file.Apply("RELU", {1}, absl::StrCat("user", i), "float32[4]");
  auto request = About<v1::GetNeighborhoodRequest>(file);
  request.set_node("n0");
  const v1::GetNeighborhoodResponse reply = Must(client_.Call(request));
  EXPECT_TRUE(reply.truncated());
  EXPECT_EQ(reply.members(0).id(), "0:0");
  EXPECT_EQ(reply.members_size(), 200);
  EXPECT_EQ(reply.edges_size(), 199);
  request.set_depth(-1);
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "negative"));
}

TEST_F(Structure, PagesAValuesConsumers) {
  auto request = About<v1::GetValueRequest>(Fan(5));
  request.set_value("x");
  request.set_page_size(2);
  const v1::GetValueResponse input = Must(client_.CallAll(request));
  EXPECT_TRUE(input.graph_input());
  EXPECT_FALSE(input.has_producer());
  ASSERT_EQ(input.consumers_size(), 5);
  EXPECT_EQ(input.consumers(4).name(), "n4");
  request.set_value("n3");
  EXPECT_EQ(Must(client_.Call(request)).producer().index(), 3);
  request.set_value("nn3");
  EXPECT_TRUE(Fails(client_.Call(request).status(), kNotFound, "did you mean \"n3\""));
}

TEST_F(Structure, TellsValuesOfOneNameApartByGraph) {
  TfliteFile file = Fan(1);
  for (const char* name : {"first", "second"}) {
    file.Subgraph(name);
    file.Apply("RELU", {file.Input("x", "float32[4]")}, "y", "float32[4]");
  }
  auto request = About<v1::GetValueRequest>(file);
  request.set_value("x");
  EXPECT_EQ(Must(client_.Call(request)).graph(), 0);
  request.set_value("y");
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "give a graph"));
  request.set_graph("second");
  EXPECT_EQ(Must(client_.Call(request)).producer().graph(), 2);
}

TEST_F(Structure, SaysWhichMemberShowsAValue) {
  TfliteFile file;
  const int sum =
      file.Apply("ADD", {file.Input("x", "float32[4]"), file.Constant("w", "float32[4]")}, "s", "float32[4]");
  file.Output(file.Apply("RELU", {sum}, "y", "float32[4]"));
  auto request = About<v1::GetValueRequest>(file);
  for (const auto& [value, member] : {std::pair("x", "port-0"), {"w", "0:0"}, {"s", "0:0"}, {"y", "port-1"}}) {
    request.set_value(value);
    EXPECT_EQ(Must(client_.Call(request)).member(), member) << value;
  }
}

TEST_F(Structure, NamesTheNodesThatRunAGraph) {
  TfliteFile file;
  const int x = file.Apply("RELU", {file.Input("x", "float32[4]")}, "a/first", "float32[4]");
  file.Output(
      file.Apply("WHILE", {x}, "a/loop", "float32[4]", {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}}));
  for (const char* name : {"cond", "body"}) {
    file.Subgraph(name);
    file.Output(file.Apply("RELU", {file.Input("x", "float32[4]")}, "y", "float32[4]"));
  }
  auto request = About<v1::ListScopeRequest>(file);
  request.mutable_choice()->set_graph("body");
  const v1::ListScopeResponse reply = Must(client_.Call(request));
  ASSERT_EQ(reply.callers_size(), 1);
  EXPECT_EQ(reply.callers(0).name(), "a/loop");
}

// Two layers, of which the second does three times the first's MACs. `op` follows each.
TfliteFile TwoLayers(const std::vector<std::string>& ops) {
  TfliteFile file;
  int x = file.Input("x", "float32[1,4]");
  for (const auto& [scope, width] : {std::pair("a", "4"), {"b", "12"}}) {
    const std::string type = absl::StrCat("float32[1,", width, "]");
    const int weights = file.Constant(absl::StrCat(scope, "/w"), absl::StrCat("float32[", width, ",4]"));
    x = file.Apply("FULLY_CONNECTED", {x, weights, -1}, absl::StrCat(scope, "/dense"), type);
    for (const std::string& op : ops) x = file.Apply(op, {x}, absl::StrCat(scope, "/", op), type);
  }
  file.Output(x);
  return file;
}

class Coloring : public Structure {
 protected:
  testing::AssertionResult Draws(v1::ExportModelRequest request, std::initializer_list<string_view> labels) {
    request.mutable_choice()->set_fill(0);
    const std::string dot = absl::StrJoin(Must(client_.Call(request)).chunks(), "");
    for (const string_view label : labels) {
      if (!absl::StrContains(dot, label)) return testing::AssertionFailure() << label << " is not in " << dot;
    }
    return testing::AssertionSuccess();
  }
};

TEST_F(Coloring, GivesSharesAndSaysWhatIsUnknown) {
  auto request = About<v1::ExportModelRequest>(TwoLayers({"RELU"}));
  request.set_coloring(v1::COLORING_COST);
  EXPECT_TRUE(Draws(request, {R"(16 MACs\n25%")", R"(48 MACs\n75%")"}));
  v1::KernelTime& kernel = *request.add_kernels();
  kernel.set_node("0:1");
  kernel.set_microseconds(7);
  EXPECT_TRUE(Draws(request, {R"(16 MACs\n100%")", R"(48 MACs")"}));

  request = About<v1::ExportModelRequest>(TwoLayers({"MyOp"}));
  request.set_coloring(v1::COLORING_COST);
  EXPECT_TRUE(Draws(request, {"25% + unknown"}));
}

TEST_F(Coloring, CountsChangesOnBothModelsAndFollowsTheBaseline) {
  auto request = About<v1::ExportModelRequest>(TwoLayers({"RELU"}));
  request.set_coloring(v1::COLORING_CHANGES);
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "need a baseline"));
  request.set_baseline(scratch_.Write("old.tflite", TwoLayers({"TANH", "RELU"}).Bytes()));
  EXPECT_TRUE(Draws(request, {R"(2 nodes · 16 params · 16 MACs\n1 removed)"}));
  request.mutable_choice()->set_form(v1::GRAPH_FORM_BASELINE);
  EXPECT_TRUE(Draws(request, {R"(3 nodes · 16 params · 16 MACs\n1 removed)"}));
  request.mutable_choice()->clear_form();
  scratch_.Write("old.tflite", TwoLayers({"RELU"}).Bytes());
  EXPECT_TRUE(Draws(request, {R"(16 MACs")", R"(48 MACs")"}));
}

TEST_F(Coloring, RefusesFormsThatItCannotShow) {
  auto request = About<v1::ExportModelRequest>(TwoLayers({"RELU"}));
  request.mutable_choice()->set_form(v1::GRAPH_FORM_REWRITTEN);
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "needs a backend"));
  request.set_backend("xnnpack@2.19");
  request.set_coloring(v1::COLORING_COST);
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "as the file has it"));
  request.mutable_choice()->set_form(v1::GRAPH_FORM_BASELINE);
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "no baseline"));
}

}  // namespace
}  // namespace oplens::test
