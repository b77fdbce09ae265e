#include "server/service/call_loop.h"

#include <google/protobuf/wrappers.pb.h>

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

TEST(CallLoop, AnswersWhileOtherCallsBlockAndRefusesPastItsLimit) {
  constexpr int kMostCalls = 40;
  std::atomic<int> blocked = 0;
  std::latch release(1);
  grpc::ServerBuilder builder;
  const CallLoop loop(builder, kMostCalls, [&](Stream& stream) {
    if (stream.path() == "/slow") {
      ++blocked;
      release.wait();
    }
    return absl::OkStatus();
  });
  const auto channel = loop.server()->InProcessChannel({});
  std::vector<std::jthread> callers;
  for (int count = 1; count < kMostCalls; ++count) {
    callers.emplace_back([&] { EXPECT_TRUE(CallPath(*channel, "/slow").ok()); });
  }
  ASSERT_TRUE(Eventually([&] { return blocked == kMostCalls - 1; }));
  EXPECT_TRUE(CallPath(*channel, "/quick").ok());

  // The quick call may keep its place for a moment after its client has the answer.
  callers.emplace_back([&] { EXPECT_TRUE(Eventually([&] { return CallPath(*channel, "/slow").ok(); })); });
  ASSERT_TRUE(Eventually([&] { return blocked == kMostCalls; }));
  EXPECT_EQ(CallPath(*channel, "/quick").error_message(), "the server is at its limit of 40 calls");

  release.count_down();
  callers.clear();
  EXPECT_TRUE(Eventually([&] { return CallPath(*channel, "/quick").ok(); }));
}

TEST(CallLoop, CancelsRunningCallsWhenItEnds) {
  std::atomic<bool> started = false;
  std::atomic<bool> saw_cancellation = false;
  grpc::ServerBuilder builder;
  std::optional<CallLoop> loop(std::in_place, builder, 1, [&](Stream& stream) {
    started = true;
    saw_cancellation = Eventually([&] { return absl::IsCancelled(stream.Interruption()); });
    return absl::OkStatus();
  });
  const std::jthread caller([channel = loop->server()->InProcessChannel({})] { CallPath(*channel, "/endless"); });
  ASSERT_TRUE(Eventually([&] { return started.load(); }));
  loop.reset();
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
