#pragma once

#include <cstdint>

// The build writes this from inspector.proto. OPLENS_METHODS(X) gives X(Name, Request, Reply, Kind, Access) for each
// method. Kind is Unary, or else says whether the server is Sending or Receiving a stream. Access is Read or Write.
#include "oplens/v1/inspector.methods.h"

namespace oplens {

enum class Access : uint8_t { kRead, kWrite };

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
