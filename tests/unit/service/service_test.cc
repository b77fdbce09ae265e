#include <grpcpp/create_channel.h>

#include <csignal>
#include <thread>

#include "oplens/client.h"
#include "server/service/embedded_service.h"
#include "tests/support/health.h"
#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using enum absl::StatusCode;

std::string Chain(const std::string& op, int length, const std::string& prefix = "n") {
  TfliteFile file;
  int x = file.Input("x", "float32[1,4]");
  for (int i = 0; i < length; ++i) x = file.Apply(op, {x}, absl::StrCat(prefix, i), "float32[1,4]");
  file.Output(x);
  return file.Bytes();
}

template <typename Request>
Request For(const std::string& model) {
  Request request;
  request.set_model(model);
  return request;
}

absl::StatusOr<v1::Node> GetNode(const Client& client, const std::string& model, const std::string& node) {
  auto request = For<v1::GetNodeRequest>(model);
  request.set_node(node);
  return client.Call(request);
}

// A real oplensd, serving the folder root/ of a scratch folder.
class Server : public testing::Test {
 protected:
  Scratch scratch_;
  std::filesystem::path root_ = scratch_.Write("root/net.tflite", Chain("RELU", 5)).parent_path();
  Daemon daemon_{{"--root", root_}};
  Client client_ = Client::Connect(daemon_.address());
};

TEST_F(Server, AnswersTheThreeQuestions) {
  const v1::Node node = Must(GetNode(client_, "net.tflite", "0:3"));
  EXPECT_EQ(node.qualified_op(), "tflite.RELU");
  EXPECT_EQ(node.inputs(0).producer(), "0:2");
  EXPECT_EQ(node.origins(0).name(), "n3");
  auto request = For<v1::CheckSupportRequest>("net.tflite");
  request.set_backend("xnnpack@2.19");
  const v1::CheckSupportResponse support = Must(client_.Call(request));
  EXPECT_EQ(support.summary().supported_count(), 5);
  EXPECT_EQ(support.nodes(0).becomes(0), "Clamp");
  EXPECT_EQ(support.partitions(0).inputs().bytes(), 16);
}

TEST_F(Server, ErrorsCarryTheirCodeAndNameTheFile) {
  scratch_.Write("root/notes.txt", "Just some notes.");
  EXPECT_TRUE(Fails(GetNode(client_, "none.tflite", "0:0").status(), kNotFound, "none.tflite: no such"));
  EXPECT_TRUE(Fails(GetNode(client_, "net.tflite", "0:9").status(), kNotFound, "net.tflite: no node 0:9"));
  EXPECT_TRUE(Fails(GetNode(client_, "notes.txt", "0:0").status(), kInvalidArgument, "notes.txt: not a model"));
  EXPECT_TRUE(Fails(GetNode(client_, "", "0:0").status(), kInvalidArgument, "no model"));
  auto request = For<v1::CheckSupportRequest>("net.tflite");
  request.set_backend("xnpack");
  EXPECT_TRUE(Fails(client_.Call(request).status(), kNotFound, "did you mean \"xnnpack\""));
}

TEST_F(Server, ReadsOnlyUnderItsRoot) {
  const std::filesystem::path secret = scratch_.Write("secret.tflite", Chain("ABS", 1));
  std::filesystem::create_symlink(secret, root_ / "link.tflite");
  std::filesystem::create_symlink("net.tflite", root_ / "alias.tflite");
  for (const std::string& path : {secret.string(), std::string("../secret.tflite"), std::string("../none.tflite"),
                                  std::string("a/../../secret.tflite"), std::string("link.tflite")}) {
    EXPECT_TRUE(Fails(GetNode(client_, path, "0:0").status(), kPermissionDenied, "outside")) << path;
  }
  EXPECT_TRUE(GetNode(client_, "alias.tflite", "0:0").ok());
  EXPECT_TRUE(GetNode(client_, root_ / "net.tflite", "0:0").ok());
}

TEST_F(Server, FollowsTheFileAndNeverMixesPages) {
  auto request = For<v1::ListNodesRequest>("net.tflite");
  request.set_page_size(2);
  EXPECT_EQ(Must(client_.CallAll(request)).nodes_size(), 5);
  request.set_page_token(Must(client_.Call(request)).next_page_token());
  scratch_.Write("root/net.tflite", Chain("TANH", 5));
  EXPECT_EQ(Must(GetNode(client_, "net.tflite", "0:0")).op(), "TANH");
  EXPECT_TRUE(Fails(client_.Call(request).status(), kAborted, "between two pages"));
  request.set_page_token("made up");
  EXPECT_TRUE(Fails(client_.Call(request).status(), kInvalidArgument, "page token"));
}

TEST_F(Server, AFileThatKeepsChangingGivesWholeAnswersOrErrors) {
  const std::string versions[] = {Chain("ABS", 2000), Chain("NEG", 2000)};
  scratch_.Write("root/live.tflite", versions[0]);
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      scratch_.Write("root/live.tflite", versions[i % 2]);
      std::this_thread::sleep_for(std::chrono::milliseconds(i % 30));
    }
  });
  for (int i = 0; i < 40; ++i) {
    const auto model = client_.Call(For<v1::GetModelRequest>("live.tflite"));
    if (model.ok()) {
      EXPECT_EQ(model->op_counts(0).count(), 2000);
    } else {
      EXPECT_TRUE(absl::IsAborted(model.status()) || absl::IsInvalidArgument(model.status())) << model.status();
    }
  }
}

TEST_F(Server, NoReplyPassesTheDefaultMessageLimit) {
  scratch_.Write("root/long_names.tflite", Chain("ABS", 100, std::string(30'000, 'n')));
  const auto all = Must(client_.CallAll(For<v1::ListNodesRequest>("long_names.tflite")));
  EXPECT_EQ(all.nodes_size(), 100);
  EXPECT_FALSE(all.nodes(99).truncated());
  scratch_.Write("root/huge_name.tflite", Chain("ABS", 1, std::string(5'000'000, 'n')));
  EXPECT_TRUE(Must(GetNode(client_, "huge_name.tflite", "0:0")).truncated());
  EXPECT_TRUE(Must(client_.Call(For<v1::GetModelRequest>("huge_name.tflite"))).truncated());
}

TEST_F(Server, IsHealthyAndStopsCleanly) {
  EXPECT_TRUE(IsServing(grpc::CreateChannel(daemon_.address(), grpc::InsecureChannelCredentials())));

  EXPECT_FALSE(GetNode(client_, "a\nforged line", "0:0").ok());
  const Finished finished = daemon_.Stop(SIGTERM);
  EXPECT_EQ(finished.status, 0);
  EXPECT_NE(finished.err.find("GetNode"), std::string::npos);
  EXPECT_EQ(finished.err.find("\nforged line"), std::string::npos);
}

TEST(Service, LoadsOnceUnderConcurrentFirstRequests) {
  const Scratch scratch;
  const std::string model = scratch.Write("net.tflite", Chain("ABS", 5000));
  EmbeddedService service;
  const Client client(service.Connect());
  std::vector<std::jthread> callers(16);
  for (std::jthread& caller : callers) caller = std::jthread([&] { EXPECT_TRUE(GetNode(client, model, "n7").ok()); });
  callers.clear();
  EXPECT_EQ(service.resources().models.loads(), 1);
}

}  // namespace
}  // namespace oplens::test
