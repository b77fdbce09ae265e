#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/text.h"

// Builds the bytes of .tflite and .circle files:
//
//   TfliteFile file;
//   const int x = file.Input("x", "float32[1,4]");
//   const int w = file.Constant("w", "float32[2,4]");
//   file.Output(file.Apply("FULLY_CONNECTED", {x, w, -1}, "y", "float32[1,2]", {{"keep_num_dims", true}}));
//   const auto model = Must(OpenBytes(file.Bytes()));
//
// For anything rarer, set the members of the records. Nothing is checked, so a test can build a wrong file too.
namespace oplens::test {

// The bytes of some numbers: `Pack<int32_t>({0, 2, 1})`.
template <typename T>
std::string Pack(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

// Any FlatBuffers table, by field id: `FlatTable().Set<int32_t>(0, 7).Text(1, "name")`.
class FlatTable {
 public:
  template <typename T>
  FlatTable& Set(int id, T number) {
    return Scalar(id, Pack<T>({number}));
  }
  template <typename T>
  FlatTable& Vector(int id, const std::vector<T>& items) {
    return Items(id, Pack(items), sizeof(T));
  }
  FlatTable& Text(int id, std::string bytes) { return Items(id, std::move(bytes), 1); }
  FlatTable& Texts(int id, std::vector<std::string> texts);
  FlatTable& Scalar(int id, std::string bytes);
  FlatTable& Items(int id, std::string bytes, size_t item_size);
  FlatTable& Child(int id, FlatTable table);
  FlatTable& Children(int id, std::vector<FlatTable> tables);
  // The member's number goes in field `id`, and the member in the next.
  FlatTable& Union(int id, uint8_t member, FlatTable table) { return Set(id, member).Child(id + 1, std::move(table)); }

  // Takes the fields of `other`, in place of any with the same ids.
  FlatTable& Merge(const FlatTable& other);

  // A buffer with this table as its root.
  std::string Finish(const char* identifier = nullptr) const;

 private:
  friend class FlatWriter;
  enum class Kind : uint8_t { kScalar, kVector, kChild, kChildren, kTexts };
  struct Field {
    Kind kind;
    std::string bytes;
    size_t item_size;
    std::vector<FlatTable> tables;
    std::vector<std::string> texts;
  };

  std::map<int, Field> fields_;
};

// By the catalog's names. An enum is the name of its member; a list of bytes may be given as a string.
using TfliteOptions = std::map<std::string, std::variant<bool, int, double, std::string, std::vector<int>>>;

struct TfliteTensor {
  std::string name;
  std::string type;                 // "int8[1,?,3]". A `?` is 1 in the shape and -1 in the shape signature.
  std::optional<std::string> data;  // Of a constant.
  std::vector<float> scales;
  std::vector<int64_t> zero_points;  // Zeros if left empty.
  int axis = 0;
  FlatTable extra;  // Fields to add to the table, or to replace.
};

struct TfliteOperator {
  std::string op;  // A name that is not a builtin's is a custom code.
  std::vector<int> inputs;
  std::vector<int> outputs;
  TfliteOptions options;  // With none, the operator has no options table.
  std::string custom_options;
  int version = 1;
  std::optional<FlatTable> code;  // Replaces the operator code that `op` and `version` give.
  FlatTable extra;
};

struct TfliteGraph {
  std::string name;
  std::vector<TfliteTensor> tensors;
  std::vector<TfliteOperator> operators;
  std::vector<int> inputs;
  std::vector<int> outputs;
  FlatTable extra;
};

struct TfliteFile {
  std::string dialect = "tflite";  // Or "circle".
  std::vector<TfliteGraph> graphs = {{"main"}};
  std::vector<std::pair<std::string, std::string>> metadata;
  std::vector<FlatTable> signatures;
  std::vector<TfliteOperator> unused_codes;  // Only their operator codes are written.
  bool data_outside = false;  // Puts buffers and custom options after the FlatBuffer, as in a model above 2 GB.
  FlatTable extra;

  // Starts another subgraph. The other methods work on the last one, and those that add a tensor return its index.
  void Subgraph(std::string name) { graphs.push_back({std::move(name)}); }
  int Tensor(std::string name, std::string type);
  int Input(std::string name, std::string type);
  // Zeros, without `data`.
  int Constant(std::string name, std::string type, std::optional<std::string> data = {});
  int Quantize(int index, std::vector<float> scales, std::vector<int64_t> zero_points = {}, int axis = 0);
  TfliteOperator& Op(std::string op, std::vector<int> inputs, std::vector<int> outputs, TfliteOptions options = {});
  // Adds an operator and its only output.
  int Apply(std::string op, std::vector<int> inputs, std::string name, std::string type, TfliteOptions options = {});
  void Output(int index) { graphs.back().outputs.push_back(index); }
  // Names the subgraph's inputs and outputs after their tensors.
  void Sign(std::string key);

  TfliteTensor& tensor(int index) { return graphs.back().tensors[index]; }
  TfliteOperator& last_op() { return graphs.back().operators.back(); }

  std::string Bytes() const;
};

// The contents of the metadata entries that record origins.
std::string OneSourceTable(const std::map<uint32_t, std::string>& names);
std::string OneOpTable(const std::map<uint32_t, std::vector<uint32_t>>& sources);

// MLIR locations. Each method adds one and returns its index.
class DebugLocations {
 public:
  static constexpr uint32_t kUnknown = 0;

  uint32_t CallSite(uint32_t callee, uint32_t caller) { return Add(1, FlatTable().Set(0, callee).Set(1, caller)); }
  uint32_t File(const std::string& file, uint32_t line) { return Add(2, FlatTable().Text(0, file).Set(1, line)); }
  uint32_t Fused(const std::vector<uint32_t>& members) { return Add(3, FlatTable().Vector(0, members)); }
  uint32_t Name(const std::string& name, uint32_t child = kUnknown) {
    return Add(4, FlatTable().Text(0, name).Set(1, child));
  }

  // Adds debug_metadata to the file, with one location for each of the first operators of its last subgraph.
  void Attach(TfliteFile& file, const std::vector<uint32_t>& operators) const;

 private:
  uint32_t Add(uint8_t member, const FlatTable& table);

  std::vector<FlatTable> locations_ = {FlatTable().Union(0, 6, {})};
};

// The sparsity table of the 2x3 matrix [[a, 0, 0], [0, b, c]], for field 6 of a tensor.
FlatTable SampleSparsity();
// A FlexBuffer map with a value of each kind: alpha, axes, blob, count, flag, label, nested and size.
std::string SampleFlexBuffer();

// An uncompressed zip archive of these names and contents, without checksums.
std::string ZipArchive(const std::map<std::string, std::string>& files, const std::string& comment = "");

// A few small models that between them use nearly all that the reader reads, for tests that mutate files.
std::vector<std::string> TfliteSeeds();

}  // namespace oplens::test
