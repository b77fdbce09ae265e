#include "client/cli/output/progress.h"

#include <absl/strings/str_cat.h>
#include <unistd.h>

#include "client/cli/output/phrases.h"
#include "client/cli/output/terminal.h"

namespace oplens::cli {

void Note(string_view text) {
  Terminal errors(stderr);
  errors.Write("oplens: ", Style::kFaint).Line(text).Flush();
}

ProgressBar::ProgressBar(const char* doing, uint64_t total_bytes)
    : doing_(doing), total_(std::max<uint64_t>(total_bytes, 1)), on_terminal_(isatty(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (percent_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::Show(uint64_t done) {
  constexpr uint64_t kWidth = 30;
  const uint64_t percent = std::min(done, total_) * 100 / total_;
  if (!on_terminal_ || std::exchange(percent_, percent) == percent) return;
  std::string bar(percent * kWidth / 100, '#');
  bar.resize(kWidth, '.');
  const std::string line = absl::StrCat("\r", doing_, " [", bar, "] ", percent, "% of ", Bytes(total_));
  std::fputs(line.c_str(), stderr);
}

}  // namespace oplens::cli
