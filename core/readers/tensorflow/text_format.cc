#include "core/readers/tensorflow/text_format.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <climits>

#include "core/readers/tensorflow/conventions.h"
#include "core/readers/tensorflow/fields.h"

namespace oplens::tensorflow {
namespace {

namespace pb = google::protobuf;
using FieldProto = pb::FieldDescriptorProto;

constexpr string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr string_view kEnumName = "DataType";

// Describes the messages of fields.h to protobuf. Text is `bytes`, so that it need not be UTF-8.
class SchemaWriter {
 public:
  SchemaWriter() {
    file_.set_name("tensorflow");
    pb::EnumDescriptorProto& data_types = *file_.add_enum_type();
    data_types.set_name(std::string(kEnumName));
    for (const DataType& type : DataTypes()) {
      pb::EnumValueDescriptorProto& value = *data_types.add_value();
      value.set_name(type.name);
      value.set_number(type.code);
    }
#define OPLENS_ADD(constant, message, field, number, type) AddField(message, field, number, type);
    OPLENS_TENSORFLOW_FIELDS(OPLENS_ADD)
#undef OPLENS_ADD
#define OPLENS_ADD(message, field, number, type) AddField(message, field, number, type);
    OPLENS_TENSORFLOW_COMPARED_FIELDS(OPLENS_ADD)
#undef OPLENS_ADD
  }

  const pb::FileDescriptorProto& file() const { return file_; }

 private:
  pb::DescriptorProto& Message(string_view name) {
    pb::DescriptorProto*& message = messages_[name];
    if (!message) {
      message = file_.add_message_type();
      message->set_name(std::string(name));
    }
    return *message;
  }

  void AddField(string_view message, string_view name, int number, string_view type) {
    if (absl::StrContains(type, ':')) {
      const std::pair<string_view, string_view> halves = absl::StrSplit(type, ':');
      const std::string entry = absl::StrCat(message, "_", name);
      AddField(entry, "key", kMapKey, halves.first);
      AddField(entry, "value", kMapValue, halves.second);
      return AddField(message, name, number, entry + "[]");
    }
    FieldProto& field = *Message(message).add_field();
    field.set_name(std::string(name));
    field.set_number(number);
    const bool repeated = absl::ConsumeSuffix(&type, "[]");
    field.set_label(repeated ? FieldProto::LABEL_REPEATED : FieldProto::LABEL_OPTIONAL);
    if (FieldProto::Type scalar; FieldProto::Type_Parse("TYPE_" + absl::AsciiStrToUpper(type), &scalar)) {
      field.set_type(scalar);
      if (repeated && scalar != FieldProto::TYPE_BYTES) field.mutable_options()->set_packed(true);
    } else {
      field.set_type_name(std::string(type));
      if (type != kEnumName) Message(type);
    }
  }

  pb::FileDescriptorProto file_;
  absl::flat_hash_map<std::string, pb::DescriptorProto*> messages_;
};

// Built when the first text file is met.
const pb::Descriptor& Describe(Container container) {
  static const pb::DescriptorPool* const pool = [] {
    auto* built = new pb::DescriptorPool;
    built->BuildFile(SchemaWriter().file());
    return built;
  }();
  return *pool->FindMessageTypeByName(std::string(kContainerMessages[static_cast<size_t>(container)]));
}

class Complaints : public pb::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, string_view text) override { Error(line, column, text); }
  void RecordWarning(int line, int column, string_view text) override { Warning(line, column, text); }
#else
  void AddError(int line, int column, const std::string& text) override { Error(line, column, text); }
  void AddWarning(int line, int column, const std::string& text) override { Warning(line, column, text); }
#endif

  std::string first_error;
  std::vector<std::string> warnings;

 private:
  static std::string Located(int line, int column, string_view text) {
    return absl::StrCat("line ", line + 1, ", column ", column + 1, ": ", absl::StripSuffix(text, "."));
  }

  void Error(int line, int column, string_view text) {
    if (first_error.empty()) first_error = Located(line, column, text);
  }

  // fields.h lists every field of these messages, so an unknown one is a typing mistake, or new.
  void Warning(int line, int column, string_view text) {
    for (const string_view message : {"GraphDef", "NodeDef", "AttrValue", "ListValue", "TensorShapeProto"}) {
      if (absl::StrContains(text, absl::StrCat("type \"", message, "\""))) {
        warnings.push_back(Located(line, column, text));
      }
    }
  }
};

// The first few tokens, without comments or the punctuation that is optional before a message.
std::vector<std::string> FirstTokens(string_view text) {
  constexpr size_t kTokens = 6;
  Complaints ignored;
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokenizer(&stream, &ignored);
  tokenizer.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  std::vector<std::string> tokens;
  while (tokens.size() < kTokens && tokenizer.Next() && ignored.first_error.empty()) {
    const std::string& token = tokenizer.current().text;
    if (token != ":" && token != "[") tokens.push_back(token == "<" ? "{" : token);
  }
  return tokens;
}

// Whether the tokens open one of the message's own messages, after any of its numbers.
bool Opens(const pb::Descriptor& message, std::span<const std::string> tokens) {
  const pb::FieldDescriptor* field = tokens.size() < 2 ? nullptr : message.FindFieldByName(tokens[0]);
  if (!field) return false;
  if (!field->message_type()) return Opens(message, tokens.subspan(2));
  if (tokens[1] != "{") return false;
  // Other formats have a `node` too, such as MediaPipe's graphs.
  return tokens[0] != "node" || tokens.size() == 2 || field->message_type()->FindFieldByName(tokens[2]);
}

}  // namespace

std::optional<Container> RecogniseText(FileImage& image) {
  constexpr uint64_t kLongestOpeningComment = 256 << 10;
  const std::vector<std::string> tokens =
      FirstTokens(absl::StripPrefix(image.Head(kLongestOpeningComment), kByteOrderMark));
  for (const Container container : {Container::kGraphDef, Container::kMetaGraph, Container::kSavedModel}) {
    if (Opens(Describe(container), tokens)) return container;
  }
  return std::nullopt;
}

Converted TextToBinary(string_view text, Container container, uint32_t most_nesting) {
  text = absl::StripPrefix(text, kByteOrderMark);
  pb::DynamicMessageFactory factory;
  pb::Arena arena;
  pb::Message& message = *factory.GetPrototype(&Describe(container))->New(&arena);

  Complaints complaints;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaints);
  parser.AllowUnknownField(true);
  parser.AllowPartialMessage(true);  // Nothing is required, so checking would be wasted.
  parser.SetRecursionLimit(static_cast<int>(most_nesting));
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  if (!parser.Merge(&stream, &message)) ThrowMalformed("the text is cut off or malformed at ", complaints.first_error);

  Converted converted{.warnings = std::move(complaints.warnings)};
  if (message.ByteSizeLong() > INT_MAX) ThrowMalformed("the text holds more than protobuf's limit of 2 GiB");
  message.SerializePartialToString(&converted.binary);
  return converted;
}

}  // namespace oplens::tensorflow
