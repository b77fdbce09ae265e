#include "server/models/change_monitor.h"

#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "server/models/locator.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFewSideFiles = 16;
// A command that asks once or twice would gain nothing from inotify.
constexpr uint64_t kSweepsBeforeSubscribing = 2;
// For the little that inotify does not report, such as writes through a memory mapping that stays open.
constexpr std::chrono::seconds kLongestBetweenSweeps(2);

// Whether every write goes through this machine's kernel.
bool IsOnLocalVolume(const std::string& path) {
  constexpr uint32_t kZfs = 0x2fc12fc1;
  constexpr uint32_t kLocal[] = {
      EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, TMPFS_MAGIC, kZfs, OVERLAYFS_SUPER_MAGIC};
  struct statfs volume;
  return statfs(path.c_str(), &volume) == 0 && std::ranges::count(kLocal, static_cast<uint32_t>(volume.f_type)) > 0;
}

// Whether it can be written by way of another folder.
bool IsLinked(const std::string& path) {
  struct stat status;
  return lstat(path.c_str(), &status) == 0 && (S_ISLNK(status.st_mode) || status.st_nlink > 1);
}

bool WasReplaced(const StampedPath& folder) {
  const FileStamp was = folder.stamp.value_or(FileStamp()), is = FileStamp::Of(folder.path).value_or(FileStamp());
  return was.device != is.device || was.inode != is.inode;
}

}  // namespace

ChangeMonitor::ChangeMonitor(const FileSet& files)
    : always_checked_(files.looked_at().begin(), files.looked_at().end()) {
  always_checked_.push_back({files.main().path(), files.main().stamp()});
  std::vector<StampedPath>& side_files = files.side_files().size() > kFewSideFiles ? many_ : always_checked_;
  for (const FileSet::SideFile& side : files.side_files()) {
    if (!side.path.empty()) side_files.push_back({side.path, side.stamp});
  }
}

ChangeMonitor::~ChangeMonitor() { Unsubscribe(); }

void ChangeMonitor::Unsubscribe() {
  if (inotify_ >= 0) close(std::exchange(inotify_, -1));
  folders_.clear();
  file_names_.clear();
}

bool ChangeMonitor::Watch(const std::string& path) const {
  constexpr uint32_t kChanges =
      IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF;
  return IsOnLocalVolume(path) && inotify_add_watch(inotify_, path.c_str(), kChanges) >= 0;
}

void ChangeMonitor::Subscribe() {
  Unsubscribe();
  inotify_ = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  std::set<std::string> folders;
  for (const StampedPath& file : many_) {
    const fs::path path = file.path;
    folders.insert(path.parent_path() / ".");
    file_names_.insert(path.filename());
    if (IsLinked(file.path) && !Watch(file.path)) return Unsubscribe();
  }
  for (const std::string& folder : folders) {
    folders_.push_back({folder, FileStamp::Of(folder)});
    if (folders_.back().stamp && !Watch(folder)) return Unsubscribe();
  }
}

// Whether one of the many files may have changed since this was last asked.
bool ChangeMonitor::TakeNews() {
  if (sweeps_ == kSweepsBeforeSubscribing || std::ranges::any_of(folders_, WasReplaced)) {
    Subscribe();
    return true;
  }
  if (inotify_ < 0) return true;
  bool has_news = Clock::now() > last_sweep_ + kLongestBetweenSweeps;
  alignas(inotify_event) char events[4096];
  for (ssize_t size = 0; (size = read(inotify_, events, sizeof events)) > 0;) {
    for (const char* at = events; at < events + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(at);
      has_news |= event.len == 0 || file_names_.contains(string_view(event.name));
      at += sizeof event + event.len;
    }
  }
  return has_news;
}

bool ChangeMonitor::Check(bool may_lag) {
  if (std::ranges::any_of(always_checked_, &StampedPath::Changed)) return true;
  if (many_.empty()) return false;
  const std::lock_guard lock(mutex_);
  const bool is_too_soon = may_lag && inotify_ < 0 && Clock::now() < last_sweep_ + 100 * sweep_time_;
  if (changed_ || is_too_soon || !TakeNews()) return changed_;
  last_sweep_ = Clock::now();
  changed_ = std::ranges::any_of(many_, &StampedPath::Changed);
  sweep_time_ = Clock::now() - last_sweep_;
  ++sweeps_;
  return changed_;
}

uint64_t ChangeMonitor::Fingerprint() const {
  uint64_t fingerprint = 0;
  for (const std::vector<StampedPath>* paths : {&always_checked_, &many_}) {
    for (const StampedPath& file : *paths) {
      fingerprint = CombineVersions(fingerprint, VersionOf(FileStamp::Of(file.path).value_or(FileStamp())));
    }
  }
  return fingerprint;
}

uint64_t ChangeMonitor::sweeps() const {
  const std::lock_guard lock(mutex_);
  return sweeps_;
}

}  // namespace oplens
