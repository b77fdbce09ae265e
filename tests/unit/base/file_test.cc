#include <sys/stat.h>

#include "core/base/file_set.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;

FileSet OpenSet(const fs::path& path, const fs::path& root) { return {Must(File::Open(path, {root})), {root}}; }

TEST(File, ALinkOutOfTheFoldersIsRefusedWhetherOrNotItsTargetExists) {
  const Scratch scratch;
  scratch.Write("secret/key", "x");
  scratch.Write("root/model", "x");
  scratch.Write("rootless/model", "x");
  fs::create_directory_symlink(scratch.path() / "secret", scratch.path() / "root/link");
  const Folders allowed = {scratch.path() / "root"};
  EXPECT_TRUE(File::Open(scratch.path() / "root/model", allowed).ok());
  EXPECT_TRUE(absl::IsNotFound(File::Open(scratch.path() / "root/none", allowed).status()));
  for (const char* path : {"root/link/key", "root/link/none", "root/link", "rootless/model"}) {
    EXPECT_TRUE(absl::IsPermissionDenied(File::Open(scratch.path() / path, allowed).status())) << path;
  }
}

TEST(File, APipeIsRefusedWithoutBlocking) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo((scratch.path() / "pipe").c_str(), 0600), 0);
  EXPECT_TRUE(Fails(File::Open(scratch.path() / "pipe", {"/"}).status(), absl::StatusCode::kInvalidArgument, "a pipe"));
}

TEST(FileSet, NoticesARewriteOfTheSameSizeAtOnce) {
  const Scratch scratch;
  for (int i = 0; i < 10; ++i) {
    const FileSet files = OpenSet(scratch.Write("model", "old"), scratch.path());
    EXPECT_FALSE(files.Changed());
    scratch.Write("model", "new");
    EXPECT_TRUE(files.Changed());
  }
}

TEST(FileSet, ReadingATruncatedFileIsAnError) {
  const Scratch scratch;
  const FileSet files = OpenSet(scratch.Write("model", "12345678"), scratch.path());
  scratch.Write("model", "12");
  char bytes[8];
  EXPECT_TRUE(absl::IsAborted(files.Read(kMainFile, 0, bytes)));
}

TEST(FileSet, SideFilesMustStayBesideTheModel) {
  const Scratch scratch;
  const fs::path secret = scratch.Write("other/secret", "x");
  scratch.Write("a/data/weights", "abc");
  fs::create_symlink(secret, scratch.path() / "a/link");
  FileSet files = OpenSet(scratch.Write("a/model", "x"), scratch.path());
  char bytes[2];
  ASSERT_TRUE(files.Read(files.AddSideFile("data/weights"), 1, bytes).ok());
  EXPECT_EQ(std::string(bytes, 2), "bc");
  for (const std::string& location : {secret.string(), std::string("data/../../other/secret"), std::string("link")}) {
    EXPECT_TRUE(absl::IsPermissionDenied(files.side_file(files.AddSideFile(location)).status)) << location;
  }
}

TEST(FileSet, NoticesAChangeOnlyIfItMayHaveSpoiledARead) {
  const Scratch scratch;
  const FileSet files = OpenSet(scratch.Write("model", "old"), scratch.path());
  char bytes[2];
  ASSERT_TRUE(files.Read(kMainFile, 0, bytes).ok());
  EXPECT_FALSE(files.ChangedUnderARead());
  scratch.Write("model", "newer");
  EXPECT_FALSE(files.ChangedUnderARead());
  files.Read(kMainFile, 0, bytes).IgnoreError();
  EXPECT_TRUE(files.ChangedUnderARead());
  EXPECT_TRUE(files.ChangedUnderARead());
}

TEST(FileSet, NoticesAMissingSideFileArrive) {
  const Scratch scratch;
  FileSet files = OpenSet(scratch.Write("model", "x"), scratch.path());
  EXPECT_TRUE(absl::IsNotFound(files.side_file(files.AddSideFile("weights")).status));
  EXPECT_FALSE(files.Changed());
  scratch.Write("weights", "x");
  EXPECT_TRUE(files.Changed());
}

}  // namespace
}  // namespace oplens::test
