#include "client/cli/output/json_writer.h"

#include <algorithm>

#include "server/service/wire_json.h"

namespace oplens::cli {

using google::protobuf::Descriptor;
using protozero::pbf_reader;
using wire_json::MessageFormat;

void WriteJson(Terminal& out, const google::protobuf::Message& message) {
  wire_json::Append(out.buffer(), *message.GetDescriptor(), message.SerializeAsString()).IgnoreError();
  out.EndLine();
}

void PagedJsonWriter::BeginList(uint32_t field) {
  absl::StrAppend(&out_.buffer(), lists_.empty() ? "{" : "",
                  MessageFormat::Of(*rest_.GetDescriptor()).Find(field)->key);
  lists_.push_back(field);
}

void PagedJsonWriter::EndList() { out_.buffer() += std::exchange(has_items_, false) ? "\n]," : "],"; }

// Returns the fields that are not the open list's.
std::string PagedJsonWriter::WriteItems(const std::string& serialized) {
  const MessageFormat::Field& list = *MessageFormat::Of(*rest_.GetDescriptor()).Find(lists_.back());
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
    const MessageFormat::Field* first =
        wire.next() ? MessageFormat::Of(*rest_.GetDescriptor()).Find(wire.tag()) : nullptr;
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
  std::vector<MessageFormat::Field> fields = MessageFormat::Of(descriptor).fields;
  std::erase_if(fields,
                [&](const MessageFormat::Field& field) { return std::ranges::count(lists_, field.number) > 0; });
  EndList();
  AppendMembers(out_.buffer(), fields, pbf_reader(wire));
  wire_json::Close(out_.buffer(), '}');
  out_.EndLine();
}

}  // namespace oplens::cli
