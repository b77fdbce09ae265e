// Which files are TensorFlow's, and what becomes of damaged ones.

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include "core/readers/format.h"
#include "core/readers/open_model.h"
#include "tests/unit/tensorflow/describe.h"

namespace oplens::test {
namespace {

using absl::StatusCode;
using tensorflow::Container;

bool IsClaimed(string_view bytes) {
  FileImage image(bytes);
  return kTensorflowFormat.recognises(image);
}

std::string Repeat(string_view text, int times) {
  std::string repeated;
  while (times-- > 0) absl::StrAppend(&repeated, text);
  return repeated;
}

TEST(TensorflowFile, TellsItsSixKindsApartByContent) {
  std::vector<std::string> kinds, listings;
  for (const std::string& bytes : TensorflowSeeds()) {
    const auto model = Must(OpenBytes(bytes));
    EXPECT_EQ(model->dialect().name(), "tensorflow");
    EXPECT_EQ(model->metadata().warnings, std::vector<std::string>());
    kinds.push_back(model->metadata().version);
    listings.push_back(Listing(*model));
  }
  EXPECT_EQ(absl::StrJoin(kinds, ", "),
            "GraphDef (text), MetaGraphDef (text), SavedModel (text), GraphDef, MetaGraphDef, SavedModel");
  for (size_t i = 0; i < 3; ++i) EXPECT_EQ(listings[i], listings[i + 3]);
}

TEST(TensorflowFile, OpensASavedModelByFolderOrByFile) {
  const Scratch scratch;
  const auto binary = scratch.Write("mod\xC3\xA8le 1/saved_model.pb",
                                    TensorflowBinary(TensorflowSavedModelText(), Container::kSavedModel));
  const auto text = scratch.Write("text/saved_model.pbtxt", TensorflowSavedModelText());
  const std::string expected = Listing(*Must(OpenModel(binary)));
  EXPECT_TRUE(absl::StrContains(expected, "TopKV2"));
  for (const auto& path : {binary.parent_path(), text, text.parent_path()}) {
    EXPECT_EQ(Listing(*Must(OpenModel(path))), expected) << path;
  }
}

TEST(TensorflowFile, ReadsTextAsEditorsSaveIt) {
  const string_view clean = TensorflowLoopText();
  const std::string expected = Listing(*Must(OpenBytes(clean)));
  for (const std::string& text : {
           absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
           absl::StrCat("\xEF\xBB\xBF", clean),
           absl::StrCat("\n\n\t", Repeat("# Licence, \xC2\xA9 someone.\n", 2000), clean),
           absl::StrReplaceAll(clean, {{"node {", "node: {"}, {"}\n", "}  # note\n"}}),
           absl::StrReplaceAll(clean, {{"{", "<"}, {"}", ">"}, {"\"", "'"}}),
           absl::StrCat("version: 3\n", clean),
       }) {
    EXPECT_EQ(Listing(*Must(OpenBytes(text))), expected) << text.substr(0, 80);
  }
}

TEST(TensorflowFile, StepsOverFieldsThatItDoesNotRead) {
  const auto model = Must(OpenBytes(R"(
      meta_info_def { any_info { [type.googleapis.com/some.Info] { x: -inf } } }
      graph_def { node { name: "a" op: "NoOp" experimental_type { type_id: TFT_PRODUCT args {} } } }
      collection_def { key: "k" value { bytes_list { value: "a" "b" } } }
      object_graph_def { nodes: [{ children { node_id: 1 } }, {}] })"));
  EXPECT_EQ(model->node_count(), 1);
  EXPECT_EQ(model->metadata().warnings, std::vector<std::string>());
}

TEST(TensorflowFile, WarnsOfAMistypedField) {
  const auto model = Must(OpenBytes("node { name: 'a' op: 'NoOp'\n inputs: 'b' }"));
  ASSERT_EQ(model->metadata().warnings.size(), 1);
  EXPECT_TRUE(absl::StartsWith(model->metadata().warnings[0], "line 2"));
  EXPECT_TRUE(absl::StrContains(model->metadata().warnings[0], "\"inputs\""));
}

TEST(TensorflowFile, GivesTheLineOfASyntaxError) {
  EXPECT_TRUE(Fails(OpenBytes("node {\n name: 'a'\n op: NoOp\n}").status(), StatusCode::kInvalidArgument, "line 3"));
  EXPECT_TRUE(Fails(OpenBytes("node { name: 'a' }").status(), StatusCode::kInvalidArgument, "has no op"));
}

TEST(TensorflowFile, RefusesTextNestedTooDeeply) {
  for (const string_view opening : {"a { ", "a: [ { ", "["}) {
    const std::string text =
        "node { name: 'a' op: 'NoOp' unknown: " + std::string(opening == "[" ? "" : "{") + Repeat(opening, 200'000);
    EXPECT_TRUE(Fails(OpenBytes(text).status(), StatusCode::kInvalidArgument, "too deep")) << opening;
  }
}

TEST(TensorflowFile, SaysThatACutOffFileIs) {
  for (const std::string& bytes : TensorflowSeeds()) {
    for (const size_t size : {size_t{100}, bytes.size() / 2, bytes.size() - 4}) {
      EXPECT_TRUE(Fails(OpenBytes(bytes.substr(0, size)).status(), StatusCode::kInvalidArgument, "cut off")) << size;
    }
  }
}

TEST(TensorflowFile, OpensGraphsWithoutNodes) {
  EXPECT_EQ(OpenAsBinary("library {} versions { producer: 1882 }")->graph_count(), 1);
  EXPECT_EQ(OpenAsBinary("library { function { signature { name: 'f' } } }")->graph_count(), 2);
}

TEST(TensorflowFile, LeavesOtherFilesAlone) {
  for (const string_view bytes : {
           "",
           "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
           "<!DOCTYPE html><html><body>node { name: 'a' }</body></html>",
           R"({"node": [{"name": "a", "op": "NoOp"}]})",
           "version: 3\nservices:\n  node: {}\n",
           "node: 18\n",
           "node { calculator: 'PassThrough' }",
           "item { id: 1 name: 'cat' }",
           "model_checkpoint_path: \"model.ckpt\"\n",
           "\n\nA library of nodes.\n",
           "\n\x0b\n\x09\n\x01k\x12\x04\n\x02\n\x01",  // A tf.Example.
           "\x08\x01\x12\x07pytorch",
       }) {
    EXPECT_FALSE(IsClaimed(bytes)) << bytes;
  }
}

TEST(TensorflowFile, DoesNotTrustACount) {
  for (const string_view count : {"2000000000", "9223372036854775807"}) {
    const std::string split = absl::StrCat("node { name: 'a' op: 'Split' attr { key: 'num_split' value { i: ", count);
    EXPECT_TRUE(Fails(OpenBytes(split + " } } }").status(), StatusCode::kResourceExhausted, "limit"));
  }
  EXPECT_TRUE(
      Fails(OpenBytes("node { name: 'a' op: 'Mine' } node { name: 'b' op: 'Neg' input: 'a:4000000000' }").status(),
            StatusCode::kResourceExhausted, "limit"));
}

}  // namespace
}  // namespace oplens::test
