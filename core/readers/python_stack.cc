#include "core/readers/python_stack.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <optional>

namespace oplens {
namespace {

// Reads `File "model.py", line 12, in forward`.
std::optional<PythonFrame> ParseFrame(string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (!absl::ConsumePrefix(&text, "File \"")) return std::nullopt;
  const std::pair<string_view, string_view> halves = absl::StrSplit(text, absl::MaxSplits("\", line ", 1));
  PythonFrame frame{halves.first};
  if (!absl::SimpleAtoi(halves.second.substr(0, halves.second.find(',')), &frame.line)) return std::nullopt;
  return frame;
}

bool IsTorchItself(string_view file) {
  return absl::StartsWith(file, "torch/") || absl::StrContains(file, "-packages/torch/") ||
         absl::StrContains(file, "-packages\\torch\\");
}

}  // namespace

PythonFrame TorchCallSite(string_view stack_trace) {
  PythonFrame site;
  for (const string_view line : absl::StrSplit(stack_trace, '\n')) {
    const std::optional<PythonFrame> frame = ParseFrame(line);
    if (frame && (site.file.empty() || IsTorchItself(site.file) || !IsTorchItself(frame->file))) site = *frame;
  }
  return site;
}

}  // namespace oplens
