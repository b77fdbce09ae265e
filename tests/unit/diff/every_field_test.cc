// Changes each field of some models in turn, and requires a difference unless docs/diff.md calls the field ignored.

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <functional>
#include <map>
#include <random>
#include <set>

#include "core/readers/remainder/onnx_rules.h"
#include "core/readers/tensorflow/fields.h"
#include "tests/support/onnx_file.h"
#include "tests/support/tensorflow_file.h"
#include "tests/support/tflite_file.h"
#include "tests/unit/diff/lines.h"

namespace oplens::test {
namespace {

using onnx_file::Field;
using remainder::FieldRule;
using remainder::ProtoSchema;

// Receives the path to a field, as "/graph/node/name", and the whole file with that field changed.
using Visit = std::function<void(const std::string& path, const std::string& bytes)>;

// Each mutant must fail to open, or differ both ways, unless its path holds one of `ignored`.
void ExpectDifferences(const std::vector<std::string>& seeds, const std::vector<std::string>& ignored,
                       const std::function<void(const std::string&, const Visit&)>& for_each_mutant, int fewest) {
  int found = 0;
  std::set<std::string> missed;
  for (const std::string& seed : seeds) {
    const auto original = Must(OpenBytes(seed));
    for_each_mutant(seed, [&](const std::string& path, const std::string& bytes) {
      const auto holds = [&](const std::string& part) { return absl::StrContains(path + "/", part); };
      if (std::ranges::any_of(ignored, holds)) return;
      const auto mutant = OpenBytes(bytes);
      if (!mutant.ok()) return;
      const bool is_forward = ++found % 2 == 0;
      if (Must(is_forward ? Diff::Between(*original, **mutant) : Diff::Between(**mutant, *original)).empty()) {
        missed.insert(path);
      }
    });
  }
  EXPECT_THAT(missed, testing::IsEmpty());
  EXPECT_GT(found, fewest);
}

// Only the schema's nesting is used here, and not what it says becomes of a field.
class ProtoMutator {
 public:
  explicit ProtoMutator(const Visit& visit) : visit_(visit) {}

  // `wrap` makes a file of the message's bytes.
  void Mutate(const std::string& bytes, const ProtoSchema::Message& schema, const std::string& path,
              const std::function<std::string(const std::string&)>& wrap) {
    const int64_t number = 1 + random_() % 100;
    visit_(path + "/unknown", wrap(bytes + (number % 2 ? Field(77, number) : Field(77, absl::StrCat(number)))));
    FileImage image(bytes);
    size_t start = 0;
    for (ProtoReader part(image); part.Next();) {
      const size_t end = part.Stored().offset + part.Stored().size;
      const auto replace = [&](const std::string& field) {
        return wrap(bytes.substr(0, start) + field + bytes.substr(end));
      };
      const auto rewrap = [&](const std::string& inner) { return replace(Field(part.field(), inner)); };
      const ProtoSchema::Field& field = schema[part.field()];
      std::string inner_path = absl::StrCat(path, "/", field.rule ? field.rule->name : absl::StrCat(part.field()));
      if (field.is_map) {
        ProtoReader key = part.Message();
        if (key.Next() && key.is_bytes()) absl::StrAppend(&inner_path, ":", key.String());
        Mutate(std::string(part.String()), {{{}, {}, {.message = field.message}}}, inner_path, rewrap);
      } else if (field.message) {
        Mutate(std::string(part.String()), *field.message, inner_path, rewrap);
      } else if (part.is_varint()) {
        visit_(inner_path, replace(Field(part.field(), part.Int() == 1 ? 0 : std::abs(part.Int()) + 1)));
      } else if (part.Stored().size > 0) {
        std::string changed = bytes;
        changed[part.Stored().offset + random_() % part.Stored().size] ^= 1;
        visit_(inner_path, wrap(changed));
      }
      start = end;
    }
  }

 private:
  const Visit& visit_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

std::string Whole(const std::string& bytes) { return bytes; }

std::string RareOnnxFields() {
  using namespace onnx_file;
  const std::string strings = TensorHead("words:string[2]") + Field(6, "ab") + Field(6, "c");
  const std::string graph =
      Input("x:float32[2]") + Input("w:float32[2]") + Initializer("w:float32[2]", {1, 2}) +
      Initializer("unused:float32[2]", {3, 4}) + Initializer("out:int64[1]", {5}) + Field(5, strings) +
      onnx_file::Node("Constant", {}, {"k"}, TensorAttribute("value", Tensor(":float32[2]", {6, 7}))) +
      onnx_file::Node("Sum", {"x", "w", "k"}, {"s"}, NodeProperty("layer_ann", "gpu")) +
      onnx_file::Node("local::Minus", {"s", "x"}, {"y"}) + Output("y:float32[2]") + Output("out:int64[1]") +
      Output("words:string[2]") + Field(14, Field(1, "x")) + Entry(16, "stage", "head");
  const std::string minus = Function("local::Minus", {"a", "b"}, {"c"}, onnx_file::Node("Sub", {"a", "b"}, {"c"}));
  return onnx_file::Model(graph, 21,
                          Opset("local", 1) + minus + Field(4, "org") + Field(5, 3) + Field(20, Field(7, 1)));
}

TEST(EveryField, OfAnOnnxModelIsCompared) {
  const ProtoSchema schema({std::begin(remainder::kOnnxRules), std::end(remainder::kOnnxRules)});
  std::vector<std::string> seeds = OnnxSeeds();
  seeds.push_back(RareOnnxFields());
  const std::vector<std::string> ignored = {"/producer_name/", "/metadata:pkg.torch.",
                                            // Names, of what nothing refers to by name.
                                            "/graph/name/", "/g/name/", "/node/name/", "/t/name/", "/indices/name/",
                                            "/initializer/name/", "/value_info/name/", "/g/input/name/",
                                            "/node/output/",
                                            // Where elements are stored. The side file is missing, which is a warning.
                                            "/external_data:", "/data_location/",
                                            // A name that inference gives otherwise contradicts nothing.
                                            "/value_info/type/tensor/shape/dim/param/"};
  ExpectDifferences(
      seeds, ignored,
      [&](const std::string& seed, const Visit& visit) {
        ProtoMutator(visit).Mutate(seed, schema["Model"], "", Whole);
      },
      400);
}

TEST(EveryField, OfATensorflowModelIsCompared) {
#define OPLENS_RULE(constant, message, field, number, type) {message, field, number, type},
  std::vector<FieldRule> rules = {OPLENS_TENSORFLOW_FIELDS(OPLENS_RULE)};
#undef OPLENS_RULE
  const ProtoSchema schema(rules);
  const std::string seed = TensorflowBinary(TensorflowSavedModelText(), tensorflow::Container::kSavedModel);
  const std::vector<std::string> ignored = {"/node/name/",         "/tensorflow_version/",      "/stripped_op_list/",
                                            "/debug_info/",        "/experimental_debug_info/", "/attr:_output_shapes/",
                                            "/attr:_input_shapes/"};
  ExpectDifferences(
      {seed}, ignored,
      [&](const std::string& bytes, const Visit& visit) {
        ProtoMutator(visit).Mutate(bytes, schema["SavedModel"], "", Whole);
      },
      200);
}

// The slots of each table: a number, `name[]` for a vector or a string, `name:Table` or `name:Table[]`. Any further
// slots are numbers.
const std::map<std::string, std::string> kFlatSchema = {
    {"Model",
     "version operator_codes:Code[] subgraphs:Subgraph[] description[] buffers:Buffer[] metadata_buffer[] "
     "metadata:Metadata[] signatures:Signature[]"},
    {"Code", "narrow_code custom_code[] version code"},
    {"Subgraph", "tensors:Tensor[] inputs[] outputs[] operators:Operator[] name[] debug_index"},
    {"Tensor", "shape[] type buffer name[] quantization:Quantization is_variable sparsity:Sparsity shape_signature[]"},
    {"Quantization", "min[] max[] scale[] zero_point[] details_type details:Numbers axis"},
    {"Sparsity", "order[] block_map[] levels:Level[]"},
    {"Level", "format size segments_type segments:Positions indices_type indices:Positions"},
    {"Positions", "values[]"},
    {"Operator",
     "code inputs[] outputs[] options_type options:Numbers custom_options[] format mutating[] intermediates[] "
     "large_offset large_size options2_type options2:Numbers debug_index"},
    {"Numbers", ""},
    {"Buffer", "data[] offset size"},
    {"Metadata", "name[] buffer"},
    {"Signature", "inputs:Port[] outputs:Port[] key[] tag[] subgraph"},
    {"Port", "key[] tensor"}};

class FlatMutator {
 public:
  FlatMutator(const std::string& bytes, const Visit& visit) : bytes_(bytes), visit_(visit) {}

  // The table that the offset at `position` leads to.
  void Mutate(size_t position, const std::string& type, const std::string& path) {
    const size_t table = Follow(position), vtable = table - Read<int32_t>(table);
    const std::vector<std::string> slots = absl::StrSplit(kFlatSchema.at(type), ' ', absl::SkipEmpty());
    for (size_t slot = 0; 4 + 2 * slot < Read<uint16_t>(vtable); ++slot) {
      const size_t at = table + Read<uint16_t>(vtable + 4 + 2 * slot);
      if (at == table) continue;
      const std::string declared = slot < slots.size() ? slots[slot] : absl::StrCat(slot);
      string_view rest = declared;
      const bool is_vector = absl::ConsumeSuffix(&rest, "[]");
      const std::pair<std::string, std::string> halves = absl::StrSplit(rest, ':');
      const std::string inner = absl::StrCat(path, "/", halves.first);
      const uint32_t count = is_vector ? Read<uint32_t>(Follow(at)) : 1;
      const size_t first = is_vector ? Follow(at) + 4 : at;
      for (uint32_t i = 0; i < count && !halves.second.empty(); ++i) Mutate(first + 4 * i, halves.second, inner);
      if (!halves.second.empty() || count == 0) continue;
      std::string changed = bytes_;
      // Of a list of int32, the low byte of an item: -1 and -257 both mean an unknown size.
      changed[first + (halves.first == "shape_signature" ? 4 * (count - 1) : random_() % count)] ^= 1;
      visit_(inner, changed);
    }
  }

 private:
  template <typename T>
  T Read(size_t at) const {
    return FileImage(bytes_).Read<T>(at);
  }
  size_t Follow(size_t at) const { return at + Read<uint32_t>(at); }

  const std::string& bytes_;
  const Visit& visit_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

std::string RareTfliteFields() {
  TfliteFile file;
  const int x = file.Input("x", "float32[2]"), inner = file.Quantize(file.Tensor("inner", "int16[0]"), {0.5});
  file.tensor(x).extra.Child(4, FlatTable().Vector<float>(0, {-1}).Vector<float>(1, {1, 2})).Set<int32_t>(20, 5);
  file.Constant("unused", "float32[2]", Pack<float>({1, 2}));
  const int y = file.Apply("Compiled", {x}, "y", "float32[2]");
  file.last_op().custom_options = "a program";
  file.last_op().extra.Vector<int32_t>(8, {inner}).Vector<uint8_t>(7, {1}).Set<uint8_t>(6, 1).Set<int8_t>(30, 3);
  file.Output(file.Apply("SOFTMAX", {y}, "z", "float32[2]"));
  file.last_op().extra.Union(3, 9, FlatTable().Set<float>(0, 1).Set<int8_t>(4, 1));
  file.Output(file.Apply("ABS", {y}, "a", "float32[2]"));
  file.last_op().extra.Union(11, 200, FlatTable().Set<int8_t>(0, 7));
  file.graphs[0].extra.Set<int8_t>(9, 1);
  file.extra.Set<int8_t>(15, 1);
  file.metadata = {{"TFLITE_METADATA", "mean 127.5"}};
  file.Sign("run");
  return file.Bytes();
}

TEST(EveryField, OfATfliteOrCircleModelIsCompared) {
  std::vector<std::string> seeds = TfliteSeeds();
  seeds.push_back(RareTfliteFields());
  // So that every buffer counts: the seeds' ignored metadata is given other names.
  for (std::string& seed : seeds) {
    for (const char* name : {"CONVERSION_METADATA", "debug_metadata", "ONE_source_table", "ONE_op_table"}) {
      if (const size_t at = seed.find(name); at != std::string::npos) seed[at] = 'x';
    }
  }
  const std::vector<std::string> ignored = {"/description/", "/subgraphs/name/", "/tensors/name/", "/debug_index/",
                                            "/buffers/offset/", "/buffers/size/",
                                            // One number stored twice, of which the larger counts.
                                            "/narrow_code/", "/operator_codes/code/"};
  ExpectDifferences(
      seeds, ignored,
      [](const std::string& seed, const Visit& visit) { FlatMutator(seed, visit).Mutate(0, "Model", ""); }, 250);
}

}  // namespace
}  // namespace oplens::test
