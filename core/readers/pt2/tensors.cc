#include "core/readers/pt2/tensors.h"

#include "core/ir/tensor_data.h"
#include "core/readers/pt2/symbolic_size.h"

namespace oplens::pt2 {
namespace {

Json::const_iterator OnlyMember(const Json& object) {
  if (!object.is_object() || object.size() != 1) ThrowMalformed("the exported program has a union without one member");
  return object.begin();
}

// A SymInt, or -1 if it is symbolic.
int64_t Number(const Json& size) { return size.contains("as_int") ? Integer(size["as_int"]) : -1; }

bool IsRowMajor(const Json& meta) {
  const Json::array_t &sizes = Items(meta.at("sizes")), &strides = Items(meta.at("strides"));
  if (sizes.size() != strides.size()) return false;
  int64_t expected = 1;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    const int64_t size = Number(sizes[axis]);
    if (size == 0) return true;
    if ((size != 1 && Number(strides[axis]) != expected) || __builtin_mul_overflow(expected, size, &expected)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Choice::Choice(const Json& object) : kind(OnlyMember(object).key()), value(*object.begin()) {}

string_view EnumName(const Dialect& dialect, const char* setting, const Json& number) {
  const Json& names = *dialect.Setting(setting);
  const auto name = names.find(absl::StrCat(Integer(number)));
  return name == names.end() ? "" : Text(*name);
}

ElementType ReadElementType(const Dialect& dialect, const Json& number) {
  return ParseElementType(EnumName(dialect, "element_types", number)).value_or(ElementType::kUnknown);
}

TypeId ReadTensorType(ModelBuilder& builder, const Json& meta) {
  std::vector<Dim> dims;
  for (const Json& size : Items(meta.at("sizes"))) {
    const Choice choice(size);
    dims.push_back(choice.kind == "as_int"
                       ? Dim::Number(Integer(choice.value))
                       : Dim::Named(builder.Intern(SymbolicSizeText(Text(choice.value.at("expr_str"))))));
  }
  return builder.TensorType(ReadElementType(builder.model().dialect(), meta.at("dtype")), dims);
}

Weights::Weights(Archive& archive, ModelBuilder& builder, string_view program) : archive_(archive), builder_(builder) {
  for (const string_view kind : {"weights", "constants"}) {
    const std::string path = absl::StrCat("data/", kind, "/");
    if (const ContainerMember* config = archive.Find(absl::StrCat(path, program, "_", kind, "_config.json"))) {
      folders_.push_back({path, std::move(archive.Parse(*config).at("config"))});
    }
  }
  if (const ContainerMember* order = archive.Find("byteorder"))
    is_little_endian_ = archive.Contents(*order) == "little";
}

std::optional<Constant> Weights::Locate(const Folder& folder, const Json& payload, TypeId type) {
  const ContainerMember* member = archive_.Find(absl::StrCat(folder.path, Text(payload.at("path_name"))));
  if (!member || payload.at("use_pickle").get<bool>()) return std::nullopt;
  const Json& meta = payload.at("tensor_meta");
  Constant constant = archive_.Storage(*member);
  constant.type = type;
  // Several tensors may be views of one storage.
  const std::optional<uint64_t> size = DenseBytes(builder_.model(), type);
  const uint64_t width = Info(builder_.model()[type].element).bits / 8;
  uint64_t offset = 0;
  const bool is_plain = is_little_endian_ && size && ReadTensorType(builder_, meta) == type && IsRowMajor(meta) &&
                        !__builtin_mul_overflow(Number(meta.at("storage_offset")), width, &offset) &&
                        ByteRange{offset, *size}.Within(constant.bytes.size);
  if (is_plain) {
    constant.bytes = {constant.bytes.offset + offset, *size};
  } else {
    constant.encoding = Encoding::kOpaque;
  }
  return constant;
}

ConstantId Weights::Add(string_view path, TypeId type) {
  std::optional<Constant> found;
  for (const Folder& folder : folders_) {
    const auto payload = folder.config.find(std::string(path));
    if (!found && payload != folder.config.end()) found = Locate(folder, *payload, type);
  }
  const Constant constant = found.value_or(Constant{.type = type, .encoding = Encoding::kOpaque});
  unread_ += constant.encoding == Encoding::kOpaque;
  return builder_.AddConstant(constant);
}

void Weights::Finish() {
  if (unread_ == 0) return;
  builder_.metadata().warnings.push_back(
      absl::StrCat("weights whose values are not read, being pickled, missing or not in row-major order: ", unread_));
}

}  // namespace oplens::pt2
