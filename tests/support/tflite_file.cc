#include "tests/support/tflite_file.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <flatbuffers/flatbuffers.h>

#include <stdexcept>

#include "core/readers/tflite/encoding.h"

// Field ids are spelt as numbers here, so that a wrong one in the reader fails a test.
namespace oplens::test {

class FlatWriter {
 public:
  flatbuffers::FlatBufferBuilder builder;

  flatbuffers::Offset<void> Write(const FlatTable& table) {
    std::map<int, flatbuffers::Offset<void>> offsets;
    for (const auto& [id, field] : table.fields_) {
      if (field.kind != FlatTable::Kind::kScalar) offsets[id] = WriteTarget(field);
    }
    const flatbuffers::uoffset_t start = builder.StartTable();
    for (const auto& [id, field] : table.fields_) {
      if (offsets.contains(id)) {
        builder.AddOffset(flatbuffers::FieldIndexToOffset(id), offsets[id]);
      } else {
        builder.Align(field.bytes.size());
        Push(field.bytes);
        builder.TrackField(flatbuffers::FieldIndexToOffset(id), builder.GetSize());
      }
    }
    return builder.EndTable(start);
  }

 private:
  void Push(const std::string& bytes) {
    builder.PushBytes(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }

  flatbuffers::Offset<void> WriteTarget(const FlatTable::Field& field) {
    if (field.kind == FlatTable::Kind::kChild) return Write(field.tables.front());
    if (field.kind == FlatTable::Kind::kChildren) {
      std::vector<flatbuffers::Offset<void>> tables;
      tables.reserve(field.tables.size());
      for (const FlatTable& table : field.tables) tables.push_back(Write(table));
      return builder.CreateVector(tables).Union();
    }
    if (field.kind == FlatTable::Kind::kTexts) return builder.CreateVectorOfStrings(field.texts).Union();
    if (field.item_size == 1) return builder.CreateString(field.bytes).Union();  // Also serves as a vector of bytes.
    builder.StartVector(field.bytes.size() / field.item_size, field.item_size);
    if (!field.bytes.empty()) Push(field.bytes);
    return builder.EndVector(field.bytes.size() / field.item_size);
  }
};

FlatTable& FlatTable::Scalar(int id, std::string bytes) {
  fields_[id] = {Kind::kScalar, std::move(bytes)};
  return *this;
}

FlatTable& FlatTable::Items(int id, std::string bytes, size_t item_size) {
  fields_[id] = {Kind::kVector, std::move(bytes), item_size};
  return *this;
}

FlatTable& FlatTable::Texts(int id, std::vector<std::string> texts) {
  fields_[id] = {.kind = Kind::kTexts, .texts = std::move(texts)};
  return *this;
}

FlatTable& FlatTable::Child(int id, FlatTable table) {
  Children(id, {std::move(table)}).fields_[id].kind = Kind::kChild;
  return *this;
}

FlatTable& FlatTable::Children(int id, std::vector<FlatTable> tables) {
  fields_[id] = {.kind = Kind::kChildren, .tables = std::move(tables)};
  return *this;
}

FlatTable& FlatTable::Merge(const FlatTable& other) {
  for (const auto& [id, field] : other.fields_) fields_[id] = field;
  return *this;
}

std::string FlatTable::Finish(const char* identifier) const {
  FlatWriter writer;
  writer.builder.Finish(writer.Write(*this), identifier);
  return {reinterpret_cast<const char*>(writer.builder.GetBufferPointer()), writer.builder.GetSize()};
}

namespace {

struct ParsedType {
  ElementType element;
  std::vector<int32_t> dims;
};

ParsedType ParseType(string_view text) {
  const std::vector<string_view> parts = absl::StrSplit(text, absl::ByAnyChar("[,]"), absl::SkipEmpty());
  ParsedType type{ParseElementType(parts.at(0)).value()};
  for (const string_view part : std::span(parts).subspan(1)) {
    int32_t size = 0;
    type.dims.push_back(absl::SimpleAtoi(part, &size) ? size : -1);
  }
  return type;
}

std::string NumberBytes(const tflite::StoredType& type, double number) {
  if (type.kind == AttributeKind::kFloat) return Pack<float>({static_cast<float>(number)});
  return Pack<int64_t>({static_cast<int64_t>(number)}).substr(0, type.size);
}

void SetOption(FlatTable& table, const tflite::OptionField& field, const TfliteOptions::mapped_type& value) {
  if (const auto* items = std::get_if<std::vector<int>>(&value)) {
    std::string bytes;
    for (const int item : *items) bytes += NumberBytes(field.type, item);
    table.Items(field.id, bytes, field.type.size);
  } else if (const auto* text = std::get_if<std::string>(&value); text && field.members.empty()) {
    table.Text(field.id, *text);
  } else if (text) {
    const auto member = std::ranges::find(field.members, *text, &tflite::EnumMember::name);
    if (member == field.members.end()) throw std::invalid_argument("no enum member " + *text);
    table.Scalar(field.id, NumberBytes(field.type, member->number));
  } else if (const auto* number = std::get_if<double>(&value)) {
    table.Scalar(field.id, NumberBytes(field.type, *number));
  } else {
    const auto* flag = std::get_if<bool>(&value);
    table.Scalar(field.id, NumberBytes(field.type, flag ? *flag : std::get<int>(value)));
  }
}

class ModelWriter {
 public:
  // Data outside the FlatBuffer starts at `outside_start`.
  ModelWriter(const TfliteFile& file, uint64_t outside_start)
      : file_(file), dialect_(Dialect::Get(file.dialect)), outside_start_(outside_start) {}

  std::string FlatBuffer() {
    const bool is_circle = file_.dialect == "circle";
    FlatTable model;
    model.Set<uint32_t>(0, is_circle ? 0 : 3).Children(2, WriteAll(file_.graphs)).Children(6, WriteAll(file_.metadata));
    WriteAll(file_.unused_codes);
    model.Children(1, codes_).Children(4, buffers_).Children(7, file_.signatures).Merge(file_.extra);
    return model.Finish(is_circle ? "CIR0" : "TFL3");
  }
  const std::string& outside() const { return outside_; }

 private:
  template <typename Record>
  std::vector<FlatTable> WriteAll(const std::vector<Record>& records) {
    std::vector<FlatTable> tables;
    tables.reserve(records.size());
    for (const Record& record : records) tables.push_back(Write(record));
    return tables;
  }

  FlatTable Write(const std::pair<std::string, std::string>& metadata) {
    return FlatTable().Text(0, metadata.first).Set(1, AddBuffer(metadata.second));
  }

  FlatTable Write(const TfliteGraph& graph) {
    FlatTable table;
    table.Children(0, WriteAll(graph.tensors)).Vector(1, graph.inputs).Vector(2, graph.outputs);
    return table.Children(3, WriteAll(graph.operators)).Text(4, graph.name).Merge(graph.extra);
  }

  FlatTable Write(const TfliteTensor& tensor) {
    const auto [element, dims] = ParseType(tensor.type);
    std::vector<int32_t> shape = dims;
    std::ranges::replace(shape, -1, 1);
    FlatTable table;
    table.Vector(0, shape).Set<uint8_t>(1, std::ranges::find(types_, element) - types_.begin());
    if (shape != dims) table.Vector(7, dims);
    if (tensor.data) table.Set(2, AddBuffer(*tensor.data));
    if (!tensor.name.empty()) table.Text(3, tensor.name);
    if (!tensor.scales.empty()) {
      const std::vector<int64_t> zeros(tensor.scales.size());
      const std::vector<int64_t>& zero_points = tensor.zero_points.empty() ? zeros : tensor.zero_points;
      table.Child(4, FlatTable().Vector(2, tensor.scales).Vector(3, zero_points).Set(6, tensor.axis));
    }
    return table.Merge(tensor.extra);
  }

  FlatTable Write(const TfliteOperator& op) {
    const OpSchema* builtin = dialect_.FindOp("", op.op);
    const int32_t number = *(builtin ? builtin : dialect_.FindOp("", "CUSTOM"))->code;
    FlatTable code = FlatTable().Set<int8_t>(0, std::min(number, 127)).Set(2, op.version).Set(3, number);
    if (!builtin) code.Text(1, op.op);
    FlatTable table = FlatTable().Set(0, AddCode(op.code.value_or(code))).Vector(1, op.inputs).Vector(2, op.outputs);
    if (builtin && !op.options.empty()) SetOptions(table, *builtin, op.options);
    if (!op.custom_options.empty()) SetData(table, 5, 9, op.custom_options);
    return table.Merge(op.extra);
  }

  void SetOptions(FlatTable& op, const OpSchema& schema, const TfliteOptions& options) const {
    const auto encoding = tflite::OptionsEncoding::Of(dialect_, schema);
    FlatTable table;
    for (const auto& [name, value] : options) {
      const auto field = std::ranges::find(encoding.fields, name, &tflite::OptionField::name);
      if (field == encoding.fields.end()) throw std::invalid_argument(schema.name + " has no option " + name);
      SetOption(table, *field, value);
    }
    op.Union(encoding.union_number == 1 ? 3 : 11, encoding.member, table);
  }

  uint32_t AddCode(const FlatTable& code) {
    const auto [entry, is_new] = code_indices_.try_emplace(code.Finish(), codes_.size());
    if (is_new) codes_.push_back(code);
    return entry->second;
  }

  uint32_t AddBuffer(const std::string& data) {
    SetData(buffers_.emplace_back(), 0, 1, data);
    return buffers_.size() - 1;
  }

  void SetData(FlatTable& table, int vector_field, int offset_field, const std::string& data) {
    if (!file_.data_outside) {
      table.Text(vector_field, data);
      return;
    }
    table.Set<uint64_t>(offset_field, outside_start_ + outside_.size()).Set<uint64_t>(offset_field + 1, data.size());
    outside_ += data;
  }

  const TfliteFile& file_;
  const Dialect& dialect_;
  const std::array<ElementType, 256> types_ = tflite::DialectEncoding::Of(dialect_).element_types;
  const uint64_t outside_start_;
  std::string outside_;
  std::vector<FlatTable> buffers_{1};
  std::vector<FlatTable> codes_;
  std::map<std::string, uint32_t> code_indices_;
};

}  // namespace

int TfliteFile::Tensor(std::string name, std::string type) {
  graphs.back().tensors.push_back({std::move(name), std::move(type)});
  return static_cast<int>(graphs.back().tensors.size() - 1);
}

int TfliteFile::Input(std::string name, std::string type) {
  return graphs.back().inputs.emplace_back(Tensor(std::move(name), std::move(type)));
}

int TfliteFile::Constant(std::string name, std::string type, std::optional<std::string> data) {
  if (!data) {
    const auto [element, dims] = ParseType(type);
    size_t bits = Info(element).bits;
    for (const int32_t size : dims) bits *= size;
    data.emplace((bits + 7) / 8, '\0');
  }
  const int index = Tensor(std::move(name), std::move(type));
  tensor(index).data = std::move(data);
  return index;
}

int TfliteFile::Quantize(int index, std::vector<float> scales, std::vector<int64_t> zero_points, int axis) {
  tensor(index).scales = std::move(scales);
  tensor(index).zero_points = std::move(zero_points);
  tensor(index).axis = axis;
  return index;
}

TfliteOperator& TfliteFile::Op(std::string op, std::vector<int> inputs, std::vector<int> outputs,
                               TfliteOptions options) {
  graphs.back().operators.push_back({std::move(op), std::move(inputs), std::move(outputs), std::move(options)});
  return last_op();
}

int TfliteFile::Apply(std::string op, std::vector<int> inputs, std::string name, std::string type,
                      TfliteOptions options) {
  const int output = Tensor(std::move(name), std::move(type));
  Op(std::move(op), std::move(inputs), {output}, std::move(options));
  return output;
}

void TfliteFile::Sign(std::string key) {
  const auto ports = [&](const std::vector<int>& indices) {
    std::vector<FlatTable> tables;
    tables.reserve(indices.size());
    for (const int index : indices) tables.push_back(FlatTable().Text(0, tensor(index).name).Set(1, index));
    return tables;
  };
  FlatTable& signature = signatures.emplace_back();
  signature.Children(0, ports(graphs.back().inputs)).Children(1, ports(graphs.back().outputs));
  signature.Text(2, std::move(key)).Set<uint32_t>(4, graphs.size() - 1);
}

std::string TfliteFile::Bytes() const {
  // The FlatBuffer's size does not depend on the offsets in it.
  ModelWriter writer(*this, data_outside ? ModelWriter(*this, 0).FlatBuffer().size() : 0);
  const std::string flatbuffer = writer.FlatBuffer();
  return flatbuffer + writer.outside();
}

namespace {

std::string Word32(size_t number) { return Pack<uint32_t>({static_cast<uint32_t>(number)}); }
std::string Word16(size_t number) { return Word32(number).substr(0, 2); }

}  // namespace

std::string OneSourceTable(const std::map<uint32_t, std::string>& names) {
  std::string bytes = Word32(names.size());
  for (const auto& [id, name] : names) absl::StrAppend(&bytes, Word32(id), Word32(name.size() + 1), name + '\0');
  return bytes;
}

std::string OneOpTable(const std::map<uint32_t, std::vector<uint32_t>>& sources) {
  std::string bytes = Word32(sources.size());
  for (const auto& [index, ids] : sources) absl::StrAppend(&bytes, Word32(index), Word32(ids.size()), Pack(ids));
  return bytes;
}

uint32_t DebugLocations::Add(uint8_t member, const FlatTable& table) {
  locations_.push_back(FlatTable().Union(0, member, table));
  return locations_.size() - 1;
}

void DebugLocations::Attach(TfliteFile& file, const std::vector<uint32_t>& operators) const {
  // Entries are in reverse, since they are to be found by index and not by position.
  std::vector<FlatTable> entries;
  for (size_t i = operators.size(); i-- > 0;) {
    file.graphs.back().operators[i].extra.Set<int32_t>(13, entries.size());
    entries.push_back(FlatTable().Vector<uint32_t>(0, {operators[i]}));
  }
  file.graphs.back().extra.Set<int32_t>(file.dialect == "circle" ? 6 : 5, 0);
  FlatTable record = FlatTable().Children(0, {FlatTable().Children(0, entries)});
  record.Text(1, std::string(locations_.size(), '\1')).Children(2, locations_);
  file.metadata.emplace_back("debug_metadata", FlatTable().Text(0, "\1").Children(1, {record}).Finish());
}

std::string ZipArchive(const std::map<std::string, std::string>& files, const std::string& comment) {
  const auto zeros = [](size_t count) { return std::string(count, '\0'); };
  std::string contents;
  std::string directory;
  for (const auto& [name, data] : files) {
    const std::string header =
        absl::StrCat(zeros(14), Word32(data.size()), Word32(data.size()), Word16(name.size()), zeros(2));
    absl::StrAppend(&directory, "PK\1\2", zeros(2), header, zeros(10), Word32(contents.size()), name);
    absl::StrAppend(&contents, "PK\3\4", header, name, data);
  }
  return absl::StrCat(contents, directory, "PK\5\6", zeros(4), Word16(files.size()), Word16(files.size()),
                      Word32(directory.size()), Word32(contents.size()), Word16(comment.size()), comment);
}

}  // namespace oplens::test
