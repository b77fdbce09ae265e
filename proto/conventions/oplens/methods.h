#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>

// The build writes this from the service's descriptor. OPLENS_METHODS(X) gives X(Name, Request, Reply, Kind, Access)
// for each method. Kind is a MethodKind, and Access is Read for a method that is marked NO_SIDE_EFFECTS, or else Write.
#include "oplens/v1/inspector.methods.h"

namespace google::protobuf {
class Message;
}

namespace oplens {

// Each includes those before it.
enum class Access : uint8_t { kRead, kReadWeights, kWrite };

enum class MethodKind : uint8_t { kUnary, kServerStreaming, kClientStreaming, kBidiStreaming };

inline constexpr absl::string_view kServicePath = "/oplens.v1.InspectorService/";

// A method, for a program that learns at run time which one to call.
struct MethodInfo {
  // Null if no method has this name, such as "GetNode".
  static const MethodInfo* Find(absl::string_view name);

  const char* path;
  MethodKind kind;
  Access access;
  const google::protobuf::Message& request;  // An empty one.
  const google::protobuf::Message& reply;
};

// The method that takes this request.
template <typename Request>
struct MethodOf;

#define OPLENS_DESCRIBE_METHOD(Name, RequestType, ReplyType, Kind, access)     \
  namespace v1 {                                                               \
  class RequestType;                                                           \
  class ReplyType;                                                             \
  }                                                                            \
  template <>                                                                  \
  struct MethodOf<v1::RequestType> {                                           \
    using Reply = v1::ReplyType;                                               \
    static constexpr const char* kPath = "/oplens.v1.InspectorService/" #Name; \
    static constexpr Access kAccess = Access::k##access;                       \
  };
OPLENS_METHODS(OPLENS_DESCRIBE_METHOD)
#undef OPLENS_DESCRIBE_METHOD

template <typename Request>
using ReplyTo = typename MethodOf<Request>::Reply;

}  // namespace oplens
