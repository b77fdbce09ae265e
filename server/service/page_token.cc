#include "server/service/page_token.h"

#include <absl/strings/strip.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/base/stable_hash.h"
#include "oplens/errors.h"

namespace oplens {
namespace {

// The same on every replica. It covers the token's own text too, so that one that was cut or edited is refused.
std::string SealOf(string_view method, const google::protobuf::MessageLite& question, string_view token) {
  std::string text = absl::StrCat(method, " ", token, " ");
  {
    google::protobuf::io::StringOutputStream stream(&text);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    question.SerializeToCodedStream(&coded);
  }
  return absl::StrCat(".", absl::Hex(StableHashOf(text)));
}

}  // namespace

void SealPageToken(string_view method, const google::protobuf::MessageLite& question, std::string& token) {
  token += SealOf(method, question, token);
}

absl::Status UnsealPageToken(string_view method, const google::protobuf::MessageLite& question, std::string& token) {
  const std::string inner = token.substr(0, token.rfind('.'));
  if (token != inner + SealOf(method, question, inner)) {
    return WithReason(
        absl::InvalidArgumentError(
            "the page token was not given for this request; only page_size may change from one page to the next"),
        v1::ERROR_REASON_PAGE_TOKEN_INVALID);
  }
  token = inner;
  return absl::OkStatus();
}

}  // namespace oplens
