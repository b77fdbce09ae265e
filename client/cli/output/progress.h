#pragma once

#include <optional>

#include "core/base/text.h"

// What a command says on standard error while it works.
namespace oplens::cli {

void Note(string_view text);

// One line, if standard error is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  ProgressBar(const char* doing, uint64_t total_bytes);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(uint64_t done);

 private:
  const char* const doing_;
  const uint64_t total_;
  const bool on_terminal_;
  std::optional<uint64_t> percent_;
};

}  // namespace oplens::cli
