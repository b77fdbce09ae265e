#include <grpcpp/create_channel.h>
#include <sys/resource.h>

#include <csignal>

#include "oplens/local_model.h"
#include "oplens/v1/inspector.grpc.pb.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;

// A real oplensd with a root and a store, and a folder that it cannot see.
class Uploads : public testing::Test {
 protected:
  std::string Local(const std::string& name, string_view bytes) { return scratch_.Write("local/" + name, bytes); }
  v1::ListModelsResponse List() { return Must(client_.CallAll(v1::ListModelsRequest())); }

  // The problem in each state that a watcher sees, when each step follows a state.
  std::vector<std::string> Watch(const std::string& model, const std::vector<std::function<void()>>& steps) {
    std::vector<std::string> problems;
    const absl::Status status = client_.Watch(model, [&](const v1::WatchModelResponse& state) {
      problems.push_back(state.problem());
      if (problems.size() > steps.size()) return false;
      steps[problems.size() - 1]();
      return true;
    });
    EXPECT_TRUE(status.ok()) << status;
    return problems;
  }

  Scratch scratch_;
  fs::path root_ = scratch_.Write("root/served.onnx", ChainOf("Relu")).parent_path();
  fs::path store_ = scratch_.path() / "store";
  Daemon daemon_{{"--root", root_, "--store", store_}};
  Client client_ = Client::Connect(daemon_.address());
};

TEST_F(Uploads, PushListAndRemove) {
  const std::string net = Local("net.onnx", ChainOf("Abs"));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", net, "net/main"}), 0, {"net/main is sha256:", "uploaded"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", net, "net/main"}), 0, {"already stored"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", "net/main", "net/v1"}), 0, {"net/v1 is"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", Local("net.onnx", ChainOf("Neg")), "net/main"}), 0, {"it was sha256:"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"nodes", "net/main"}), 0, {"Neg"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"models"}), 0, {"net/main", "net/v1", "net.onnx"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"rm", "net/v1"}), 0, {"freed"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"nodes", "net/v1"}), 2, {"net/v1: no such"}));
  EXPECT_EQ(List().models_size(), 1);
}

TEST_F(Uploads, SaysWhyItCannotPush) {
  const std::string net = Local("net.onnx", ChainOf("Abs"));
  EXPECT_TRUE(Prints(Oplens({"push", net}), 2, {"--server"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", net, "served.onnx"}), 2, {"under the server's root"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", net, "a b"}), 2, {"not a name"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", "none.onnx", "a"}), 2, {"none.onnx: no such"}));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", Local("notes.txt", "Some notes.")}), 2, {"notes.txt: not a model"}));
  EXPECT_EQ(List().models_size(), 0);
}

TEST_F(Uploads, AQuestionAboutALocalFileStoresNothing) {
  const std::string net = Local("net.onnx", ModelWithSideFile("./data/w.bin"));
  Local("data/w.bin", std::string(16, 1));
  for (const char* command : {"nodes", "dump"}) EXPECT_EQ(Ask(daemon_, {command, net}).out, Oplens({command, net}).out);
  EXPECT_TRUE(Ask(daemon_, {"nodes", net, "0:9"}).err.ends_with(Oplens({"nodes", net, "0:9"}).err));
  EXPECT_EQ(List().models_size(), 0);
}

TEST_F(Uploads, ASavedModelGoesAsAFolder) {
  const fs::path graph =
      Local("saved/saved_model.pbtxt", R"(meta_graphs { graph_def { node { name: "a" op: "NoOp" } } })");
  Local("saved/debug/saved_model_debug_info.pb", "\n\x01x");
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", graph.parent_path(), "saved"}), 0, {"in 2 files"}));
  EXPECT_EQ(Must(FirstOp(client_, "saved")), "NoOp");
}

TEST_F(Uploads, AFileOutsideTheModelsFolderStaysHere) {
  fs::create_directory(scratch_.path() / "local");
  fs::create_symlink(scratch_.Write("private.bin", std::string(16, 1)), scratch_.path() / "local/w.bin");
  const std::string net = Local("net.onnx", ModelWithSideFile("w.bin"));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", net}), 2, {"w.bin: outside"}));
  EXPECT_EQ(Ask(daemon_, {"nodes", net}).status, 0);
  EXPECT_TRUE(Prints(Ask(daemon_, {"tensor", net, "w", "--send-weights"}), 2, {"w.bin"}));
}

TEST_F(Uploads, AServerWithoutAStoreTellsALocalFileFromItsOwn) {
  const Daemon plain({"--root", root_});
  EXPECT_TRUE(Prints(Ask(plain, {"nodes", root_ / "served.onnx"}), 0, {"Relu"}));
  const fs::path namesake = Local("served.onnx", ChainOf("Abs"));
  Process command({"env", "-C", namesake.parent_path(), Program("oplens"), "nodes", "served.onnx"},
                  {"OPLENS_SERVER=" + plain.address()});
  EXPECT_TRUE(Prints(command.Wait(), 0, {"Abs"}));
  EXPECT_TRUE(Prints(Ask(plain, {"push", namesake}), 2, {"cannot upload", "--store"}));
}

TEST_F(Uploads, AFileThatChangesOnTheWayIsRefused) {
  const LocalModel model = Must(LocalModel::Read(Local("net.onnx", ChainOf("Abs"))));
  Local("net.onnx", ChainOf("Neg"));
  EXPECT_TRUE(Fails(client_.Upload(model, "net").status(), kAborted, "digest"));
  EXPECT_EQ(List().models_size(), 0);
}

TEST_F(Uploads, AnInterruptedOneLeavesNothingAndAnAcknowledgedOneSurvivesAKill) {
  Must(client_.Upload(Must(LocalModel::Read(Local("net.onnx", ChainOf("Abs")))), "net"));
  const auto stub =
      v1::InspectorService::NewStub(grpc::CreateChannel(daemon_.address(), grpc::InsecureChannelCredentials()));
  const auto nothing_incoming = [&] { return fs::is_empty(store_ / "incoming"); };
  for (const bool kill_server : {false, true}) {
    v1::UploadModelRequest half;
    half.mutable_header()->set_name("net");
    half.mutable_header()->add_files()->set_bytes(8);
    half.set_data("half");
    grpc::ClientContext context;
    v1::UploadModelResponse reply;
    const auto stream = stub->UploadModel(&context, &reply);
    stream->Write(half);
    ASSERT_TRUE(Eventually(std::not_fn(nothing_incoming)));
    if (kill_server) daemon_.Stop(SIGKILL);
    context.TryCancel();
    EXPECT_FALSE(stream->Finish().ok());
    EXPECT_TRUE(kill_server || Eventually(nothing_incoming));
  }
  const Daemon restarted({"--store", store_});
  EXPECT_TRUE(nothing_incoming());
  EXPECT_EQ(Must(FirstOp(Client::Connect(restarted.address()), "net")), "Abs");
}

TEST_F(Uploads, AFullDiskHarmsNothing) {
  Must(client_.Upload(Must(LocalModel::Read(Local("net.onnx", ChainOf("Abs")))), "net"));
  const rlimit small{50'000, 50'000};
  ASSERT_EQ(prlimit(daemon_.pid(), RLIMIT_FSIZE, &small, nullptr), 0);
  const LocalModel large = Must(LocalModel::Read(Local("large.bin", std::string(2'000'000, 1))));
  EXPECT_TRUE(Fails(client_.Upload(large, "net").status(), kResourceExhausted, "disk is full"));
  EXPECT_EQ(Must(FirstOp(client_, "net")), "Abs");
  EXPECT_TRUE(fs::is_empty(store_ / "incoming"));
}

TEST_F(Uploads, AWatchFollowsAFileAndItsSideFile) {
  const auto problems = Watch(
      "new.onnx", {[&] { scratch_.Write("root/new.onnx", ModelWithSideFile("w.bin")); },
                   [&] { scratch_.Write("root/w.bin", std::string(16, 1)); }, [&] { fs::remove(root_ / "new.onnx"); }});
  EXPECT_EQ(problems, (std::vector<std::string>{"no such file", "", "", "no such file"}));
  EXPECT_TRUE(Fails(client_.Watch("../x", [](const auto&) { return true; }), kPermissionDenied, "outside"));
}

TEST_F(Uploads, AWatchFollowsAName) {
  const auto push = [&](const char* op) {
    return [=, this] { Must(client_.Upload(Must(LocalModel::Read(Local("net.onnx", ChainOf(op)))), "net")); };
  };
  EXPECT_EQ(Watch("net", {push("Abs"), push("Neg")}), (std::vector<std::string>{"no such file", "", ""}));
}

}  // namespace
}  // namespace oplens::test
