// Uploads lose nothing, and give away nothing that is not the model's.

#include <absl/strings/match.h>
#include <grpcpp/create_channel.h>

#include "oplens/digest.h"
#include "oplens/local_model.h"
#include "oplens/v1/inspector.grpc.pb.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;

std::string DigestOf(string_view bytes) { return ModelDigest(Sha256().Add(bytes).Finish(), {}); }

void ExpectPrivate(const fs::path& path) {
  EXPECT_EQ(fs::status(path).permissions() & ~(fs::perms::owner_all | fs::perms::set_gid), fs::perms::none) << path;
}

class NothingLost : public testing::Test {
 protected:
  std::string Local(const std::string& name, string_view bytes) { return scratch_.Write("local/" + name, bytes); }
  fs::path FolderOf(const std::string& model) {
    v1::ResolveModelRequest request;
    request.set_model(model);
    return store_ / "models" / Must(client_.Call(request)).stored().digest().substr(kDigestPrefix.size());
  }

  Scratch scratch_;
  fs::path root_ = scratch_.Write("root/served.onnx", ChainOf("Relu")).parent_path();
  fs::path store_ = scratch_.path() / "store";
  Daemon daemon_{{"--root", root_, "--store", store_}};
  Client client_ = Client::Connect(daemon_.address());
  std::string good_ = Local("good.onnx", ChainOf("Abs"));
};

TEST_F(NothingLost, ANameMovesOnlyToAWholeModel) {
  ASSERT_EQ(Ask(daemon_, {"push", good_, "net"}).status, 0);
  const std::string lacking = Local("lacking.onnx", ModelWithSideFile("w.bin"));
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", lacking, "net"}), 2, {"not whole: w.bin: no such file"}));
  Local("saved/variables/variables.index", "");
  Local("saved/variables/variables.data-00000-of-00002", "");
  const std::string saved =
      Local("saved/saved_model.pbtxt", R"(meta_graphs { graph_def { node { name: "a" op: "NoOp" } } })");
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", saved, "net"}), 2, {"variables.data-00001-of-00002: no such file"}));
  const std::string bare =
      Local("bare/saved_model.pbtxt", R"(meta_graphs { graph_def { node { name: "v" op: "VarHandleOp" } } })");
  EXPECT_TRUE(Prints(Ask(daemon_, {"push", bare, "net"}), 2, {"variables.data-00000-of-00001: no such file"}));

  // The library checks nothing, so these are the server's refusals.
  const auto upload = [&](const std::string& file, const std::set<std::string>& side_files, const std::string& name) {
    return client_.Upload(Must(LocalModel::Read(file, side_files)), name).status();
  };
  EXPECT_TRUE(Fails(upload(Local("notes.txt", "Some notes."), {}, "net"), kInvalidArgument, "not a model"));
  EXPECT_TRUE(Fails(upload(lacking, {}, "net"), kFailedPrecondition, "w.bin: no such file"));
  EXPECT_TRUE(upload(lacking, {}, "").ok());
  EXPECT_TRUE(Fails(upload(lacking, {}, "net"), kFailedPrecondition, "w.bin: no such file"));
  Local("w.bin", "half");
  EXPECT_TRUE(Fails(upload(lacking, {"w.bin"}, "net"), kFailedPrecondition, "w.bin is cut off"));
  EXPECT_EQ(Must(FirstOp(client_, "net")), "Abs");
}

TEST_F(NothingLost, RemovingANameLeavesWhatWasPushedWithoutOne) {
  const std::string digest = DigestOf(ChainOf("Abs"));
  for (const bool name_comes_first : {true, false}) {
    if (name_comes_first) Ask(daemon_, {"push", good_, "mine"});
    Ask(daemon_, {"push", good_});
    if (!name_comes_first) Ask(daemon_, {"push", good_, "mine"});
    EXPECT_TRUE(Prints(Ask(daemon_, {"rm", "mine"}), 0, {"stays as " + digest}));
    EXPECT_EQ(Must(FirstOp(client_, digest)), "Abs");
    EXPECT_TRUE(Prints(Ask(daemon_, {"rm", digest}), 0, {"freed"}));
  }
}

TEST_F(NothingLost, PushingAgainMendsADamagedCopy) {
  const std::string net = Local("net.onnx", ModelWithSideFile("w.bin"));
  Local("w.bin", std::string(16, 1));
  ASSERT_EQ(Ask(daemon_, {"push", net, "net"}).status, 0);
  const fs::path folder = FolderOf("net");
  const std::function<void()> damages[] = {[&] { scratch_.Write(folder / "w.bin", std::string(16, 2)); },
                                           [&] { fs::remove(folder / "w.bin"); },
                                           [&] { fs::resize_file(folder / ".oplens-model", 5); }};
  for (const auto& damage : damages) {
    damage();
    EXPECT_TRUE(Prints(Ask(daemon_, {"push", net, "net"}), 0, {"uploaded"}));
    EXPECT_EQ(Ask(daemon_, {"tensor", "net", "w"}).out, Oplens({"tensor", net, "w"}).out);
  }
  damages[0]();
  EXPECT_EQ(Ask(daemon_, {"tensor", net, "w"}).out, Oplens({"tensor", net, "w"}).out);
}

TEST_F(NothingLost, NothingThatAppearsUnderARootHidesAName) {
  for (const char* name : {"folder", "file"}) ASSERT_EQ(Ask(daemon_, {"push", good_, name}).status, 0);
  scratch_.Write("root/folder/net.onnx", ChainOf("Neg"));
  scratch_.Write("root/file", ChainOf("Neg"));
  for (const char* name : {"folder", "file"}) {
    EXPECT_EQ(Must(FirstOp(client_, name)), "Abs");
    EXPECT_EQ(Ask(daemon_, {"push", good_, name}).status, 0);
  }
  for (const char* path : {"folder/net.onnx", "./file"}) EXPECT_EQ(Must(FirstOp(client_, path)), "Neg");
}

TEST_F(NothingLost, OnlyTheServersUserCanReadTheStore) {
  Local("data/w.bin", std::string(16, 1));
  ASSERT_EQ(Ask(daemon_, {"push", Local("net.onnx", ModelWithSideFile("data/w.bin")), "net"}).status, 0);
  ExpectPrivate(store_);
  for (const fs::path& path : fs::recursive_directory_iterator(store_)) ExpectPrivate(path);
}

TEST_F(NothingLost, OnlyWhatTheModelUsesOfAFileIsSentAndItIsListed) {
  using namespace onnx_file;
  constexpr uint32_t kInitializer = 5;
  const std::string graph = Field(kInitializer, ExternalTensor("a:uint8[4]", "notes", 6, 4)) +
                            Field(kInitializer, ExternalTensor("b:uint8[4]", "./notes", 8, 4)) +
                            Field(kInitializer, ExternalTensor("c:uint8[2]", "notes", 18, 2)) +
                            onnx_file::Node("Add", {"a", "b"}, {"y"}) + Output("y");
  const std::string net = Local("net.onnx", onnx_file::Model(graph));
  Local("notes", "secret123456secret78secret");
  const Finished pushed = Ask(daemon_, {"push", net, "net"});
  EXPECT_TRUE(absl::StrContains(pushed.err, "with notes, 8 B of its 26 B")) << pushed.err;
  const std::string gap(6, '\0');
  EXPECT_EQ(ReadFile(FolderOf("net") / "notes"), gap + "123456" + gap + "78" + gap);

  Local(".env", std::string(16, 1));
  EXPECT_TRUE(
      Prints(Ask(daemon_, {"info", Local("net.onnx", ModelWithSideFile(".env"))}), 2, {"hidden file \".env\""}));
  EXPECT_EQ(Must(client_.CallAll(v1::ListModelsRequest())).models_size(), 1);
}

TEST_F(NothingLost, AStalledUploadGivesItsPlaceBack) {
  const fs::path store = scratch_.path() / "impatient";
  Daemon daemon({"--store", store, "--max-uploads", "1", "--stall-timeout", "1"});
  const auto stub =
      v1::InspectorService::NewStub(grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  v1::UploadModelResponse reply;
  const auto stream = stub->UploadModel(&context, &reply);
  v1::UploadModelRequest part;
  part.mutable_header()->add_files()->set_bytes(1'000'000);
  stream->Write(part);
  part.Clear();
  part.set_data("x");
  for (int sent = 0; sent < 600 && stream->Write(part); ++sent)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  stream->WritesDone();
  EXPECT_EQ(stream->Finish().error_code(), grpc::CANCELLED) << "a trickle is a stall";
  daemon.AwaitLine("the upload stalled");
  EXPECT_TRUE(fs::is_empty(store / "incoming"));
  EXPECT_EQ(Ask(daemon, {"push", good_}).status, 0);
}

// Reading the record of the first model fails the call, so uploads that succeed have not listed the store.
TEST_F(NothingLost, AnUploadLooksAtNoOtherModel) {
  ASSERT_EQ(Ask(daemon_, {"push", good_, "first"}).status, 0);
  const fs::path record = FolderOf("first") / ".oplens-record";
  fs::remove(record);
  fs::create_directory(record);
  ASSERT_EQ(Ask(daemon_, {"models"}).status, 2);
  for (const char* op : {"Neg", "Relu"})
    EXPECT_EQ(Ask(daemon_, {"push", Local("net.onnx", ChainOf(op)), op}).status, 0);
}

// data/README.md says how the store was made.
TEST(ReleasedStore, OpensWhole) {
  const Scratch scratch;
  const fs::path store = scratch.path() / "store";
  fs::copy("tests/unit/store/data/store-1", store, fs::copy_options::recursive);
  const Daemon daemon({"--store", store});
  const Client client = Client::Connect(daemon.address());
  ExpectPrivate(store);

  std::vector<std::string> listed;
  const v1::ListModelsResponse contents = Must(client.CallAll(v1::ListModelsRequest()));
  for (const v1::StoredModel& model : contents.models()) {
    v1::ResolveModelRequest request;
    request.set_model(model.name().empty() ? model.digest() : model.name());
    request.set_verify(true);
    EXPECT_EQ(Must(client.Call(request)).stored().digest(), model.digest());
    listed.push_back(absl::StrCat(model.name(), " ", model.file_name(), " ", model.file_count(), " ",
                                  Must(FirstOp(client, request.model()))));
  }
  EXPECT_EQ(listed,
            (std::vector<std::string>{"lacking lacking.onnx 1 Tanh", "net/main new.onnx 1 Neg", "net/v2 new.onnx 1 Neg",
                                      "saved saved_model.pbtxt 3 NoOp", "split split.onnx 2 Relu", " old.onnx 1 Abs"}));
  EXPECT_TRUE(Prints(Ask(daemon, {"tensor", "split", "weights"}), 0, {"1  2  3  4"}));

  // That release kept no record of who pushed without a name.
  EXPECT_TRUE(Prints(Ask(daemon, {"rm", "split"}), 0, {"stays as sha256:"}));
  const std::string added = ChainOf("Sin");
  EXPECT_TRUE(Prints(Ask(daemon, {"push", scratch.Write("net.onnx", added), "net/main"}), 0, {"it was sha256:"}));
  EXPECT_EQ(Must(client.CallAll(v1::ListModelsRequest())).stored_bytes(), contents.stored_bytes() + std::ssize(added));
}

}  // namespace
}  // namespace oplens::test
