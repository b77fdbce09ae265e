#pragma once

#include <absl/functional/function_ref.h>
#include <google/protobuf/message.h>

#include "server/handlers/call.h"

// Keeps every reply under gRPC's default limit of 4 MB.
namespace oplens {

// A page closes once it passes kPageBytes. With one more item, and a header such as a summary, it is still under 4 MB.
inline constexpr size_t kPageBytes = 256 << 10;
inline constexpr size_t kItemBytes = 3 << 20;
inline constexpr size_t kHeaderBytes = 512 << 10;

// Cuts the longest lists and texts of a message that is larger than `most`, and then sets its `truncated` field.
// Returns its size.
size_t FitInReply(google::protobuf::Message& message, size_t most = kItemBytes);

// Adds an item to the list that is the reply's first field, and returns its size. The item is serialised at once and
// cleared for the next, so that a long list allocates next to nothing.
size_t MoveToList(google::protobuf::Message& item, Call& call);

struct PageRequest {
  template <typename Request>
  PageRequest(const Request& request, uint64_t data_version)
      : size(request.page_size()), token(request.page_token()), version(data_version) {}

  int32_t size;
  string_view token;
  uint64_t version;  // Of whatever is listed. A token from another version is refused, so pages never mix.
};

// Fills one page of a list whose candidates are numbered from 0 to `end`. `add` adds a candidate to the reply and
// returns its size, or returns kSkipped. If they make up several lists, each list must end before the next begins.
inline constexpr size_t kSkipped = SIZE_MAX;
absl::Status FillPage(const PageRequest& request, uint32_t end, absl::FunctionRef<size_t(uint32_t)> add,
                      std::string& next_page_token);

}  // namespace oplens
