#pragma once

#include <google/protobuf/message_lite.h>

#include "core/base/status.h"
#include "core/base/text.h"

// Binds a page token to the question that it was given for. Handlers see only the part that FillPage wrote.
namespace oplens {

// `question` is the request without its page size and token.
void SealPageToken(string_view method, const google::protobuf::MessageLite& question, std::string& token);
absl::Status UnsealPageToken(string_view method, const google::protobuf::MessageLite& question, std::string& token);

// Lets `answer` fill the reply to a request, which need not be for a list.
template <typename Request, typename Reply, typename Answer>
absl::Status WithSealedPageTokens(string_view method, Request& request, Reply& reply, Answer answer) {
  if constexpr (requires { request.page_token(); }) {
    const auto without_paging = [&](auto use) {
      Request question = request;
      question.clear_page_size();
      question.clear_page_token();
      return use(question);
    };
    if (!request.page_token().empty()) {
      OPLENS_RETURN_IF_ERROR(without_paging(
          [&](const Request& question) { return UnsealPageToken(method, question, *request.mutable_page_token()); }));
    }
    OPLENS_RETURN_IF_ERROR(answer());
    if (!reply.next_page_token().empty()) {
      without_paging(
          [&](const Request& question) { SealPageToken(method, question, *reply.mutable_next_page_token()); });
    }
    return absl::OkStatus();
  } else {
    return answer();
  }
}

}  // namespace oplens
