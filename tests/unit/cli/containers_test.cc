#include <nlohmann/json.hpp>

#include "tests/support/container_files.h"
#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

class Bundles : public testing::Test {
 protected:
  Scratch scratch_;
  std::string bundle_ =
      scratch_.Write("root/pets.task", ZipArchive({{"a.tflite", TfliteSeeds()[0]}, {"m/b.tflite", DescribedModel()}}));
};

TEST_F(Bundles, InfoListsModelsAndDescribesOne) {
  EXPECT_TRUE(Prints(Oplens({"info", bundle_}), 2, {"2 models", bundle_ + "#m/b.tflite"}));
  EXPECT_TRUE(Prints(Oplens({"info", bundle_ + "#m/b.tflite"}), 0,
                     {"a zip archive, as m/b.tflite", "image (RGB image)", "(x - 127.5) / [1, 2]",
                      "2 labels in labels.txt: cat, dog"}));
  EXPECT_EQ(Oplens({"diff", bundle_ + "#a.tflite", bundle_ + "#m/b.tflite"}).status, 1);
}

TEST_F(Bundles, AServerFindsMembersUnderRootsInUploadsAndOfLocalFiles) {
  const Daemon daemon({"--root", scratch_.path() / "root", "--store", scratch_.path() / "store"});
  const std::string elsewhere = scratch_.Write("copy.task", ReadFile(bundle_));
  const std::string digest = OplensJson({"push", elsewhere, "pets", "--server", daemon.address()})["model"]["digest"];
  for (const std::string& archive : {std::string("pets.task"), std::string("pets"), digest, bundle_, elsewhere}) {
    EXPECT_EQ(OplensJson({"info", archive + "#m/b.tflite", "--server", daemon.address()})["nodeCount"], 1) << archive;
  }
  EXPECT_TRUE(Prints(Oplens({"info", "pets", "--server", daemon.address()}), 2, {"name one: pets#a.tflite"}));
  EXPECT_TRUE(Prints(Oplens({"info", "server:../copy.task#a.tflite", "--server", daemon.address()}), 2,
                     {"outside the folders"}));
}

TEST_F(Bundles, AModelMayComeThroughAPipe) {
  const std::string model = scratch_.Write("net.gz", Gzip(DescribedModel()));
  const auto piped = [&](const char* script) {
    return Process({"bash", "-c", script, Program("oplens"), model}).Wait();
  };
  EXPECT_TRUE(Prints(piped(R"(cat "$1" | "$0" info -)"), 0, {"-: tflite, 1 node"}));
  EXPECT_TRUE(Prints(piped(R"(cat "$1" | "$0" diff - <(cat "$1"))"), 0, {}));
  EXPECT_TRUE(Prints(piped(R"(echo Some words | "$0" info -)"), 2, {"oplens: -: not a model"}));
}

}  // namespace
}  // namespace oplens::test
