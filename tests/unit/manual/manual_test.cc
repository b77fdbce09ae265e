#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <set>

#include "tests/support/onnx_file.h"
#include "tests/support/programs.h"

// Runs the commands that the manual shows, so that they cannot rot.
namespace oplens::test {
namespace {

namespace fs = std::filesystem;

// The contents of each fenced block of this language.
std::vector<std::string> Blocks(const fs::path& page, const std::string& language) {
  std::vector<std::string> blocks;
  const std::vector<std::string> pieces = absl::StrSplit(ReadFile(page), "```");
  for (size_t i = 1; i < pieces.size(); i += 2) {
    if (pieces[i].starts_with(language + "\n")) blocks.push_back(pieces[i].substr(language.size() + 1));
  }
  return blocks;
}

Finished Shell(const fs::path& folder, const std::string& command, const std::string& server = "") {
  const std::string path = absl::StrCat(fs::path(Program("oplens")).parent_path().native(), ":", std::getenv("PATH"));
  return Process({"env", "-C", folder, "PATH=" + path, "OPLENS_SERVER=" + server, "sh", "-c", command}).Wait();
}

// Runs each "$ command" of a console block. The lines after it must be printed, in that order, among any others.
void ExpectSession(const fs::path& folder, string_view session) {
  std::string printed;
  size_t position = 0;
  for (string_view line : absl::StrSplit(session, '\n', absl::SkipEmpty())) {
    if (absl::ConsumePrefix(&line, "$ ")) {
      const Finished finished = Shell(folder, std::string(line));
      ASSERT_LE(finished.status, 1) << line << "\n" << finished.err;
      printed = "\n" + finished.out;
      position = 0;
    } else if (line != "...") {
      position = printed.find(absl::StrCat("\n", line, "\n"), position);
      ASSERT_NE(position, std::string::npos) << line << printed;
    }
  }
}

TEST(Manual, TheReadmeShowsWhatIsReallyPrinted) {
  const std::vector<std::string> sessions = Blocks("README.md", "console");
  ASSERT_FALSE(sessions.empty());
  for (const std::string& session : sessions) ExpectSession(".", session);
}

TEST(Manual, TheReadmesCommandsSucceedOnTheSamples) {
  int commands = 0;
  for (const std::string& block : Blocks("README.md", "sh")) {
    for (const string_view line : absl::StrSplit(block, '\n')) {
      if (!absl::StartsWith(line, "oplens ") || absl::StartsWith(line, "oplens view")) continue;
      const Finished finished = Shell("deploy/samples", std::string(line));
      EXPECT_EQ(finished.status, 0) << line << "\n" << finished.out << finished.err;
      ++commands;
    }
  }
  EXPECT_GT(commands, 2);
}

// The anchors that GitHub gives to a page's headings.
std::set<std::string> Anchors(const fs::path& page) {
  std::set<std::string> anchors;
  for (const string_view line : absl::StrSplit(ReadFile(page), '\n')) {
    std::string heading;
    if (!RE2::FullMatch(std::string(line), "#+ (.*)", &heading)) continue;
    RE2::GlobalReplace(&heading, R"([^\w -])", "");
    anchors.insert(absl::StrReplaceAll(absl::AsciiStrToLower(heading), {{" ", "-"}}));
  }
  return anchors;
}

TEST(Manual, EveryLinkLeadsSomewhere) {
  std::vector<fs::path> pages = {"README.md", "CHANGELOG.md"};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator("docs")) {
    const fs::path& page = entry.path();
    if (page.extension() == ".md") pages.push_back(page);
  }
  const RE2 code("(?s)```.*?```|`[^`\n]*`"), link(R"(\]\(([^):#]*)#?([^):]*)\))");
  int links = 0;
  for (const fs::path& page : pages) {
    std::string text = ReadFile(page), path, anchor;
    RE2::GlobalReplace(&text, code, "");
    for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, link, &path, &anchor); ++links) {
      const fs::path target = path.empty() ? page : page.parent_path() / path;
      EXPECT_TRUE(fs::exists(target) && (anchor.empty() || Anchors(target).contains(anchor)))
          << page << " links to " << path << "#" << anchor;
    }
  }
  EXPECT_GT(links, 100);
}

TEST(Manual, TheTutorialShowsWhatIsReallyPrinted) {
  const Scratch scratch;
  fs::copy("deploy/samples", scratch.path());
  scratch.Write("policy.json", Blocks("docs/tutorial.md", "json").at(0));
  scratch.Write("npu.json", Blocks("docs/tutorial.md", "json").at(1));
  const std::vector<std::string> sessions = Blocks("docs/tutorial.md", "console");
  ASSERT_FALSE(sessions.empty());
  for (const std::string& session : sessions) ExpectSession(scratch.path(), session);
}

TEST(Manual, TheProfileWithAFusionAndAGroupJudgesAQuantizedConvolution) {
  namespace file = onnx_file;
  const Scratch scratch;
  const std::string profile = scratch.Write("qdq_npu.json", Blocks("docs/custom-backends.md", "json").at(3));
  const auto judge = [&](double output_scale) {
    const std::string graph =
        file::Input("x:int8[1,1,2,2]") + file::Initializer("w:int8[1,1,1,1]", {1}) +
        file::Initializer("s:float32[]", {0.5}) + file::Initializer("t:float32[]", {output_scale}) +
        file::Initializer("z:int8[]") + file::Node("DequantizeLinear", {"x", "s", "z"}, {"a"}) +
        file::Node("DequantizeLinear", {"w", "s", "z"}, {"b"}) + file::Node("Conv", {"a", "b"}, {"c"}) +
        file::Node("Relu", {"c"}, {"d"}) + file::Node("QuantizeLinear", {"d", "t", "z"}, {"e"}) +
        file::Node("Neg", {"e"}, {"y"}) + file::Output("y:int8[1,1,2,2]");
    return Oplens({"support", scratch.Write("net.onnx", file::Model(graph)), "--backend", profile});
  };
  EXPECT_TRUE(Prints(judge(1), 0, {"Runs in part", "5 of 6 nodes", "falls back to onnxruntime-cpu", "1 Neg"}));
  EXPECT_TRUE(Prints(judge(0.125), 0, {"Gives wrong results", "Conv (0:2", "[requantization]"}));
}

TEST(Manual, EveryCommandRuns) {
  const Scratch scratch;
  for (const char* name : {"net.tflite", "net.circle", "net_int8.tflite", "old.tflite", "new.tflite"}) {
    scratch.Write(name, ReadFile("deploy/samples/mobilenet_int8.tflite"));
  }
  fs::copy("deploy/samples", scratch.path());
  scratch.Write("frozen.pb", ReadFile("deploy/samples/mobilenet.pb"));
  scratch.Write("net.onnx", OnnxSeeds()[0]);
  scratch.Write("data", std::string(8, '\0'));  // Its side file.
  scratch.Write("policy.json", Blocks("docs/gate.md", "json").at(0));
  for (const char* name : {"my_npu.json", "profiles/my_npu.json"}) {
    scratch.Write(name, Blocks("docs/custom-backends.md", "json").at(0));
  }
  scratch.Write("qdq_npu.json", Blocks("docs/custom-backends.md", "json").at(3));
  const Daemon daemon({"--store", scratch.path() / "store"});

  int commands = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator("docs")) {
    const fs::path& page = entry.path();
    if (page.extension() != ".md") continue;
    for (const std::string& block : Blocks(page, "sh")) {
      for (const string_view line : absl::StrSplit(block, '\n')) {
        // The viewer runs until it is stopped, and a server named in the manual is not ours to call.
        if (!absl::StartsWith(line, "oplens ") || absl::StartsWith(line, "oplens view") ||
            absl::StrContains(line, "--server"))
          continue;
        const Finished finished =
            Shell(scratch.path(), std::string(line), absl::StrContains(block, "oplens push") ? daemon.address() : "");
        EXPECT_LE(finished.status, 1) << page << ": " << line << "\n" << finished.err;
        ++commands;
      }
    }
  }
  EXPECT_GT(commands, 20);
}

}  // namespace
}  // namespace oplens::test
