#include <absl/strings/match.h>

#include <numeric>

#include "core/ir/tensor_data.h"
#include "core/readers/format.h"
#include "core/readers/pte/method_reader.h"

namespace oplens {
namespace pte {
namespace {

constexpr ByteRange kIdentifier = {sizeof(uint32_t), 4};

// The identifier's digits change when the schema does, and it is better to say so than to call the file unknown.
bool Recognises(FileImage& image) {
  const string_view identifier = image.Bytes(kIdentifier);
  return absl::StartsWith(identifier, "ET") && identifier.find_first_not_of("0123456789", 2) == identifier.npos;
}

void WarnOfExternalWeights(ModelBuilder& builder) {
  const Model& model = builder.model();
  const auto count = std::ranges::count_if(IdRange<ConstantId>(0, model.constant_count()), [&](ConstantId id) {
    return model[id].bytes.size == 0 && DenseBytes(model, model[id].type) > 0;
  });
  if (count > 0)
    builder.metadata().warnings.push_back(
        absl::StrCat("the weights of ", count, " of its tensors are in a .ptd file, which is not read"));
}

void Read(FileImage& image, ModelBuilder& builder) {
  constexpr FieldId kVersion = 0, kMethods = 1;
  if (image.Bytes(kIdentifier) != "ET12") {
    ThrowMalformed("an ExecuTorch program of the schema ", image.Bytes(kIdentifier), "; oplens reads ET12");
  }
  Program program{image, builder};
  builder.metadata().format_version = program.root.Get<uint32_t>(kVersion);
  builder.metadata().version = "ET12";
  const Tables methods = program.root.Children(kMethods);
  if (methods.size() == 0) ThrowMalformed("the program has no method");
  // Methods are stored by name, and many only return a setting, such as "enable_dynamic_shape".
  builder.Spend(uint64_t{methods.size()} * sizeof(Graph));
  std::vector<uint32_t> order(methods.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](uint32_t method) { return methods[method].Bytes(0) == "forward"; });
  for (const uint32_t method : order) MethodReader(program, methods[method]).Read();
  WarnOfExternalWeights(builder);
}

}  // namespace
}  // namespace pte

const Format kPteFormat = {"pytorch", pte::Recognises, pte::Read, "pte"};

}  // namespace oplens
