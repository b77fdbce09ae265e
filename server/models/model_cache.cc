#include "server/models/model_cache.h"

#include <absl/strings/str_join.h>

namespace oplens {
namespace {

uint64_t VersionOf(const FileStamp& stamp) {
  // Not Abseil's hash, which differs from one process to the next.
  return std::hash<std::string>()(absl::StrCat(stamp.size, " ", stamp.modified_ns, " ", stamp.changed_ns));
}

}  // namespace

LoadedModel::LoadedModel(std::shared_ptr<const Model> model)
    : model_(std::move(model)), version_(VersionOf(model_->files()->main().stamp())) {}

absl::StatusOr<std::shared_ptr<const LoadedModel>> ModelCache::Open(const std::string& name,
                                                                    const InputShapes& input_shapes,
                                                                    const Interrupt& interrupt) {
  OPLENS_TRY(path, locator_.Find(name));
  std::string key = absl::StrCat(path.native().size(), ":", path.native());
  for (const auto& [input, dims] : input_shapes) {
    absl::StrAppend(&key, " ", input.size(), ":", input, absl::StrJoin(dims, ","));
  }
  const auto is_fresh = [](const void* loaded) {
    return !static_cast<const LoadedModel*>(loaded)->model().files()->Changed();
  };
  const auto load = [&]() -> absl::StatusOr<OnceCache::Value> {
    ++loads_;
    OPLENS_TRY(model, OpenModel(path, {locator_.allowed(), input_shapes, {}, interrupt}));
    return std::make_shared<const LoadedModel>(std::move(model));
  };
  OPLENS_TRY(loaded, models_.Get(key, is_fresh, load, interrupt));
  return std::static_pointer_cast<const LoadedModel>(std::move(loaded));
}

}  // namespace oplens
