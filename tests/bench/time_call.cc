// time_call ADDRESS METHOD REQUEST
//
// Prints the median seconds of a warm call, with all its pages, through the generated stub and through the client
// library. REQUEST is JSON; fields that the method lacks are ignored.

#include <google/protobuf/util/json_util.h>

#include "oplens/client.h"
#include "tests/bench/calls.h"

namespace oplens::bench {
namespace {

template <typename Request, typename Reply>
using StubMethod = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Reply*);

struct Ways {
  std::function<void()> stub, library;
};

template <typename Request>
Request Parse(const std::string& json) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  Request request;
  const auto parsed = google::protobuf::util::JsonStringToMessage(json, &request, options);
  if (!parsed.ok()) Require(absl::InvalidArgumentError(parsed.ToString()));
  return request;
}

template <typename Request>
concept Paged = requires(Request request) { request.page_token(); };

template <typename Request, typename Reply>
Reply CallOnce(Stub& stub, StubMethod<Request, Reply> method, const Request& request) {
  grpc::ClientContext context;
  Reply reply;
  Require((stub.*method)(&context, request, &reply));
  return reply;
}

template <typename Request, typename Reply>
void CallStub(Stub& stub, StubMethod<Request, Reply> method, const Request& request) {
  if constexpr (Paged<Request>) {
    Request next = request;
    do {
      next.set_page_token(CallOnce(stub, method, next).next_page_token());
    } while (!next.page_token().empty());
  } else {
    CallOnce(stub, method, request);
  }
}

template <typename Request>
void CallLibrary(const Client& client, const Request& request) {
  if constexpr (Paged<Request>) {
    Require(client.ForEachPage(request, [](auto&) {}));
  } else {
    Require(client.Call(request).status());
  }
}

template <typename Request, typename Reply>
Ways Unary(Stub& stub, const Client& client, StubMethod<Request, Reply> method, const std::string& json) {
  const auto request = Parse<Request>(json);
  return {[=, &stub] { CallStub(stub, method, request); }, [=, &client] { CallLibrary(client, request); }};
}

// Up to the first message.
Ways Watch(Stub& stub, const Client& client, const std::string& json) {
  const auto request = Parse<v1::WatchModelRequest>(json);
  const auto through_stub = [=, &stub] {
    grpc::ClientContext context;
    const auto stream = stub.WatchModel(&context, request);
    v1::WatchModelResponse first;
    const bool answered = stream->Read(&first);
    context.TryCancel();
    const grpc::Status ending = stream->Finish();
    if (!answered) Require(ending);
  };
  return {through_stub, [=, &client] { Require(client.Watch(request.model(), [](const auto&) { return false; })); }};
}

Ways Choose(Stub& stub, const Client& client, const std::string& method, const std::string& json) {
#define OPLENS_CHOOSE_Unary(Name) \
  if (method == #Name) return Unary(stub, client, &Stub::Name, json);
#define OPLENS_CHOOSE_ServerStreaming(Name)
#define OPLENS_CHOOSE_ClientStreaming(Name)
#define OPLENS_CHOOSE_BidiStreaming(Name)
#define OPLENS_CHOOSE(Name, Request, Reply, Kind, Access) OPLENS_CHOOSE_##Kind(Name)
  OPLENS_METHODS(OPLENS_CHOOSE)
  if (method != "WatchModel") Require(absl::UnimplementedError("cannot time " + method));
  return Watch(stub, client, json);
}

void Run(const std::string& address, const std::string& method, const std::string& json) {
  constexpr int kMostCalls = 50;  // A cancelled watch lingers, and the server allows only so many.
  constexpr std::chrono::milliseconds kEnough(500);
  const auto channel = Connect(address);
  Stub stub(channel);
  const Client client(channel);
  const Ways ways = Choose(stub, client, method, json);

  ways.stub();
  Samples bare, library;
  const Clock::time_point end = Clock::now() + kEnough;
  for (int i = 0; i < kMostCalls && Clock::now() < end; ++i) {
    bare.Time(ways.stub);
    library.Time(ways.library);
  }
  std::cout << bare.Percentile(50) << ' ' << library.Percentile(50) << '\n';
}

}  // namespace
}  // namespace oplens::bench

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  oplens::bench::Run(argv[1], argv[2], argv[3]);
}
