#include "server/handlers/paging.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

namespace oplens {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int32_t kDefaultPageSize = 1000;

// Cuts every list to `items` and every text to `bytes`, at any depth.
void Cut(Message& message, int items, size_t bytes) {
  const auto& reflection = *message.GetReflection();
  const auto shortened = [&](std::string text) {
    if (text.size() <= bytes) return text;
    text.resize(bytes);
    while (!text.empty() && !absl::ascii_isascii(text.back())) text.pop_back();  // Keeps characters whole.
    return text + "...";
  };
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_message = field->type() == FieldDescriptor::TYPE_MESSAGE;
    const bool is_text = field->type() == FieldDescriptor::TYPE_STRING;
    if (!field->is_repeated()) {
      if (is_message) Cut(*reflection.MutableMessage(&message, field), items, bytes);
      if (is_text) reflection.SetString(&message, field, shortened(reflection.GetString(message, field)));
      continue;
    }
    while (reflection.FieldSize(message, field) > items) reflection.RemoveLast(&message, field);
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      if (is_message) Cut(*reflection.MutableRepeatedMessage(&message, field, i), items, bytes);
      if (is_text)
        reflection.SetRepeatedString(&message, field, i, shortened(reflection.GetRepeatedString(message, field, i)));
    }
  }
}

absl::StatusOr<uint32_t> FirstCandidate(const PageRequest& request) {
  if (request.token.empty()) return 0;
  const std::pair<string_view, string_view> parts = absl::StrSplit(request.token, '-');
  uint64_t version = 0;
  uint32_t position = 0;
  if (!absl::SimpleHexAtoi(parts.first, &version) || !absl::SimpleHexAtoi(parts.second, &position)) {
    return absl::InvalidArgumentError("the page token is not one that this service gave");
  }
  if (version != request.version) return absl::AbortedError("the file changed between two pages; start again");
  return position;
}

}  // namespace

size_t FitInReply(Message& message, size_t most) {
  size_t size = message.ByteSizeLong();
  for (size_t bytes = most / 2; size > most && bytes > 0; bytes /= 2) {
    constexpr size_t kUsualItemBytes = 32;
    Cut(message, static_cast<int>(bytes / kUsualItemBytes), bytes);
    if (const FieldDescriptor* truncated = message.GetDescriptor()->FindFieldByName("truncated")) {
      message.GetReflection()->SetBool(&message, truncated, true);
    }
    size = message.ByteSizeLong();
  }
  return size;
}

size_t MoveToList(Message& item, Call& call) {
  const size_t size = FitInReply(item);
  constexpr char kFirstField = 1 << 3 | 2;
  std::string& list = call.listed();
  list.reserve(kPageBytes + kPageBytes / 8);
  list += kFirstField;
  protozero::add_varint_to_buffer(&list, size);
  list.resize(list.size() + size);
  item.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(list.data() + list.size() - size));
  item.Clear();
  return size;
}

absl::Status FillPage(const PageRequest& request, uint32_t end, absl::FunctionRef<size_t(uint32_t)> add,
                      std::string& next_page_token) {
  if (request.size < 0) return absl::InvalidArgumentError("the page size is negative");
  OPLENS_TRY(position, FirstCandidate(request));
  constexpr size_t kFramingBytes = 6;
  size_t bytes = 0;
  for (int32_t room = request.size ? request.size : kDefaultPageSize;
       position < end && room > 0 && bytes < kPageBytes;) {
    if (const size_t size = add(position++); size != kSkipped) {
      bytes += size + kFramingBytes;
      --room;
    }
  }
  if (position < end) next_page_token = absl::StrCat(absl::Hex(request.version), "-", absl::Hex(position));
  return absl::OkStatus();
}

}  // namespace oplens
