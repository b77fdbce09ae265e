#include "client/viewer/bridge.h"

#include <google/protobuf/util/json_util.h>

namespace oplens::viewer {
namespace {

template <typename Request>
void Confine(Request& request, const Subject& subject) {
  if constexpr (requires { request.model(); }) request.set_model(subject.model());
  if constexpr (requires { request.sources(); }) *request.mutable_sources() = subject.sources();
  if constexpr (requires { request.baseline(); }) request.set_baseline(subject.baseline());
  if constexpr (requires { request.kernels(); }) *request.mutable_kernels() = subject.kernels();
  if constexpr (requires { request.input_shapes(); }) {
    if (request.input_shapes().empty()) *request.mutable_input_shapes() = subject.input_shapes();
  }
  if constexpr (requires { request.profile(); }) {
    request.clear_profile();
    if (subject.has_profile() && request.backend() == subject.profile().name()) {
      request.clear_backend();
      *request.mutable_profile() = subject.profile();
    }
  }
}

template <typename Request>
absl::StatusOr<std::string> CallWithJson(const Client& client, const Subject& subject, const std::string& json) {
  Request request;
  if (const auto parsed = google::protobuf::util::JsonStringToMessage(json, &request); !parsed.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("the request is not valid: ", std::string(parsed.message())));
  }
  Confine(request, subject);
  OPLENS_TRY(reply, client.Call(request));
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  std::string text;
  if (const auto printed = google::protobuf::util::MessageToJsonString(reply, &text, options); !printed.ok()) {
    return absl::InternalError(std::string(printed.message()));
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> Relay(const Client& client, const Subject& subject, string_view method,
                                  const std::string& json) {
#define OPLENS_RELAY(Name) \
  if (method == #Name) return CallWithJson<v1::Name##Request>(client, subject, json)
  OPLENS_RELAY(CheckSupport);
  OPLENS_RELAY(DiffModels);
  OPLENS_RELAY(ExportModel);
  OPLENS_RELAY(GetModel);
  OPLENS_RELAY(GetNode);
  OPLENS_RELAY(GetTensor);
  OPLENS_RELAY(GetValue);
  OPLENS_RELAY(ListBackends);
  OPLENS_RELAY(ListLayers);
  OPLENS_RELAY(ListNodes);
  OPLENS_RELAY(ListOrigins);
  OPLENS_RELAY(ListScope);
  return absl::PermissionDeniedError(absl::StrCat("the viewer does not relay ", method));
}

}  // namespace oplens::viewer
