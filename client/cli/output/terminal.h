#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "core/base/text.h"

namespace oplens::cli {

enum class Style : uint8_t { kPlain, kBold, kFaint, kGood, kWarning, kBad };

// Buffered output that is coloured only on a terminal, and in which a model's text stays text.
class Terminal {
 public:
  explicit Terminal(FILE* stream);

  Terminal& Write(string_view text, Style style = Style::kPlain);
  Terminal& EndLine();
  Terminal& Line(string_view text, Style style = Style::kPlain) { return Write(text, style).EndLine(); }

  // For output that does its own escaping. Call `FlushIfFull` now and then.
  std::string& buffer() { return buffer_; }
  void FlushIfFull() {
    if (buffer_.size() >= kBufferBytes) Flush();
  }
  // False if anything has failed to be written.
  bool Flush();

 private:
  static constexpr size_t kBufferBytes = 64 << 10;

  FILE* stream_;
  bool coloured_;
  std::string buffer_;
};

}  // namespace oplens::cli
