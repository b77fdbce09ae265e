// Before `main`, Protobuf 3.21 parses the descriptor of every .proto file in the program. That is a fifth of a small
// command's time, and only JSON and reflection use the result. The linker's --wrap, set in CMakeLists.txt, sends two of
// Protobuf's calls here, so that all the parsing is put off until the first use of any descriptor.
#ifdef OPLENS_DEFER_DESCRIPTORS

#include <google/protobuf/descriptor.h>

#include <mutex>
#include <vector>

namespace oplens::cli {
namespace {

struct UnparsedDescriptors {
  std::mutex mutex;
  std::vector<std::pair<const void*, int>> files;
};

UnparsedDescriptors& Unparsed() {
  static auto& unparsed = *new UnparsedDescriptors;
  return unparsed;
}

}  // namespace

// DescriptorPool::InternalAddGeneratedFile.
void AddDescriptorNow(const void* bytes, int size) asm("__real_" OPLENS_ADD_GENERATED_FILE);
void AddDescriptorLater(const void* bytes, int size) asm("__wrap_" OPLENS_ADD_GENERATED_FILE);
// DescriptorPool::internal_generated_pool, which every descriptor is first looked up in.
google::protobuf::DescriptorPool* PoolAsItIs() asm("__real_" OPLENS_GENERATED_POOL);
google::protobuf::DescriptorPool* CompletePool() asm("__wrap_" OPLENS_GENERATED_POOL);

void AddDescriptorLater(const void* bytes, int size) {
  const std::lock_guard lock(Unparsed().mutex);
  Unparsed().files.emplace_back(bytes, size);
}

google::protobuf::DescriptorPool* CompletePool() {
  const std::lock_guard lock(Unparsed().mutex);
  for (const auto& [bytes, size] : Unparsed().files) AddDescriptorNow(bytes, size);
  Unparsed().files.clear();
  return PoolAsItIs();
}

}  // namespace oplens::cli

#endif
