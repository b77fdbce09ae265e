#include "server/service/inspector_methods.h"

#include "oplens/errors.h"
#include "oplens/v1/inspector.pb.h"
#include "server/handlers/handlers.h"
#include "server/models/loan.h"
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
absl::Status RunUnary(handlers::Unary<Request, Reply>* handler, const Dispatcher&, Call& call, Stream& stream) {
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
  if (call.loan()) call.NoteModels(ModelsNamedIn(request));
  const auto locate = [&] { return call.Locate(ModelsNamedIn(request)); };
  const auto answer = [&] {
    reply.Clear();
    return handler(call, request, reply);
  };
  absl::Status status =
      WithSealedPageTokens(stream.path(), request, reply, [&] { return call.RunInTurn(locate, answer); });
  // Models and backends give their own reasons, so what else is not found was looked for in the model.
  if (absl::IsNotFound(status) && call.has_opened()) return WithReason(status, v1::ERROR_REASON_NOT_IN_MODEL);
  if (!status.ok()) return status;
  stream.EndWith(reply, call.listed());
  return absl::OkStatus();
}

template <typename Request, typename Reply>
absl::Status RunServerStreaming(handlers::ServerStreaming<Request, Reply>* handler, const Dispatcher&, Call& call,
                                Stream& stream) {
  Request request;
  stream.LimitStalls(call.resources().stall_timeout);
  stream.ReadOnly(request);
  return handler(call, request, [&](const Reply& reply) { return stream.Write(reply); });
}

template <typename Request, typename Reply>
absl::Status RunClientStreaming(handlers::ClientStreaming<Request, Reply>* handler, const Dispatcher&, Call& call,
                                Stream& stream) {
  Reply reply;
  stream.LimitStalls(call.resources().stall_timeout);
  OPLENS_RETURN_IF_ERROR(handler(call, [&](Request& part) { return stream.Read(part); }, reply));
  stream.EndWith(reply);
  return absl::OkStatus();
}

// A question inside a stream that lends models, with that stream's credentials.
class QuestionStream final : public Stream {
 public:
  QuestionStream(const Stream& outer, const MethodInfo& method, const v1::Question& question, Loan& loan)
      : outer_(outer),
        method_(method),
        question_(question),
        loan_(loan),
        deadline_(DeadlineIn(question.timeout_ms())) {}

  string_view path() const override { return method_.path; }
  std::optional<string_view> authorization() const override { return outer_.authorization(); }
  std::optional<std::string> certified_name() const override { return outer_.certified_name(); }
  absl::Status Interruption() const override { return InterruptionOf(deadline_, !outer_.Interruption().ok()); }
  Loan* loan() const override { return &loan_; }

  void ReadOnly(Message& request) override {
    if (!request.ParseFromString(question_.request()))
      ThrowMalformed("the request is not a valid ", request.GetTypeName());
  }
  void EndWith(const Message& reply, string_view start) override {
    reply_ = absl::StrCat(start, reply.SerializeAsString());
  }
  std::string TakeReply() { return std::move(reply_); }

 private:
  const Stream& outer_;
  const MethodInfo& method_;
  const v1::Question& question_;
  Loan& loan_;
  const std::chrono::system_clock::time_point deadline_;
  std::string reply_;
};

template <typename Request, typename Reply>
absl::Status RunBidiStreaming(handlers::BidiStreaming<Request, Reply>* handler, const Dispatcher& dispatcher,
                              Call& call, Stream& stream) {
  stream.LimitStalls(call.resources().stall_timeout);
  const auto ask = [&](const v1::Question& question, Loan& loan) -> absl::StatusOr<std::string> {
    stream.LimitStalls(call.resources().stall_timeout);
    const MethodInfo* method = MethodInfo::Find(question.method());
    if (!method || method->kind != MethodKind::kUnary || method->access != Access::kRead) {
      return absl::UnimplementedError("a question must be of a method that reads, with one request and one reply");
    }
    QuestionStream inner(stream, *method, question, loan);
    OPLENS_RETURN_IF_ERROR(dispatcher.Serve(inner));
    return inner.TakeReply();
  };
  return handler(
      call, [&](Request& part) { return stream.Read(part); }, [&](const Reply& reply) { return stream.Write(reply); },
      ask);
}

}  // namespace

std::vector<Method> InspectorMethods() {
#define OPLENS_ROW(Name, Request, Reply, Kind, access)                   \
  {MethodOf<v1::Request>::kPath, Access::k##access, MethodKind::k##Kind, \
   [](const Dispatcher& dispatcher, Call& call, Stream& stream) {        \
     return Run##Kind(handlers::Name, dispatcher, call, stream);         \
   }},
  return {OPLENS_METHODS(OPLENS_ROW)};
#undef OPLENS_ROW
}

}  // namespace oplens
