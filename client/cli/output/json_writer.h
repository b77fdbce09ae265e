#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include "client/cli/output/terminal.h"

// Replies as protobuf JSON, with default values included.
namespace oplens::cli {

void WriteJson(Terminal& out, const google::protobuf::Message& message);

// Writes the pages of a list as one reply. The list that is the message's first field is streamed, an item to a line,
// and so is each list that fills the pages after it. The other fields are merged and written at the end.
class PagedJsonWriter {
 public:
  // `rest` is an empty reply, which gathers the other fields.
  PagedJsonWriter(Terminal& out, google::protobuf::Message& rest) : out_(out), rest_(rest) {}

  absl::Status Add(const std::string& serialized_page);
  void Finish();

 private:
  void BeginList(uint32_t field);
  void EndList();
  std::string WriteItems(const std::string& serialized);

  Terminal& out_;
  google::protobuf::Message& rest_;
  std::vector<uint32_t> lists_;  // The numbers of the streamed fields. The last is still open.
  bool has_items_ = false;
};

}  // namespace oplens::cli
