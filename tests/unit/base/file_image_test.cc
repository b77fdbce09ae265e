#include "core/base/file_image.h"

#include <random>

#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

TEST(FileImage, AnyRangeHasTheFilesBytes) {
  std::mt19937 random(1);
  std::string bytes(1 << 20, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  const Scratch scratch;
  const auto file = Must(File::Open(scratch.Write("file", bytes), {"/"}));
  FileImage from_file(*file);
  FileImage from_memory(bytes);
  for (FileImage* image : {&from_file, &from_memory}) {
    for (int i = 0; i < 2000; ++i) {
      const uint64_t size = random() % (i % 20 ? 1000 : 40'000);
      const uint64_t offset = i % 100 ? random() % (bytes.size() - size) : bytes.size() - size;
      ASSERT_TRUE(image->Bytes({offset, size}) == string_view(bytes).substr(offset, size)) << offset << " " << size;
      image->Recycle();
    }
    EXPECT_EQ(image->Bytes({bytes.size(), 0}), "");
    EXPECT_THROW(image->Bytes({bytes.size(), 1}), StatusError);
    EXPECT_THROW(image->Bytes({UINT64_MAX, 2}), StatusError);
  }
}

}  // namespace
}  // namespace oplens::test
