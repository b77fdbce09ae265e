#include "server/service/inspector_methods.h"

#include "oplens/v1/inspector.pb.h"
#include "server/handlers/handlers.h"
#include "server/service/page_token.h"

namespace oplens {
namespace {

using google::protobuf::Arena;

template <typename Request>
std::vector<std::string> ModelsNamedIn(const Request& request) {
  std::vector<std::string> names;
  if constexpr (requires { string_view(request.model()); }) names.push_back(request.model());
  if constexpr (requires { string_view(request.baseline()); }) names.push_back(request.baseline());
  if constexpr (requires { string_view(request.sources(0)); }) {
    names.insert(names.end(), request.sources().begin(), request.sources().end());
  }
  if constexpr (requires { string_view(request.models(0)); }) {
    names.insert(names.end(), request.models().begin(), request.models().end());
  }
  return names;
}

template <typename Request, typename Reply>
absl::Status RunUnary(handlers::Unary<Request, Reply>* handler, Call& call, Stream& stream) {
  // A reply is many small objects, and allocating each would take as long as filling them.
  alignas(std::max_align_t) char first_block[16 << 10];
  google::protobuf::ArenaOptions options;
  options.initial_block = first_block;
  options.initial_block_size = sizeof first_block;
  options.max_block_size = 256 << 10;
  Arena arena(options);
  Request& request = *Arena::CreateMessage<Request>(&arena);
  Reply& reply = *Arena::CreateMessage<Reply>(&arena);
  stream.ReadOnly(request);
  const auto locate = [&] { return call.Locate(ModelsNamedIn(request)); };
  const auto answer = [&] {
    reply.Clear();
    return handler(call, request, reply);
  };
  OPLENS_RETURN_IF_ERROR(WithSealedPageTokens(request, reply, [&] { return call.RunInTurn(locate, answer); }));
  stream.EndWith(reply, call.listed());
  return absl::OkStatus();
}

template <typename Request, typename Reply>
absl::Status RunSending(handlers::Sending<Request, Reply>* handler, Call& call, Stream& stream) {
  Request request;
  stream.ReadOnly(request);
  return handler(call, request, [&](const Reply& reply) { return stream.Write(reply); });
}

template <typename Request, typename Reply>
absl::Status RunReceiving(handlers::Receiving<Request, Reply>* handler, Call& call, Stream& stream) {
  Reply reply;
  stream.LimitStalls(call.resources().stall_timeout);
  OPLENS_RETURN_IF_ERROR(handler(call, [&](Request& part) { return stream.Read(part); }, reply));
  stream.EndWith(reply);
  return absl::OkStatus();
}

}  // namespace

std::vector<Method> InspectorMethods() {
#define OPLENS_ROW(Name, Request, Reply, Kind, access)                             \
  {MethodOf<v1::Request>::kPath, Access::k##access, string_view(#Kind) == "Unary", \
   [](Call& call, Stream& stream) { return Run##Kind(handlers::Name, call, stream); }},
  return {OPLENS_METHODS(OPLENS_ROW)};
#undef OPLENS_ROW
}

}  // namespace oplens
