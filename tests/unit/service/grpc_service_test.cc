#include "server/service/grpc_service.h"

#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/server.h>

#include <latch>

#include "server/service/embedded_service.h"
#include "tests/support/call_by_path.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

using google::protobuf::BytesValue;

grpc::Status CallPath(grpc::Channel& channel, const std::string& path, const std::string& bytes = "") {
  BytesValue request;
  BytesValue reply;
  request.set_value(bytes);
  return CallByPath(channel, path, "", request, reply);
}

// A server of the methods "/slow" and "/quick".
class Served {
 public:
  Served(uint32_t most_calls, std::function<void(Stream&)> slow) : service_(dispatcher_, most_calls) {
    slow_ = std::move(slow);
    grpc::ServerBuilder builder;
    server = service_.Start(builder);
  }

 private:
  static absl::Status Answer(const Dispatcher&, Call&, Stream& stream) {
    if (stream.path() == "/slow") slow_(stream);
    stream.EndWith(BytesValue());
    return absl::OkStatus();
  }

  static inline std::function<void(Stream&)> slow_;
  Resources resources_{Locator::Anywhere()};
  const Dispatcher dispatcher_{
      resources_,
      {{"/slow", Access::kRead, MethodKind::kUnary, Answer}, {"/quick", Access::kRead, MethodKind::kUnary, Answer}}};
  GrpcService service_;

 public:
  std::unique_ptr<grpc::Server> server;
};

TEST(GrpcService, AnswersWhileOtherCallsBlockAndRefusesPastItsLimit) {
  constexpr int kMostCalls = 40;
  std::atomic<int> blocked = 0;
  std::latch release(1);
  const Served served(kMostCalls, [&](Stream&) {
    ++blocked;
    release.wait();
  });
  const auto channel = served.server->InProcessChannel({});
  std::vector<std::jthread> callers;
  for (int count = 1; count < kMostCalls; ++count) {
    callers.emplace_back([&] { EXPECT_TRUE(CallPath(*channel, "/slow").ok()); });
  }
  ASSERT_TRUE(Eventually([&] { return blocked == kMostCalls - 1; }));
  EXPECT_TRUE(CallPath(*channel, "/quick").ok());

  callers.emplace_back([&] { EXPECT_TRUE(CallPath(*channel, "/slow").ok()); });
  ASSERT_TRUE(Eventually([&] { return blocked == kMostCalls; }));
  EXPECT_EQ(CallPath(*channel, "/quick").error_message(), "the server is at its limit of 40 calls");

  release.count_down();
  callers.clear();
  EXPECT_TRUE(CallPath(*channel, "/quick").ok());
}

TEST(GrpcService, AHandlerSeesThatItsCallIsCancelled) {
  std::atomic<bool> started = false;
  std::atomic<bool> saw_cancellation = false;
  const Served served(1, [&](Stream& stream) {
    started = true;
    saw_cancellation = Eventually([&] { return absl::IsCancelled(stream.Interruption()); });
  });
  const std::jthread caller([channel = served.server->InProcessChannel({})] { CallPath(*channel, "/slow"); });
  ASSERT_TRUE(Eventually([&] { return started.load(); }));
  served.server->Shutdown(std::chrono::system_clock::now());
  EXPECT_TRUE(saw_cancellation);
}

TEST(Dispatcher, RefusesUnknownMethodsAndMalformedRequests) {
  const EmbeddedService service;
  const auto channel = service.Connect();
  EXPECT_EQ(CallPath(*channel, "/oplens.v1.InspectorService/Nothing").error_code(), grpc::UNIMPLEMENTED);
  const grpc::Status status = CallPath(*channel, MethodOf<v1::GetModelRequest>::kPath, "\xff is not UTF-8");
  EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(status.error_message(), "the request is not a valid oplens.v1.GetModelRequest");
}

}  // namespace
}  // namespace oplens::test
