#include "client/cli/output/json_writer.h"

#include <absl/container/node_hash_map.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <protozero/pbf_reader.hpp>

namespace oplens::cli {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using protozero::pbf_reader;

// What is the same for every message of a type, worked out once.
struct Layout {
  struct Field {
    const FieldDescriptor* descriptor;
    FieldDescriptor::Type type;
    uint32_t number;
    bool repeated;
    std::string key;         // `"name":`
    std::string when_unset;  // `"name":0,`; empty for a field that is then left out.
    const Layout* message;
  };

  static const Layout& Of(const Descriptor& descriptor);
  // Null if there is none.
  const Field* Find(uint32_t number) const {
    const auto found = std::ranges::find(fields, number, &Field::number);
    return found == fields.end() ? nullptr : &*found;
  }

  std::vector<Field> fields;  // By number, the order in which they are serialised.
};

string_view ToView(protozero::data_view view) { return {view.data(), view.size()}; }

void AppendEnum(std::string& out, const FieldDescriptor& field, int number) {
  const auto* value = field.enum_type()->FindValueByNumber(number);
  value ? absl::StrAppend(&out, "\"", value->name(), "\"") : absl::StrAppend(&out, number);
}

template <typename Real>
void AppendReal(std::string& out, Real number) {
  if (std::isfinite(number)) return absl::StrAppend(&out, NumberText(number));
  out += std::isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"";
}

// Reads one number, boolean or enum at `at`. 64-bit integers are quoted, as JavaScript cannot hold them.
void AppendNumber(std::string& out, const Layout::Field& field, const char*& at, const char* end) {
  const auto fixed = [&]<typename Real>(Real number) {
    if (end - at < std::ptrdiff_t{sizeof number}) throw protozero::end_of_buffer_exception();
    std::memcpy(&number, std::exchange(at, at + sizeof number), sizeof number);
    AppendReal(out, number);
  };
  if (field.type == FieldDescriptor::TYPE_FLOAT) return fixed(0.0F);
  if (field.type == FieldDescriptor::TYPE_DOUBLE) return fixed(0.0);
  const uint64_t bits = protozero::decode_varint(&at, end);
  switch (field.type) {
    case FieldDescriptor::TYPE_BOOL:
      return absl::StrAppend(&out, bits ? "true" : "false");
    case FieldDescriptor::TYPE_ENUM:
      return AppendEnum(out, *field.descriptor, static_cast<int>(bits));
    case FieldDescriptor::TYPE_INT32:
    case FieldDescriptor::TYPE_UINT32:
      return absl::StrAppend(&out, static_cast<int64_t>(bits));
    case FieldDescriptor::TYPE_INT64:
      return absl::StrAppend(&out, "\"", static_cast<int64_t>(bits), "\"");
    case FieldDescriptor::TYPE_SINT64:
      return absl::StrAppend(&out, "\"", protozero::decode_zigzag64(bits), "\"");
    case FieldDescriptor::TYPE_UINT64:
      return absl::StrAppend(&out, "\"", bits, "\"");
    default:
      throw std::logic_error("no JSON for the type of " + field.descriptor->full_name());
  }
}

void AppendMessage(std::string& out, const Layout& layout, pbf_reader wire);

// Appends the values in the current field, each followed by a comma.
void AppendValues(std::string& out, const Layout::Field& field, pbf_reader& wire) {
  if (field.message) {
    AppendMessage(out, *field.message, wire.get_message());
  } else if (field.type == FieldDescriptor::TYPE_STRING) {
    AppendJsonString(out, ToView(wire.get_view()));
  } else if (field.type == FieldDescriptor::TYPE_BYTES) {
    absl::StrAppend(&out, "\"", absl::Base64Escape(ToView(wire.get_view())), "\"");
  } else if (field.repeated) {
    const string_view packed = ToView(wire.get_view());
    for (const char* at = packed.begin(); at != packed.end(); out += ',') AppendNumber(out, field, at, packed.end());
    return;
  } else {
    string_view rest = ToView(wire.data());
    const char* at = rest.begin();
    AppendNumber(out, field, at, rest.end());
    wire.skip();
  }
  out += ',';
}

// Every member is followed by a comma; the last one's becomes the closing bracket.
void Close(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

void AppendMembers(std::string& out, std::span<const Layout::Field> fields, pbf_reader wire) {
  bool more = wire.next();
  for (const Layout::Field& field : fields) {
    for (; more && wire.tag() < field.number; more = wire.next()) wire.skip();  // A newer server's field.
    if (!more || wire.tag() != field.number) {
      out += field.when_unset;
      continue;
    }
    out += field.key;
    for (; more && wire.tag() == field.number; more = wire.next()) AppendValues(out, field, wire);
    if (!field.repeated) continue;
    Close(out, ']');
    out += ',';
  }
}

void AppendMessage(std::string& out, const Layout& layout, pbf_reader wire) {
  out += '{';
  AppendMembers(out, layout.fields, wire);
  Close(out, '}');
}

std::string UnsetText(const Layout::Field& field) {
  if (field.repeated) return field.key + "],";
  if (field.descriptor->has_presence()) return "";
  std::string text = field.key;
  if (field.type == FieldDescriptor::TYPE_STRING || field.type == FieldDescriptor::TYPE_BYTES) return text + "\"\",";
  constexpr char kZero[sizeof(double)] = {};
  const char* at = kZero;
  AppendNumber(text, field, at, std::end(kZero));
  return text + ',';
}

const Layout& Layout::Of(const Descriptor& descriptor) {
  thread_local absl::node_hash_map<const Descriptor*, Layout> layouts;
  const auto [entry, is_new] = layouts.try_emplace(&descriptor);
  Layout& layout = entry->second;
  if (!is_new) return layout;
  for (int i = 0; i < descriptor.field_count(); ++i) {
    const FieldDescriptor& field = *descriptor.field(i);
    Field described{.descriptor = &field,
                    .type = field.type(),
                    .number = static_cast<uint32_t>(field.number()),
                    .repeated = field.is_repeated(),
                    .key = absl::StrCat("\"", field.json_name(), field.is_repeated() ? "\":[" : "\":"),
                    .message = field.message_type() ? &Of(*field.message_type()) : nullptr};
    described.when_unset = UnsetText(described);
    layout.fields.push_back(std::move(described));
  }
  std::ranges::sort(layout.fields, {}, &Field::number);
  return layout;
}

}  // namespace

void WriteJson(Terminal& out, const Message& message) {
  const std::string wire = message.SerializeAsString();
  AppendMessage(out.buffer(), Layout::Of(*message.GetDescriptor()), pbf_reader(wire));
  out.EndLine();
}

void PagedJsonWriter::BeginList(uint32_t field) {
  absl::StrAppend(&out_.buffer(), lists_.empty() ? "{" : "", Layout::Of(*rest_.GetDescriptor()).Find(field)->key);
  lists_.push_back(field);
}

void PagedJsonWriter::EndList() { out_.buffer() += std::exchange(has_items_, false) ? "\n]," : "],"; }

// Returns the fields that are not the open list's.
std::string PagedJsonWriter::WriteItems(const std::string& serialized) {
  const Layout::Field& list = *Layout::Of(*rest_.GetDescriptor()).Find(lists_.back());
  std::string& out = out_.buffer();
  std::string others;
  pbf_reader wire(serialized);
  for (const char* start = wire.data().data(); wire.next(); start = wire.data().data()) {
    if (wire.tag() != list.number) {
      wire.skip();
      others.append(start, wire.data().data());
      continue;
    }
    out += std::exchange(has_items_, true) ? ",\n" : "\n";
    AppendValues(out, list, wire);
    out.pop_back();
    out_.FlushIfFull();
  }
  return others;
}

absl::Status PagedJsonWriter::Add(const std::string& serialized_page) {
  const auto invalid = [] { return absl::InternalError("the server's reply is not valid"); };
  try {
    // A page that begins with a later list shows that the open one has ended.
    pbf_reader wire(serialized_page);
    const Layout::Field* first = wire.next() ? Layout::Of(*rest_.GetDescriptor()).Find(wire.tag()) : nullptr;
    if (lists_.empty()) {
      BeginList(1);
    } else if (first && first->repeated && first->message && first->number > lists_.back()) {
      EndList();
      BeginList(first->number);
      if (!rest_.ParseFromString(WriteItems(rest_.SerializeAsString()))) return invalid();
    }
    return rest_.MergeFromString(WriteItems(serialized_page)) ? absl::OkStatus() : invalid();
  } catch (const protozero::exception&) {
    return invalid();
  }
}

void PagedJsonWriter::Finish() {
  const Descriptor& descriptor = *rest_.GetDescriptor();
  rest_.GetReflection()->ClearField(&rest_, descriptor.FindFieldByName("next_page_token"));
  const std::string wire = rest_.SerializeAsString();
  std::vector<Layout::Field> fields = Layout::Of(descriptor).fields;
  std::erase_if(fields, [&](const Layout::Field& field) { return std::ranges::count(lists_, field.number) > 0; });
  EndList();
  AppendMembers(out_.buffer(), fields, pbf_reader(wire));
  Close(out_.buffer(), '}');
  out_.EndLine();
}

}  // namespace oplens::cli
