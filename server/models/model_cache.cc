#include "server/models/model_cache.h"

#include <absl/strings/str_join.h>

#include "server/models/load_queue.h"

namespace oplens {
namespace {

const Model& ModelIn(const void* loaded) { return static_cast<const LoadedModel*>(loaded)->model(); }

bool IsFresh(const void* loaded) { return !ModelIn(loaded).files()->Changed(); }

size_t EstimateBytes(const void* loaded) { return sizeof(Model) + ModelIn(loaded).bytes(); }

ModelLimits WithinBudget(const Limits& limits) {
  ModelLimits model = limits.model;
  if (limits.memory_bytes) model.bytes = std::min(model.bytes, limits.memory_bytes);
  return model;
}

}  // namespace

LoadedModel::LoadedModel(std::shared_ptr<const Model> model)
    : model_(std::move(model)), version_(VersionOf(model_->files()->main().stamp())) {}

ModelCache::ModelCache(Locator locator, const Limits& limits)
    : locator_(std::move(locator)),
      model_limits_(WithinBudget(limits)),
      memory_(std::make_unique<MemoryBudget>(limits.memory_bytes, models_, EstimateBytes)),
      queue_(std::make_unique<LoadQueue>(limits.loads, *memory_)),
      waiting_(limits.waiting, "calls that wait for a model to load") {}

ModelCache::~ModelCache() = default;

void ModelCache::StayInBudget() { memory_->MakeRoomNowAndThen(); }

absl::StatusOr<OnceCache::Value> ModelCache::Load(const Location& location, const InputShapes& input_shapes,
                                                  const Interrupt& interrupt) {
  const Folders allowed =
      location.roots ? *location.roots : Folders{std::filesystem::path(location.path).parent_path()};
  const uint64_t file_bytes = FileStamp::Of(location.MainFile()).value_or(FileStamp()).size;
  return queue_->Run(file_bytes, interrupt, [&](const Interrupt& check) -> absl::StatusOr<OnceCache::Value> {
    ++loads_;
    OPLENS_TRY(model, OpenModel(location.path, {allowed, input_shapes, model_limits_, check}));
    return std::make_shared<const LoadedModel>(std::move(model));
  });
}

absl::StatusOr<std::shared_ptr<const LoadedModel>> ModelCache::Open(const std::string& name,
                                                                    const InputShapes& input_shapes,
                                                                    const Interrupt& interrupt) {
  OPLENS_TRY(location, locator_.Find(name));
  std::string key = absl::StrCat(location.path.size(), ":", location.path);
  for (const auto& [input, dims] : input_shapes) {
    absl::StrAppend(&key, " ", input.size(), ":", input, "=", absl::StrJoin(dims, ","));
  }
  if (OnceCache::Value loaded = models_.Peek(key); loaded && IsFresh(loaded.get())) {
    ++hits_;
    return std::static_pointer_cast<const LoadedModel>(std::move(loaded));
  }
  const auto place = waiting_.Take();
  OPLENS_RETURN_IF_ERROR(place.status());
  OPLENS_TRY(loaded, models_.Get(key, IsFresh, [&] { return Load(location, input_shapes, interrupt); }, interrupt));
  return std::static_pointer_cast<const LoadedModel>(std::move(loaded));
}

}  // namespace oplens
