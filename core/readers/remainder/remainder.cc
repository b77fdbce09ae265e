#include "core/readers/remainder/remainder.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "core/ir/model_builder.h"
#include "core/readers/remainder/collector.h"

namespace oplens {
namespace remainder {

std::string Site::Name() const {
  std::string name = parent ? parent->Name() : "";
  absl::StrAppend(&name, name.empty() || label.empty() ? "" : " ", label);
  if (!key.empty()) absl::StrAppend(&name, " \"", key, "\"");
  if (index >= 0) absl::StrAppend(&name, "[", index, "]");
  return name;
}

Collector::Collector(const Model& its_model, const Interrupt& interrupt) : model(its_model), interrupt_(interrupt) {
  constexpr ModelLimits kLimits;
  allowance_ =
      std::min(kLimits.bytes, kLimits.bytes_for_any_file + kLimits.bytes_per_file_byte * model.files()->main().size());
}

void Collector::Spend(uint64_t bytes) {
  if (bytes > allowance_) throw StatusError(absl::ResourceExhaustedError("the file has too many fields to compare"));
  allowance_ -= bytes;
}

void Collector::CheckInterrupt() const {
  if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
}

void Collector::Add(const Site& site, Sort sort, std::string value, Place target) {
  Poll();
  const Remainder::Item& item = result.items.emplace_back(Remainder::Item{
      .owner = site.owner, .sort = sort, .name = site.Name(), .value = std::move(value), .target = target});
  Spend(sizeof item + item.name.size() + item.value.size());
}

void Collector::Add(const Site& site, Sort sort, FileImage& image, ByteRange bytes) {
  constexpr uint64_t kLongestCopy = 256;
  if (result.is_text || bytes.size <= kLongestCopy) return Add(site, sort, std::string(image.Bytes(bytes)));
  Add(site, sort, "");
  result.items.back().stored = image.Checked(bytes);
}

namespace {

constexpr std::pair<string_view, void (*)(FileImage&, Collector&)> kWalks[] = {
    {"circle", WalkTflite}, {"onnx", WalkOnnx}, {"tensorflow", WalkTensorflow}, {"tflite", WalkTflite}};

Remainder WholeFile(const Model& model) {
  Remainder whole{.is_whole_file = true};
  if (!model.files()->side_files().empty()) whole.unread = "its side files are compared only where they hold constants";
  const auto is_elsewhere = [&](ConstantId id) {
    return model[id].bytes.size == 0 && model[id].encoding == Encoding::kOpaque;
  };
  if (model.format() == "pte" && std::ranges::any_of(IdRange<ConstantId>(0, model.constant_count()), is_elsewhere)) {
    whole.unread_weights = "its weights are in a .ptd file, which is not read";
  }
  return whole;
}

// A reader leaves out a reference that leads nowhere.
bool HasDanglingParts(const Model& model) {
  return std::ranges::any_of(model.noted_faults(),
                             [](const Fault& fault) { return absl::StartsWith(fault.kind, "dangling-"); });
}

}  // namespace
}  // namespace remainder

absl::StatusOr<Remainder> Remainder::Of(const Model& model, const Interrupt& interrupt) {
  using namespace remainder;
  if (!model.files()) return Remainder();
  const auto* walk = std::ranges::find(kWalks, model.format(), [](const auto& row) { return row.first; });
  if (walk == std::end(kWalks) || HasDanglingParts(model)) return WholeFile(model);
  absl::StatusOr<Remainder> walked = CatchStatus([&]() -> absl::StatusOr<Remainder> {
    FileImage image(model.files()->main());
    Collector collector(model, interrupt);
    walk->second(image, collector);
    return std::move(collector.result);
  });
  // A FileImage reads past the FileSet, which must know of the reads to tell whether the file changed under them.
  OPLENS_RETURN_IF_ERROR(model.files()->Read(kMainFile, 0, {}));
  if (absl::IsInvalidArgument(walked.status())) return WholeFile(model);
  if (walked.ok()) {
    std::ranges::stable_sort(walked->items, {}, [](const Item& item) { return std::tie(item.owner, item.name); });
  }
  return walked;
}

std::span<const Remainder::Item> Remainder::ItemsOf(Place owner) const {
  if (items.empty() || items.back().owner < owner) return {};
  return std::ranges::equal_range(items, owner, {}, &Item::owner);
}

}  // namespace oplens
