#include <absl/strings/match.h>
#include <httplib.h>

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using absl::StrContains;
using Json = nlohmann::json;

constexpr char kService[] = "oplens.v1.InspectorService/";

std::string OneNode(const std::string& op) {
  TfliteFile file;
  file.Output(file.Apply(op, {file.Input("x", "float32[4]")}, "y", "float32[4]"));
  return file.Bytes();
}

bool IsReadable(const Json& state) { return state["problem"].get<std::string>().empty(); }

// A running `oplens view`, and a client of it.
class Viewer {
 public:
  explicit Viewer(std::vector<std::string> arguments) : process_(Command(std::move(arguments))) {
    const std::string rest = process_.AwaitLine("Viewing at http://127.0.0.1:");
    port = std::stoi(rest);
    root = rest.substr(rest.find('/'));
  }

  httplib::Response Get(const std::string& path, const httplib::Headers& headers = {}) const {
    return Checked(Connect().Get(path, headers));
  }
  httplib::Response Post(const std::string& path, const std::string& body) const {
    return Checked(Connect().Post(path, body, "application/json"));
  }
  Json Call(const std::string& method, const Json& request) const {
    return Json::parse(Post(root + kService + method, request.dump()).body);
  }
  // Waits, as the page does, for changes until `is_done` accepts the state.
  template <typename IsDone>
  void Follow(IsDone is_done) const {
    httplib::Request request;
    request.method = "POST";
    request.path = root + kService + "WatchModel";
    request.set_header("Content-Type", "application/connect+json");
    request.body = std::string("\0\0\0\0\2{}", 7);
    bool was_done = false;
    request.content_receiver = [&](const char* message, size_t size, uint64_t, uint64_t) {
      was_done = is_done(Json::parse(message + 5, message + size));
      return !was_done;
    };
    Connect().send(request);
    EXPECT_TRUE(was_done) << "the viewer did not follow the file";
  }

  int port;
  std::string root;

 private:
  static std::vector<std::string> Command(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {Program("oplens"), "view", "--no-browser"});
    return arguments;
  }
  static httplib::Response Checked(const httplib::Result& result) {
    if (!result) throw std::runtime_error(httplib::to_string(result.error()));
    return *result;
  }
  httplib::Client Connect() const {
    httplib::Client client("127.0.0.1", port);
    client.set_read_timeout(std::chrono::minutes(1));
    return client;
  }

  Process process_;
};

class View : public testing::Test {
 protected:
  void ExpectToFollow(const Viewer& viewer) {
    const auto has = [&](const std::string& op) { return viewer.Call("GetNode", {{"node", "0:0"}})["op"] == op; };
    EXPECT_TRUE(has("RELU"));
    scratch_.Write("net.tflite", "half written");
    viewer.Follow([](const Json& state) { return !IsReadable(state); });
    scratch_.Write("net.tflite", OneNode("TANH"));
    viewer.Follow([&](const Json& state) { return IsReadable(state) && has("TANH"); });
  }

  Scratch scratch_;
  std::string model_ = scratch_.Write("net.tflite", OneNode("RELU"));
};

TEST_F(View, AnswersOnlyItsOwnAddress) {
  const Viewer viewer({model_});
  const httplib::Response page = viewer.Get(viewer.root);
  EXPECT_TRUE(StrContains(page.body, "<title>oplens"));
  EXPECT_TRUE(StrContains(page.get_header_value("Content-Security-Policy"), "default-src 'none'"));
  EXPECT_EQ(viewer.Get(viewer.root, {{"Host", "localhost:1"}}).status, 200);
  EXPECT_EQ(viewer.Get(viewer.root, {{"Host", "localhost.example"}}).status, 403);
  EXPECT_EQ(viewer.Get("/").status, 403);
  EXPECT_EQ(viewer.Get(viewer.root + "../net.tflite").status, 404);

  const Viewer other({model_});
  EXPECT_EQ(viewer.Get(other.root + "subject").status, 403);
  EXPECT_EQ(viewer.Post(other.root + kService + "GetModel", "").status, 403);
}

TEST_F(View, RelaysOnlyQuestionsAboutItsModel) {
  const Viewer viewer({model_});
  const std::string secret = scratch_.Write("secret.tflite", OneNode("TANH"));
  EXPECT_EQ(viewer.Call("GetNode", {{"model", secret}, {"node", "0:0"}})["op"], "RELU");
  EXPECT_TRUE(viewer.Call("ListOrigins", {{"sources", {secret}}}).at("sources").empty());
  for (const std::string method : {"CheckModel", "DeleteModel", "ListModels"}) {
    EXPECT_EQ(viewer.Post(viewer.root + kService + method, "{}").status, 403);
  }
  EXPECT_EQ(viewer.Post(viewer.root + kService + "GetNode", "{").status, 400);
  EXPECT_TRUE(StrContains(viewer.Call("GetNode", {{"node", "0:9"}})["message"].get<std::string>(), "0:9"));
}

TEST_F(View, UsesTheProfileThatItWasGiven) {
  const std::string profile = scratch_.Write("npu.json", R"({"name": "npu", "formats": ["tflite"], "ops": ["ADD"]})");
  const Viewer viewer({model_, "--backend", profile});
  const Json backend = Json::parse(viewer.Get(viewer.root + "subject").body)["backend"];
  EXPECT_EQ(viewer.Call("CheckSupport", {{"backend", backend}})["nodes"][0]["verdict"], "VERDICT_UNSUPPORTED");
}

TEST_F(View, FollowsTheFile) { ExpectToFollow(Viewer({model_})); }

TEST_F(View, FollowsTheFileThroughAServer) {
  const Scratch elsewhere;
  const Daemon daemon({"--root", elsewhere.path(), "--store", elsewhere.path() / "store"});
  ExpectToFollow(Viewer({model_, "--server", daemon.address()}));
}

TEST_F(View, ReportsMistakesInTheTerminal) {
  const Viewer viewer({model_});
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"view", "missing.tflite"}, "missing.tflite"},
      {{"view", model_, "--source", "missing.pb"}, "missing.pb"},
      {{"view", model_, "--backend", "nothing"}, "nothing"},
      {{"view", model_, "--port", "70000"}, "--port"},
      {{"view", model_, "--port", absl::StrCat(viewer.port)}, "cannot listen"}};
  for (const auto& [arguments, complaint] : cases) {
    const Finished finished = Oplens(arguments);
    EXPECT_EQ(finished.status, 2);
    EXPECT_TRUE(StrContains(finished.err, complaint)) << finished.err;
  }
}

}  // namespace
}  // namespace oplens::test
