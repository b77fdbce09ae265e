#include "client/cli/model_argument.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace oplens::cli {

absl::Status ModelArgument::ParseShape(string_view text, v1::InputShape& shape) {
  absl::Status misshapen = absl::InvalidArgumentError(
      absl::StrCat("--input-shape ", text, ": expected a name and sizes, as in x=1,3,224,224"));
  const size_t equals = text.rfind('=');
  if (equals == string_view::npos) return misshapen;
  shape.set_name(std::string(text.substr(0, equals)));
  // Also as other tools print a shape: [1, 3, 224, 224] or 1x3x224x224.
  for (const string_view dim : absl::StrSplit(text.substr(equals + 1), absl::ByAnyChar("[](), x"), absl::SkipEmpty())) {
    int64_t size = 0;
    if (!absl::SimpleAtoi(dim, &size) || size < 0) return misshapen;
    shape.add_dims(size);
  }
  return absl::OkStatus();
}

void ModelArgument::WarnOfUnrelatedSources(Session& session, const std::string& model,
                                           const google::protobuf::RepeatedPtrField<std::string>& sources) const {
  if (sources.empty()) return;
  v1::ListOriginsRequest request;
  request.set_model(model);
  *request.mutable_sources() = sources;
  request.set_page_size(1);
  const auto reply = session.client().Call(request);
  if (!reply.ok()) return;  // The command's own call reports it.
  for (int i = 0; i < std::min(reply->sources_size(), sources.size()); ++i) {
    const std::string& mismatch = reply->sources(i).mismatch();
    const std::string& made = i + 1 < sources.size() ? sources_[i + 1] : path_.empty() ? model : path_;
    if (mismatch.empty()) continue;
    Terminal errors(stderr);
    errors.Line(absl::StrCat("oplens: ", made, " does not seem to be made from ", sources_[i], ": ", mismatch),
                Style::kWarning);
    errors.Flush();
  }
}

}  // namespace oplens::cli
