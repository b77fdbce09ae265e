#include <grpcpp/create_channel.h>

#include "oplens/v1/inspector.grpc.pb.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

using enum absl::StatusCode;

TEST(Limits, EachGivesAClearRefusal) {
  const Scratch scratch;
  scratch.Write("root/small.onnx", ChainOf("Abs", 10));
  scratch.Write("root/long.onnx", ChainOf("Abs", 11));
  const Daemon daemon({"--root", scratch.path() / "root", "--store", scratch.path() / "store", "--max-nodes", "10",
                       "--max-request", "1MB", "--max-upload", "100", "--max-watches", "1"});
  const Client client = Client::Connect(daemon.address());
  EXPECT_TRUE(FirstOp(client, "small.onnx").ok());
  EXPECT_TRUE(Fails(FirstOp(client, "long.onnx").status(), kResourceExhausted, "10 nodes"));
  EXPECT_TRUE(Fails(FirstOp(client, std::string(1'100'000, 'x')).status(), kResourceExhausted, "larger than max"));
  EXPECT_TRUE(Prints(Ask(daemon, {"push", scratch.path() / "root/small.onnx"}), 2, {"limit of 100 bytes"}));

  const auto second_watch = [&] { return client.Watch("small.onnx", [](const auto&) { return false; }); };
  std::stop_source stop;
  const auto first_watch = [&](const v1::WatchModelResponse&) {
    EXPECT_TRUE(Fails(second_watch(), kResourceExhausted, "limit of 1 watches"));
    return stop.request_stop();
  };
  EXPECT_TRUE(client.Watch("small.onnx", first_watch, stop.get_token()).ok());
  EXPECT_TRUE(Eventually([&] { return second_watch().ok(); }));
}

TEST(Limits, AnswersStayRightWhileModelsAreEvicted) {
  const Scratch scratch;
  const std::string ops[] = {"Abs", "Neg", "Relu", "Tanh"};
  for (const std::string& op : ops) scratch.Write(op, ChainOf(op, 2000));
  const Daemon daemon({"--root", scratch.path(), "--memory-budget", "1MB"});
  const Client client = Client::Connect(daemon.address());
  std::vector<std::jthread> callers(8);
  for (int caller = 0; caller < 8; ++caller) {
    callers[caller] = std::jthread([&, caller] {
      for (int i = caller; i < caller + 12; ++i) EXPECT_EQ(FirstOp(client, ops[i % 4]).value_or(""), ops[i % 4]);
    });
  }
}

TEST(Limits, SizesTakeFractionsAndZeroMeansNoLimit) {
  const Scratch scratch;
  const std::string store = scratch.path() / "store";
  const Daemon fractions({"--store", store, "--memory-budget", "1.5GB", "--store-budget", "2.5 KiB"});
  EXPECT_EQ(Must(Client::Connect(fractions.address()).Call(v1::ListModelsRequest())).budget_bytes(), 2560);
  const Daemon zeros({"--store", store, "--memory-budget", "0", "--store-budget", "0", "--max-upload", "0"});
  EXPECT_EQ(Ask(zeros, {"push", scratch.Write("net.onnx", ChainOf("Abs"))}).status, 0);
  for (const char* size : {"GB", "1.5.1GB", "1,5GB", "-1", "2 apples", "99EB", ""}) {
    Process refused({Program("oplensd"), "--listen", "127.0.0.1:0", "--memory-budget", size});
    EXPECT_TRUE(Prints(refused.Wait(), 2, {"--memory-budget"})) << size;
  }
}

// The pairs do not fit together, and a call that held its first model would keep out another's second.
TEST(Limits, CallsOnTwoModelsEachAllFinish) {
  const Scratch scratch;
  constexpr int kCalls = 12;
  const std::string long_names = ChainOf(std::string(200, 'x'), 10'000);
  for (int i = 0; i < 2 * kCalls; ++i) scratch.Write(absl::StrCat(i), long_names);
  const Daemon daemon({"--root", scratch.path(), "--memory-budget", "14MB"});
  const Client client = Client::Connect(daemon.address());
  std::vector<std::jthread> callers(kCalls);
  for (int i = 0; i < kCalls; ++i) {
    callers[i] = std::jthread([&, i] {
      v1::DiffModelsRequest request;
      request.set_baseline(absl::StrCat(2 * i));
      request.set_model(absl::StrCat(2 * i + 1));
      EXPECT_EQ(client.Call(request).status(), absl::OkStatus());
    });
  }
}

TEST(Limits, ReadersThatNeverReadHoldUpNoOne) {
  const Scratch scratch;
  scratch.Write("net.onnx", ChainOf("Abs", 3000));
  const Daemon daemon({"--root", scratch.path()});
  grpc::ChannelArguments tiny_window;
  tiny_window.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  tiny_window.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1024);
  const auto stub = v1::InspectorService::NewStub(
      grpc::CreateCustomChannel(daemon.address(), grpc::InsecureChannelCredentials(), tiny_window));
  v1::ListNodesRequest request;
  request.set_model("net.onnx");
  grpc::CompletionQueue unread;
  std::vector<grpc::ClientContext> contexts(8);
  for (grpc::ClientContext& context : contexts) {
    stub->AsyncListNodes(&context, request, &unread).release()->ReadInitialMetadata(nullptr);  // The call owns it.
  }
  void* tag = nullptr;
  bool ok = false;
  for (size_t begun = 0; begun < contexts.size(); ++begun) ASSERT_TRUE(unread.Next(&tag, &ok) && ok);
  EXPECT_EQ(Must(FirstOp(Client::Connect(daemon.address()), "net.onnx")), "Abs");
}

}  // namespace
}  // namespace oplens::test
