#include "server/models/model_cache.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>

#include "core/base/stable_hash.h"
#include "server/models/change_monitor.h"

namespace oplens {
namespace {

constexpr uint64_t kLargeFileBytes = 1 << 20;

const Model& ModelIn(const void* loaded) { return static_cast<const LoadedModel*>(loaded)->model(); }

bool IsFresh(const void* loaded) {
  const LoadedModel& model = *static_cast<const LoadedModel*>(loaded);
  return !model.monitor()->Changed() && !model.model().files()->ChangedUnderARead();
}

size_t EstimateBytes(const void* loaded) {
  return sizeof(Model) + ModelIn(loaded).bytes() + ModelIn(loaded).files()->bytes_in_memory();
}

ModelLimits WithinBudget(const Limits& limits) {
  ModelLimits model = limits.model;
  if (limits.memory_bytes) model.bytes = std::min(model.bytes, limits.memory_bytes);
  return model;
}

uint64_t FileBytes(const Location& location) { return FileStamp::Of(location.MainFile()).value_or(FileStamp()).size; }

std::string KeyOf(string_view model, const InputShapes& input_shapes) {
  std::string key = absl::StrCat(model.size(), ":", model);
  for (const auto& [input, dims] : input_shapes) {
    absl::StrAppend(&key, " ", input.size(), ":", input, "=", absl::StrJoin(dims, ","));
  }
  return key;
}

}  // namespace

uint64_t VersionOfAll(const FileSet& files) {
  uint64_t version = VersionOf(files.main().stamp());
  if (const std::string member = files.main().MemberSuffix(); !member.empty()) {
    version = CombineVersions(version, StableHashOf(member));
  }
  for (const FileSet::SideFile& side : files.side_files()) {
    const uint64_t of_name = StableHashOf(side.location);
    // What lies behind a link that may not be followed is not the client's to learn.
    version =
        CombineVersions(CombineVersions(version, of_name), side.status.ok() && side.stamp ? VersionOf(*side.stamp) : 0);
  }
  return version;
}

LoadedModel::LoadedModel(std::shared_ptr<const Model> model, const InputShapes& input_shapes)
    : model_(std::move(model)),
      version_(VersionOfAll(*model_->files())),
      cache_key_(KeyOf(absl::StrCat(version_), input_shapes)),
      monitor_(std::make_shared<ChangeMonitor>(*model_->files())) {}

LoadedModel::LoadedModel(std::shared_ptr<const Model> model, uint64_t version)
    : model_(std::move(model)), version_(version) {
  static std::atomic<uint64_t> count = 0;
  cache_key_ = absl::StrCat("lent ", ++count);
}

ModelCache::ModelCache(Locator locator, const Limits& limits)
    : locator_(std::move(locator)),
      model_limits_(WithinBudget(limits)),
      memory_(limits.memory_bytes, models_, EstimateBytes),
      queue_(memory_, limits.waiting),
      large_loads_(limits.loads),
      small_loads_(limits.loads),
      waiting_(limits.waiting, "calls that wait for a model to load") {}

void ModelCache::StayInBudget() { memory_.MakeRoomNowAndThen(); }

// Rough on purpose: it only decides how many calls start, and the queue then goes by the memory that they really take.
MemoryEstimate ModelCache::Estimate(std::span<const Location> locations) {
  constexpr uint64_t kPerLoadedByte = 4;  // The model, and what analyses make of it.
  constexpr uint64_t kPerFileByte = 32;   // The same, for a file that is all graph.
  MemoryEstimate need;
  for (const Location& location : locations) {
    const uint64_t file_bytes = FileBytes(location);
    const OnceCache::Value loaded = models_.Peek(KeyOf(location.path, {}));
    // A huge file is mostly weights, which take no memory.
    need.bytes += loaded ? kPerLoadedByte * EstimateBytes(loaded.get())
                         : std::min(kPerFileByte * file_bytes, memory_.bytes() / 3);
    need.is_large |= file_bytes >= kLargeFileBytes;
  }
  return need;
}

absl::StatusOr<std::shared_ptr<const Model>> ModelCache::Read(const Location& location, const InputShapes& input_shapes,
                                                              const Interrupt& interrupt,
                                                              std::shared_ptr<ReadHook> hook) {
  constexpr std::chrono::milliseconds kPollInterval(10);
  std::counting_semaphore<>& places = FileBytes(location) >= kLargeFileBytes ? large_loads_ : small_loads_;
  do {
    OPLENS_RETURN_IF_ERROR(interrupt());
  } while (!places.try_acquire_for(kPollInterval));
  const absl::Cleanup leave = [&] { places.release(); };
  ++loads_;
  return OpenModel(location.path, {locator_.AllowedFor(location), input_shapes, model_limits_, interrupt, location.name,
                                   std::move(hook)});
}

absl::StatusOr<std::shared_ptr<const LoadedModel>> ModelCache::Open(const std::string& name,
                                                                    const InputShapes& input_shapes,
                                                                    const Interrupt& interrupt) {
  OPLENS_TRY(location, locator_.Find(name));
  const std::string key = KeyOf(location.path, input_shapes);
  if (OnceCache::Value loaded = models_.Peek(key); loaded && IsFresh(loaded.get())) {
    ++hits_;
    return std::static_pointer_cast<const LoadedModel>(std::move(loaded));
  }
  const auto permit = waiting_.Take();
  OPLENS_RETURN_IF_ERROR(permit.status());
  const auto load = [&]() -> absl::StatusOr<OnceCache::Value> {
    OPLENS_TRY(model, Read(location, input_shapes, interrupt));
    return std::make_shared<const LoadedModel>(std::move(model), input_shapes);
  };
  OPLENS_TRY(loaded, models_.Get(key, IsFresh, load, interrupt));
  return std::static_pointer_cast<const LoadedModel>(std::move(loaded));
}

}  // namespace oplens
