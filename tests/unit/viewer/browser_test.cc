#include <absl/strings/match.h>

#include "tests/support/programs.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;

TEST(Browser, TheTokenIsInNoProcessArgument) {
  const Scratch scratch;
  fs::permissions(scratch.Write("xdg-open", "#!/bin/sh\necho \"opened $1\" >&2\n"), fs::perms::owner_all);
  Process viewer({Program("oplens"), "view", "deploy/samples/mobilenet_int8.tflite"},
                 {"DISPLAY=:0", "PATH=" + scratch.path().string(), "TMPDIR=" + scratch.path().string()});
  const std::string url = viewer.AwaitLine("Viewing at ");
  const fs::path page = viewer.AwaitLine("opened ");
  EXPECT_EQ(page.parent_path(), scratch.path());
  EXPECT_EQ(fs::status(page).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_TRUE(absl::StrContains(ReadFile(page), url));
}

}  // namespace
}  // namespace oplens::test
