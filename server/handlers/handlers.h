#pragma once

#include "oplens/methods.h"
#include "server/handlers/call.h"

namespace oplens::v1 {
class Question;
}

// Each method of the service has a function of the same name, of one of these four types.
namespace oplens::handlers {

template <typename Request, typename Reply>
using Unary = absl::Status(Call& call, const Request& request, Reply& reply);
// `send` returns false once the client has gone.
template <typename Request, typename Reply>
using ServerStreaming = absl::Status(Call& call, const Request& request, absl::FunctionRef<bool(const Reply&)> send);
// `receive` returns false at the end of the stream, or once the client has gone.
template <typename Request, typename Reply>
using ClientStreaming = absl::Status(Call& call, absl::FunctionRef<bool(Request&)> receive, Reply& reply);
// `ask` calls another method, for which the loan's models exist, and returns its reply serialised.
using Ask = absl::FunctionRef<absl::StatusOr<std::string>(const v1::Question&, Loan&)>;
template <typename Request, typename Reply>
using BidiStreaming = absl::Status(Call& call, absl::FunctionRef<bool(Request&)> receive,
                                   absl::FunctionRef<bool(const Reply&)> send, Ask ask);

#define OPLENS_DECLARE_HANDLER(Name, Request, Reply, Kind, access) Kind<v1::Request, v1::Reply> Name;
OPLENS_METHODS(OPLENS_DECLARE_HANDLER)
#undef OPLENS_DECLARE_HANDLER

}  // namespace oplens::handlers
