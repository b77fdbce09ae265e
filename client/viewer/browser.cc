#include "client/viewer/browser.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

namespace oplens::viewer {
namespace {

// The address holds the token, and every user can read a process's arguments. So the browser is given a page that only
// this user can read, which leads on to the address. Empty if it cannot be written.
std::string WriteRedirect(const std::string& url) {
  constexpr std::string_view kSuffix = ".html";
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "oplens-view-XXXXXX.html";
  const int file = mkostemps(path.data(), kSuffix.size(), O_CLOEXEC);
  if (file < 0) return "";
  const std::string page = absl::StrCat(R"(<!doctype html><meta http-equiv="refresh" content="0;url=)", url, "\">\n");
  const bool written = write(file, page.data(), page.size()) == std::ssize(page);
  close(file);
  return written ? path : "";
}

}  // namespace

void OpenBrowser(const std::string& url) {
  // Without a desktop, xdg-open would start a text browser in this terminal.
  if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY") && !std::getenv("BROWSER")) return;
  std::string page = WriteRedirect(url);
  if (page.empty()) return;
  char program[] = "xdg-open";
  char* const arguments[] = {program, page.data(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  if (pid_t child = 0; posix_spawnp(&child, program, &files, nullptr, arguments, environ) == 0) {
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  }
  posix_spawn_file_actions_destroy(&files);
  std::thread([page] {
    std::this_thread::sleep_for(std::chrono::minutes(1));
    unlink(page.c_str());
  }).detach();
}

}  // namespace oplens::viewer
