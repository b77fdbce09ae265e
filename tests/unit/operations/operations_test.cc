#include <absl/strings/match.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/server_builder.h>

#include <csignal>

#include "oplens/v1/inspector.grpc.pb.h"
#include "tests/support/health.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

using enum absl::StatusCode;

Finished Fetch(const std::string& address, const std::string& page) {
  return Process({"curl", "--silent", "--show-error", "--fail", "--noproxy", "*", "http://" + address + page}).Wait();
}

class Operations : public testing::Test {
 protected:
  Scratch scratch_;
  std::string root_ = scratch_.Write("root/net.onnx", ChainOf("Abs")).parent_path();
};

TEST_F(Operations, CountsAndLogsEachCall) {
  Daemon daemon({"--root", root_, "--store", scratch_.path() / "store", "--metrics", "127.0.0.1:0"});
  const Client client = Client::Connect(daemon.address());
  for (const char* model : {"net.onnx", "net.onnx", "none"}) FirstOp(client, model).IgnoreError();
  Ask(daemon, {"push", root_ + "/net.onnx", "net"});
  EXPECT_TRUE(Prints(
      Fetch(daemon.AwaitLine("metrics on "), "/metrics"), 0,
      {"oplens_calls_total{code=\"OK\",method=\"GetNode\"} 2",
       "oplens_calls_total{code=\"NOT_FOUND\",method=\"GetNode\"} 1", "oplens_call_seconds_count{method=\"GetNode\"} 3",
       "\noplens_cache_hits_total 1", "\noplens_cache_models 1", "\noplens_store_names 1"}));
  EXPECT_TRUE(absl::EndsWith(daemon.AwaitLine("method=GetNode code=NOT_FOUND us="),
                             " model=\"none\" error=\"none: no such file\""));
}

TEST_F(Operations, TakesOptionsFromTheCommandLineThenAFileThenTheEnvironment) {
  const std::string config = scratch_.Write("oplensd.conf", "root = [\"" + root_ + "\"]\nmax-nodes = 2\n");
  const auto first_op = [](const Daemon& daemon) { return FirstOp(Client::Connect(daemon.address()), "net.onnx"); };
  EXPECT_TRUE(Fails(first_op(Daemon({}, {"OPLENSD_ROOT=" + root_, "OPLENSD_MAX_NODES=1"})).status(), kResourceExhausted,
                    "1 nodes"));
  EXPECT_TRUE(
      Fails(first_op(Daemon({"--config", config}, {"OPLENSD_MAX_NODES=1"})).status(), kResourceExhausted, "2 nodes"));
  EXPECT_TRUE(first_op(Daemon({"--config", config, "--max-nodes", "3"})).ok());
  Process misspelt({Program("oplensd"), "--config", scratch_.Write("bad.conf", "tokns = \"x\"\n")});
  EXPECT_TRUE(Prints(misspelt.Wait(), 2, {"tokns"}));
}

TEST_F(Operations, WhileDrainingItIsUnhealthyButStillAnswers) {
  Daemon daemon({"--root", root_, "--metrics", "127.0.0.1:0", "--drain-delay", "600"});
  const std::string pages = daemon.AwaitLine("metrics on ");
  EXPECT_EQ(Fetch(pages, "/healthz").out, "SERVING\n");
  kill(daemon.pid(), SIGTERM);
  daemon.AwaitLine("stopping");
  EXPECT_FALSE(IsServing(grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials())));
  EXPECT_NE(Fetch(pages, "/healthz").err.find("503"), std::string::npos);
  EXPECT_TRUE(FirstOp(Client::Connect(daemon.address()), "net.onnx").ok());
}

TEST_F(Operations, StoppingEndsAWatch) {
  Daemon daemon({"--root", root_, "--drain-timeout", "600"});
  const auto stub =
      v1::InspectorService::NewStub(grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  v1::WatchModelRequest request;
  request.set_model("net.onnx");
  const auto stream = stub->WatchModel(&context, request);
  v1::WatchModelResponse state;
  ASSERT_TRUE(stream->Read(&state));
  kill(daemon.pid(), SIGTERM);
  EXPECT_EQ(stream->Finish().error_message(), "net.onnx: the server is stopping");
}

// Loses its first two calls: as a dead server does, then as a proxy does whose replica dies in mid-reply.
class FlakyService final : public v1::InspectorService::Service {
 public:
  grpc::Status GetNode(grpc::ServerContext* context, const v1::GetNodeRequest*, v1::Node* node) override {
    const grpc::string_ref key = context->client_metadata().find("oplens-model-key")->second;
    node->set_op(key.data(), key.size());
    return Outcome();
  }
  grpc::Status DeleteModel(grpc::ServerContext*, const v1::DeleteModelRequest*, v1::DeleteModelResponse*) override {
    return Outcome();
  }
  // Each connection reports one state; the second repeats the first.
  grpc::Status WatchModel(grpc::ServerContext*, const v1::WatchModelRequest*,
                          grpc::ServerWriter<v1::WatchModelResponse>* stream) override {
    v1::WatchModelResponse state;
    state.set_version(calls < 2 ? "old" : "new");
    stream->Write(state);
    return Outcome();
  }

  std::atomic<int> calls = 0;

 private:
  grpc::Status Outcome() {
    const int call = ++calls;
    return call > 2 ? grpc::Status::OK : grpc::Status(call == 1 ? grpc::UNAVAILABLE : grpc::UNKNOWN, "lost");
  }
};

class Retries : public testing::Test {
 protected:
  FlakyService service_;
  std::unique_ptr<grpc::Server> server_ = grpc::ServerBuilder().RegisterService(&service_).BuildAndStart();
  Client client_{server_->InProcessChannel({})};
};

TEST_F(Retries, AReadIsRepeatedAndCarriesTheModelsKey) {
  EXPECT_EQ(Must(FirstOp(client_, "caf\xC3\xA9 1.onnx")), "caf???1.onnx");
  EXPECT_EQ(service_.calls, 3);
  const std::string digest = "sha256:" + std::string(64, 'a');
  EXPECT_EQ(Must(FirstOp(client_, "net.onnx@" + digest)), digest);
}

TEST_F(Retries, AWriteIsNot) {
  EXPECT_TRUE(Fails(client_.Call(v1::DeleteModelRequest()).status(), kUnavailable, "lost"));
  EXPECT_EQ(service_.calls, 1);
}

TEST_F(Retries, AWatchCarriesOnAndRepeatsNothing) {
  std::vector<std::string> versions;
  const auto note = [&](const v1::WatchModelResponse& state) {
    return versions.emplace_back(state.version()) != "new";
  };
  EXPECT_TRUE(client_.Watch("net", note).ok());
  EXPECT_EQ(versions, (std::vector<std::string>{"old", "new"}));
}

}  // namespace
}  // namespace oplens::test
