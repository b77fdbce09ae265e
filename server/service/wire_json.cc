#include "server/service/wire_json.h"

#include <absl/container/node_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace oplens::wire_json {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using protozero::pbf_reader;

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
void AppendNumber(std::string& out, const MessageFormat::Field& field, const char*& at, const char* end) {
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

void AppendMessage(std::string& out, const MessageFormat& format, pbf_reader wire) {
  out += '{';
  AppendMembers(out, format.fields, wire);
  Close(out, '}');
}

std::string UnsetText(const MessageFormat::Field& field) {
  if (field.repeated) return field.key + "],";
  if (field.descriptor->has_presence()) return "";
  std::string text = field.key;
  if (field.type == FieldDescriptor::TYPE_STRING || field.type == FieldDescriptor::TYPE_BYTES) return text + "\"\",";
  constexpr char kZero[sizeof(double)] = {};
  const char* at = kZero;
  AppendNumber(text, field, at, std::end(kZero));
  return text + ',';
}

// A handler serialises a list's items as it goes, ahead of the reply's other fields. Absent if they are in order.
std::optional<std::string> Sorted(string_view message) {
  std::vector<std::pair<uint32_t, string_view>> fields;
  pbf_reader wire(message.data(), message.size());
  for (const char* start = message.data(); wire.next(); start = wire.data().data()) {
    const uint32_t number = wire.tag();
    wire.skip();
    fields.emplace_back(number, string_view(start, wire.data().data() - start));
  }
  const auto number = [](const auto& field) { return field.first; };
  if (std::ranges::is_sorted(fields, {}, number)) return std::nullopt;
  std::ranges::stable_sort(fields, {}, number);
  std::string sorted;
  for (const auto& field : fields) absl::StrAppend(&sorted, field.second);
  return sorted;
}

}  // namespace

const MessageFormat& MessageFormat::Of(const Descriptor& descriptor) {
  static std::recursive_mutex mutex;
  static auto& formats = *new absl::node_hash_map<const Descriptor*, MessageFormat>;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = formats.try_emplace(&descriptor);
  MessageFormat& format = entry->second;
  if (!is_new) return format;
  for (int i = 0; i < descriptor.field_count(); ++i) {
    const FieldDescriptor& field = *descriptor.field(i);
    Field described{.descriptor = &field,
                    .type = field.type(),
                    .number = static_cast<uint32_t>(field.number()),
                    .repeated = field.is_repeated(),
                    .key = absl::StrCat("\"", field.json_name(), field.is_repeated() ? "\":[" : "\":"),
                    .message = field.message_type() ? &Of(*field.message_type()) : nullptr};
    described.when_unset = UnsetText(described);
    format.fields.push_back(std::move(described));
  }
  std::ranges::sort(format.fields, {}, &Field::number);
  return format;
}

const MessageFormat::Field* MessageFormat::Find(uint32_t number) const {
  const auto found = std::ranges::find(fields, number, &Field::number);
  return found == fields.end() ? nullptr : &*found;
}

void AppendValues(std::string& out, const MessageFormat::Field& field, pbf_reader& wire) {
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

void Close(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

void AppendMembers(std::string& out, std::span<const MessageFormat::Field> fields, pbf_reader wire) {
  bool more = wire.next();
  for (const MessageFormat::Field& field : fields) {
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

absl::Status Append(std::string& out, const Descriptor& type, string_view wire) {
  try {
    const std::optional<std::string> sorted = Sorted(wire);
    AppendMessage(out, MessageFormat::Of(type), sorted ? pbf_reader(*sorted) : pbf_reader(wire.data(), wire.size()));
    return absl::OkStatus();
  } catch (const protozero::exception&) {
    return absl::InternalError("the server's reply is not valid");
  }
}

absl::Status Parse(string_view json, google::protobuf::Message& message) {
  const auto parsed = google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message);
  if (parsed.ok()) return absl::OkStatus();
  const std::string cause(parsed.message());
  // A syntax error goes on to draw an arrow under the place.
  const string_view line = absl::StripPrefix(string_view(cause).substr(0, cause.find('\n')), ": ");
  return absl::InvalidArgumentError(absl::StrCat("the request is not a valid ", message.GetTypeName(), ": ", line));
}

}  // namespace oplens::wire_json
