#include "client/cli/output/terminal.h"

#include <unistd.h>

#include <cstdlib>

namespace oplens::cli {
namespace {

bool WantsColour(FILE* stream) {
  const auto variable = [](const char* name) { return absl::NullSafeStringView(std::getenv(name)); };
  return isatty(fileno(stream)) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace

Terminal::Terminal(FILE* stream) : stream_(stream), coloured_(WantsColour(stream)) {}

Terminal& Terminal::Write(string_view text, Style style) {
  constexpr const char* kEscapes[] = {"", "\x1b[1m", "\x1b[2m", "\x1b[32m", "\x1b[33m", "\x1b[31m"};
  const bool styled = coloured_ && style != Style::kPlain;
  if (styled) buffer_ += kEscapes[static_cast<size_t>(style)];
  AppendPrintable(buffer_, text);
  if (styled) buffer_ += "\x1b[0m";
  return *this;
}

Terminal& Terminal::EndLine() {
  buffer_ += '\n';
  FlushIfFull();
  return *this;
}

bool Terminal::Flush() {
  std::fwrite(buffer_.data(), 1, buffer_.size(), stream_);
  buffer_.clear();
  return std::fflush(stream_) == 0 && !std::ferror(stream_);
}

}  // namespace oplens::cli
