// A command gives the same answer with a server as without, however the model's files are laid out.

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/serving.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr char kNoOpSavedModel[] = R"(meta_graphs { graph_def { node { name: "a" op: "NoOp" } } })";

struct Layout {
  std::string model;
  std::string other;  // Its baseline, or its source.
};

// Returns paths from `folder`.
std::vector<Layout> LayOut(const Scratch& scratch, const fs::path& folder) {
  const auto write = [&](const std::string& name, string_view bytes) { return scratch.Write(folder / name, bytes); };
  const auto link = [&](const std::string& name, const std::string& target) {
    fs::create_directories((folder / name).parent_path());
    fs::create_symlink(target, folder / name);
  };
  const std::string graph = ModelWithSideFile("w.bin");
  const std::string ones(16, 1), twos(16, 2);
  write("plain.onnx", ChainOf("Abs"));
  write("caf\xC3\xA9 @1/net v2.onnx", ChainOf("Neg"));
  // A Hugging Face cache: two revisions share the graph's blob.
  write("hub/blobs/graph", graph);
  for (const auto& [revision, weights] : {std::pair<std::string, std::string>("1", ones), {"2", twos}}) {
    write("hub/blobs/weights" + revision, weights);
    link("hub/snapshots/" + revision + "/net.onnx", "../../blobs/graph");
    link("hub/snapshots/" + revision + "/w.bin", "../../blobs/weights" + revision);
  }
  link("latest", "hub/snapshots/2");
  write("hard/1/w.bin", ones);
  write("hard/2/w.bin", twos);
  fs::create_hard_link(write("hard/1/net.onnx", graph), folder / "hard/2/net.onnx");
  write("long/net.onnx", ModelWithSideFile("./data/../data/w.bin"));
  write("long/data/w.bin", ones + "not the model's");
  write("short/net.onnx", graph);
  write("short/w.bin", ones.substr(8));
  write("lacking/net.onnx", graph);
  write("reaching/net.onnx", ModelWithSideFile("../short/w.bin"));
  for (const auto& [name, weights] : {std::pair<std::string, std::string>("saved1", ones), {"saved2", twos}}) {
    write(name + "/saved_model.pbtxt", kNoOpSavedModel);
    write(name + "/variables/variables.index", "index");
    write(name + "/variables/variables.data-00000-of-00001", weights);
    write(name + "/assets/empty", "");
    write(name + "/assets/.cache/note", weights);
  }
  write("saved1/renamed.pbtxt", kNoOpSavedModel);
  write("notes.txt", "Some notes.");
  link("dangling.onnx", "nothing");
  return {{"plain.onnx", "caf\xC3\xA9 @1/net v2.onnx"},
          {"hub/snapshots/1/net.onnx", "hub/snapshots/2/net.onnx"},
          {"latest/../1/net.onnx", "latest/net.onnx"},
          {"hard/2/net.onnx", "hard/1/net.onnx"},
          {"long/net.onnx", "hard/1/net.onnx"},
          {"short/net.onnx", "hard/1/net.onnx"},
          {"lacking/net.onnx", "reaching/net.onnx"},
          {"saved1/", "saved2/saved_model.pbtxt"},
          {"saved1/renamed.pbtxt", "./saved1"},
          {"notes.txt", "plain.onnx"},
          {"dangling.onnx", "plain.onnx"},
          {"./gone.onnx", "plain.onnx"}};
}

// From the program's help, so that a new command is covered.
Words Commands() {
  const std::string help = Oplens({"--help"}).out;
  Words commands;
  for (const string_view line : absl::StrSplit(help.substr(help.find("Subcommands:")), '\n')) {
    if (line.empty()) break;
    if (absl::StartsWith(line, "  ") && line[2] != ' ') commands.emplace_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return commands;
}

// Empty for the commands that have no answer without a server, or that do not end.
Words ArgumentsOf(const std::string& command, const Layout& layout) {
  const std::map<std::string, Words> special = {
      {"origins", {layout.model, "--source", layout.other}},
      {"check", {layout.model, "--backend", "onnxruntime-cpu", "--baseline", layout.other}},
      {"diff", {layout.other, layout.model}},
      {"tensor", {layout.model, "w"}},
      {"export", {layout.model, "--format", "dot"}},
      {"support-op", {"ADD", "--backend", "xnnpack", "--inputs", "float32,float32", "--outputs", "float32"}},
      {"backends", {"glow-opencl"}},
      {"ops", {"xnnpack"}},
      {"api", {}},
      {"view", {}},
      {"push", {}},
      {"models", {}},
      {"rm", {}}};
  return special.contains(command) ? special.at(command) : Words{layout.model};
}

std::string AnswerTo(const fs::path& folder, const Words& words) {
  Words command = {"env", "-C", folder, Program("oplens")};
  command.insert(command.end(), words.begin(), words.end());
  Finished finished = Process(command).Wait();
  // JSON gives the model's name as the request had it.
  if (nlohmann::json reply = nlohmann::json::parse(finished.out, nullptr, false); reply.is_object()) {
    reply.erase("name");
    finished.out = reply.dump(1);
  }
  // The error follows the list of what was sent.
  const std::string error = finished.status == 2 ? finished.err.substr(finished.err.rfind("oplens: ")) : "";
  return absl::StrCat(finished.out, error, "status ", finished.status);
}

TEST(SameAnswer, ForEveryCommandAndLayout) {
  const Scratch scratch;
  const fs::path folder = scratch.path() / "work";
  const std::vector<Layout> layouts = LayOut(scratch, folder);
  // One server sees the files. The other must be lent them, and has other models by the same paths.
  const Daemon sharing({"--root", scratch.path()});
  for (const char* name : {"plain.onnx", "gone.onnx", "dangling.onnx", "notes.txt", "hard/2/net.onnx"}) {
    scratch.Write(fs::path("elsewhere") / name, ChainOf("Relu"));
  }
  const Daemon distant({"--root", scratch.path() / "elsewhere", "--store", scratch.path() / "store"});

  const Words commands = Commands();
  ASSERT_GE(commands.size(), 15);
  std::map<Words, std::string> answers;
  for (const Layout& layout : layouts) {
    for (const std::string& command : commands) {
      Words words = ArgumentsOf(command, layout);
      if (words.empty()) continue;
      words.insert(words.begin(), command);
      if (command == "info" || command == "nodes") words.emplace_back("--json");
      if (answers.contains(words)) continue;
      const std::string& local = answers[words] = AnswerTo(folder, words);
      for (const Daemon* server : {&sharing, &distant}) {
        Words remote = words;
        remote.insert(remote.end(), {"--server", server->address()});
        EXPECT_EQ(AnswerTo(folder, remote), local)
            << absl::StrJoin(words, " ") << (server == &sharing ? ", sharing" : ", distant");
      }
    }
  }
  const Words revisions = {"diff", "hub/snapshots/2/net.onnx", "hub/snapshots/1/net.onnx"};
  EXPECT_TRUE(answers[revisions].ends_with("status 1")) << answers[revisions];
}

}  // namespace
}  // namespace oplens::test
