// libFuzzer's entry points. OPLENS_FUZZ names the target: tflite, onnx, tensorflow, profile or policy. With
// OPLENS_FUZZ_SEEDS set, the program only writes that target's seeds into that folder.

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "core/cost/cost.h"
#include "core/gate/policy_set.h"
#include "core/readers/open_model.h"
#include "core/summary/listing.h"
#include "core/support/loading/load_profile.h"
#include "core/support/support.h"
#include "tests/support/container_files.h"
#include "tests/support/onnx_file.h"
#include "tests/support/program_files.h"
#include "tests/support/pt2_file.h"
#include "tests/support/scratch.h"
#include "tests/support/tensorflow_file.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

void FuzzModel(string_view bytes) {
  static const int file = memfd_create("model", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  const auto model = OpenModel(absl::StrCat("/proc/self/fd/", file), {.limits = {.bytes_for_any_file = 1 << 20}});
  if (!model.ok()) return;
  const SymbolTable symbols(**model);
  for (const EntryId entry : IdRange<EntryId>(0, symbols.size())) ListEntry(symbols, entry, true, [](string_view) {});
  const NodeCosts costs(**model);
}

void FuzzProfile(string_view text) {
  static const std::shared_ptr<const Model> model = Must(OpenBytes(TfliteSeeds()[0]));
  const auto profile = ParseProfile(text, "profile");
  if (!profile.ok()) return;
  const auto report = Analyze(*model, {"", {{*profile}}}, {});
  for (const NodeId node : model->nodes()) {
    if (report.ok()) report->Explain(node);
  }
}

std::vector<std::string> ProfileSeeds() {
  std::vector<std::string> seeds = {R"({"name": "npu", "extends": "xnnpack@2.19"})"};
  for (const EmbeddedFile& file : ProfileFiles()) seeds.emplace_back(file.contents);
  // Small, so that most mutations fall on something that matters.
  seeds.emplace_back(R"({"name": "npu", "formats": ["tflite"], "ops": ["tflite.ADD", "tflite.CONV_2D"], "rules": [
      {"id": "r", "ops": ["tflite.ADD"], "when": [{"fact": "type", "of": "output", "in": ["float32"]}],
       "require": [{"fact": "rank", "of": "inputs", "max": 4}], "says": "At most {max}."}]})");
  return seeds;
}

std::vector<std::string> PolicySeeds() {
  return {R"({"backends": ["xnnpack"], "exceptions": [{"op": "COS", "rule": "r", "origin": "a/b", "reason": "r"}],
      "max_partitions": 2, "forbidden_ops": ["Flex*", "ADD"], "forbidden_types": ["int64"], "max_macs": 5e6,
      "same_signature": true})"};
}

struct Target {
  string_view name;
  void (*run)(string_view);
  std::vector<std::string> (*seeds)();
};

constexpr Target kTargets[] = {
    {"tflite", FuzzModel, TfliteSeeds},
    {"pt2", FuzzModel, Pt2Seeds},
    {"onnx", FuzzModel, OnnxSeeds},
    {"tensorflow", FuzzModel, TensorflowSeeds},
    {"ort", FuzzModel, OrtSeeds},
    {"pte", FuzzModel, PteSeeds},
    {"containers", FuzzModel, ContainerSeeds},
    {"profile", FuzzProfile, ProfileSeeds},
    {"policy", [](string_view text) { PolicySet::Parse(text, "policy").IgnoreError(); }, PolicySeeds},
};
const Target* target;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  target = std::ranges::find(kTargets, absl::NullSafeStringView(std::getenv("OPLENS_FUZZ")), &Target::name);
  if (target == std::end(kTargets)) std::exit(2);
  const char* folder = std::getenv("OPLENS_FUZZ_SEEDS");
  if (!folder) return 0;
  for (int i = 0; const std::string& seed : target->seeds()) std::ofstream(absl::StrCat(folder, "/seed", i++)) << seed;
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}

// Opening a file that was just written waits for the clock to tick. The linker sends that wait here.
extern "C" int __wrap_nanosleep(const timespec*, timespec*) { return 0; }  // NOLINT(bugprone-reserved-identifier)

}  // namespace oplens::test
