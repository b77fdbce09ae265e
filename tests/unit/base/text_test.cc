#include "core/base/text.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

namespace oplens {
namespace {

TEST(Text, BytesThatAreNotUtf8AreEscaped) {
  EXPECT_EQ(ToUtf8("caf\xc3\xa9"), "café");
  EXPECT_EQ(ToUtf8("caf\xe9!"), "caf\\xe9!");
  EXPECT_EQ(ToUtf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");  // A surrogate, which protobuf refuses.
  EXPECT_EQ(ToUtf8("\xe2\x82"), "\\xe2\\x82");
}

TEST(Text, NothingPrintableActsOnATerminal) {
  std::string out;
  AppendPrintable(out, "a\x1b[31m\n\xc2\x9b\xe2\x80\xa8é\"");
  EXPECT_EQ(out, "a\\x1b[31m\\x0a\\u009b\\u2028é\"");
}

TEST(Text, AnyBytesGiveAJsonStringThatReadsBack) {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    std::string json;
    AppendJsonString(json, bytes);
    EXPECT_EQ(nlohmann::json::parse(json), ToUtf8(bytes));
  }
}

TEST(Text, FindsOneSpecialByteAtAnyPlaceInPlainText) {
  for (size_t size = 1; size < 26; ++size) {
    for (size_t at = 0; at < size; ++at) {
      for (const auto& [special, escape] :
           {std::pair('"', "\\\""), {'\\', "\\\\"}, {'\x1f', "\\u001f"}, {'\x7f', "\\u007f"}, {'\xff', "\\\\xff"}}) {
        std::string json;
        AppendJsonString(json, std::string(size, 'a').replace(at, 1, 1, special));
        EXPECT_EQ(json, '"' + std::string(size, 'a').replace(at, 1, escape) + '"');
      }
    }
  }
}

TEST(Text, SuggestsOnlyWhatIsClose) {
  const string_view names[] = {"CONV_3D", "CONV_2D", "ADD"};
  EXPECT_EQ(DidYouMean("conv2d", names), "; did you mean \"CONV_2D\"?");
  EXPECT_EQ(DidYouMean("softmax", names), "");
}

}  // namespace
}  // namespace oplens
