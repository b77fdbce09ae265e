// The server answers for the files that were meant, as they are now.

#include <absl/strings/match.h>

#include "server/models/change_monitor.h"
#include "server/service/embedded_service.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;

constexpr char kSavedModel[] = R"(meta_graphs { graph_def { node { name: "a" op: "NoOp" } } })";

absl::StatusOr<v1::Model> Info(const Client& client, const std::string& model) {
  v1::GetModelRequest request;
  request.set_model(model);
  return client.Call(request);
}

class Freshness : public testing::Test {
 protected:
  void PointRootAt(const std::string& folder) {
    fs::create_symlink(folder, scratch_.path() / "next");
    fs::rename(scratch_.path() / "next", root_);
  }
  fs::path LinkedRoot() {
    scratch_.Write("1/net.onnx", ChainOf("Abs"));
    PointRootAt("1");
    return root_;
  }
  Finished AskIn(const fs::path& folder, std::vector<std::string> words) {
    words.insert(words.begin(), {"env", "-C", folder, Program("oplens")});
    return Process(words, {"OPLENS_SERVER=" + daemon_.address()}).Wait();
  }

  Scratch scratch_;
  fs::path root_ = scratch_.path() / "current";
  Daemon daemon_{{"--root", LinkedRoot().native() + "/"}};
  Client client_ = Client::Connect(daemon_.address());
};

TEST_F(Freshness, ARootIsWhereItsLinkLeadsNow) {
  EXPECT_EQ(Must(FirstOp(client_, "net.onnx")), "Abs");
  EXPECT_TRUE(FirstOp(client_, scratch_.path() / "1/net.onnx").ok());
  scratch_.Write("2/net.onnx", ChainOf("Neg"));
  PointRootAt("2");
  EXPECT_EQ(Must(FirstOp(client_, "net.onnx")), "Neg");
  EXPECT_EQ(Must(FirstOp(client_, root_ / "net.onnx")), "Neg");
  EXPECT_TRUE(Fails(FirstOp(client_, scratch_.path() / "1/net.onnx").status(), kPermissionDenied, "outside"));
}

TEST_F(Freshness, QueriesAndWatchesNoticeAFileAddedToASavedModel) {
  scratch_.Write("1/saved/saved_model.pbtxt", kSavedModel);
  const std::string added[] = {"variables/variables.index", "variables/variables.data-00000-of-00001", "assets/a/1",
                               "assets/a/2", "debug/saved_model_debug_info.pb"};
  size_t states = 0;
  const auto add_next = [&](const v1::WatchModelResponse&) {
    EXPECT_EQ(Must(Info(client_, "saved")).external_files_size(), states);
    if (states == std::size(added)) return false;
    scratch_.Write("1/saved/" + added[states++], "");
    EXPECT_EQ(Must(Info(client_, "saved")).external_files_size(), states);
    return true;
  };
  EXPECT_TRUE(client_.Watch("saved", add_next).ok());
  scratch_.Write("1/saved/saved_model.pb", "The binary file comes first.");
  EXPECT_TRUE(Fails(Info(client_, "saved").status(), kInvalidArgument, "not a model"));
}

TEST_F(Freshness, APathThatIsPlainlyLocalNeverMeansTheServersFile) {
  scratch_.Write("1/saved/saved_model.pbtxt", kSavedModel);
  const fs::path here = scratch_.path() / "here";
  fs::create_directories(here / "saved");
  EXPECT_TRUE(
      Prints(AskIn(here, {"check", "./net.onnx", "--backend", "onnxruntime-cpu"}), 2, {"./net.onnx: no such file"}));
  EXPECT_TRUE(Prints(AskIn(here, {"info", "saved"}), 2, {"saved: a folder with no saved_model.pb"}));

  const Finished bare = AskIn(here, {"nodes", "net.onnx"});
  EXPECT_TRUE(Prints(bare, 0, {"Abs"}));
  EXPECT_TRUE(absl::StrContains(bare.err, "net.onnx is not on this machine; the answer is about the server's file"));
  const Finished meant = AskIn(here, {"nodes", "server:./net.onnx"});
  EXPECT_EQ(meant.out + meant.err, bare.out);
}

TEST_F(Freshness, APageTokenIsGoodOnlyForItsOwnQueryAndFiles) {
  scratch_.Write("1/other.onnx", ChainOf("Abs"));
  v1::ListNodesRequest request;
  request.set_model("net.onnx");
  request.set_page_size(1);
  request.set_page_token(Must(client_.Call(request)).next_page_token());
  const auto after = [&](auto edit) {
    v1::ListNodesRequest edited = request;
    edit(edited);
    return client_.Call(edited).status();
  };
  EXPECT_TRUE(after([](auto& edited) { edited.set_page_size(5); }).ok());
  EXPECT_TRUE(Fails(after([](auto& edited) { edited.set_include_virtual(true); }), kInvalidArgument, "page token"));
  EXPECT_TRUE(Fails(after([](auto& edited) { edited.set_model("other.onnx"); }), kInvalidArgument, "page token"));
  v1::ListGraphsRequest graphs;
  graphs.set_model("net.onnx");
  graphs.set_page_token(request.page_token());
  EXPECT_TRUE(Fails(client_.Call(graphs).status(), kInvalidArgument, "page token"));

  scratch_.Write("1/split.onnx", ModelWithSideFile("w.bin"));
  request.set_model("split.onnx");
  request.set_include_virtual(true);
  request.clear_page_token();
  request.set_page_token(Must(client_.Call(request)).next_page_token());
  scratch_.Write("1/w.bin", std::string(16, 1));
  EXPECT_TRUE(Fails(client_.Call(request).status(), kAborted, "between two pages"));
}

TEST(ManySideFiles, WarmCallsDoNotLookAtThemYetMissNoChange) {
  const Scratch scratch;
  constexpr int kFiles = 40;
  const auto asset = [&](int number) { return scratch.path() / absl::StrCat("saved/assets/", number); };
  const std::string model = scratch.Write("saved/saved_model.pbtxt", kSavedModel);
  for (int number = 1; number < kFiles; ++number) scratch.Write(asset(number), "");
  const fs::path linked = scratch.Write("linked", "");
  fs::create_hard_link(linked, asset(0));
  EmbeddedService service;
  const Client client(service.Connect());
  const auto total_bytes = [&] {
    int64_t bytes = 0;
    const v1::Model info = Must(Info(client, model));
    for (const v1::RelatedFile& file : info.external_files()) bytes += file.bytes();
    return bytes;
  };
  constexpr int kCalls = 30;
  for (int64_t written = 0; const fs::path& file : {asset(7), linked}) {
    for (int call = 0; call < kCalls; ++call) ASSERT_EQ(total_bytes(), written);
    EXPECT_LT(Must(service.resources().models.Open(model, {}, NeverInterrupt))->monitor()->sweeps(), kCalls / 2);
    fs::resize_file(file, 1);
    EXPECT_EQ(total_bytes(), ++written);
  }
}

}  // namespace
}  // namespace oplens::test
