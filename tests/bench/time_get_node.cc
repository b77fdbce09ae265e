// time_get_node ADDRESS MODEL NODES
//
// Asks for random ones of the main graph's NODES nodes, in turns with the health check, which does no work. Prints the
// median and p99 seconds and the calls a second of: the health check, GetNode by the stub, GetNode by the library.

#include <absl/random/random.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <grpcpp/impl/client_unary_call.h>

#include <atomic>
#include <deque>
#include <thread>

#include "grpc/health/v1/health.pb.h"
#include "oplens/client.h"
#include "tests/bench/calls.h"

namespace oplens::bench {
namespace {

// One client, with its own connection.
class Caller {
 public:
  Caller(const std::string& address, const std::string& model, int nodes) : channel_(Connect(address)), nodes_(nodes) {
    request_.set_model(model);
  }

  // Exactly what a generated stub does, so that the two calls differ only in their messages and in the server's work.
  void CheckHealth() {
    grpc::ClientContext context;
    grpc::health::v1::HealthCheckResponse reply;
    Require(grpc::internal::BlockingUnaryCall(channel_.get(), health_check_, &context,
                                              grpc::health::v1::HealthCheckRequest(), &reply));
  }

  void GetNodeByStub() {
    grpc::ClientContext context;
    v1::Node reply;
    Require(stub_.GetNode(&context, NextRequest(), &reply));
  }

  void GetNodeByLibrary() { Require(client_.Call(NextRequest()).status()); }

 private:
  const v1::GetNodeRequest& NextRequest() {
    request_.set_node(absl::StrCat("0:", absl::Uniform(random_, 0, nodes_)));
    return request_;
  }

  std::shared_ptr<grpc::Channel> channel_;
  grpc::internal::RpcMethod health_check_{"/grpc.health.v1.Health/Check", grpc::internal::RpcMethod::NORMAL_RPC,
                                          channel_};
  Stub stub_{channel_};
  Client client_{channel_};
  v1::GetNodeRequest request_;
  int nodes_;
  absl::InsecureBitGen random_;
};

struct Subject {
  void (Caller::*call)();
  Samples latency;
  std::atomic<uint64_t> calls = 0;
  std::chrono::duration<double> flooded{};

  void Flood(std::deque<Caller>& callers) {
    const Clock::time_point start = Clock::now(), end = start + std::chrono::milliseconds(500);
    std::vector<std::jthread> threads;
    threads.reserve(callers.size());
    for (Caller& caller : callers) {
      threads.emplace_back([&] {
        for (; Clock::now() < end; ++calls) (caller.*call)();
      });
    }
    threads.clear();
    flooded += Clock::now() - start;
  }
};

void Run(const std::string& address, const std::string& model, int nodes) {
  constexpr int kClients = 64, kCalls = 20'000, kFloods = 5;
  std::deque<Caller> callers;
  for (int i = 0; i < kClients; ++i) callers.emplace_back(address, model, nodes).GetNodeByStub();
  Subject subjects[] = {{&Caller::CheckHealth}, {&Caller::GetNodeByStub}, {&Caller::GetNodeByLibrary}};

  for (int i = 0; i < kCalls; ++i) {
    for (Subject& subject : subjects) subject.latency.Time([&] { (callers.front().*subject.call)(); });
  }
  for (int i = 0; i < kFloods; ++i) {
    for (Subject& subject : subjects) subject.Flood(callers);
  }
  for (Subject& subject : subjects) {
    std::cout << subject.latency.Percentile(50) << ' ' << subject.latency.Percentile(99) << ' '
              << static_cast<double>(subject.calls) / subject.flooded.count() << '\n';
  }
}

}  // namespace
}  // namespace oplens::bench

int main(int argc, char** argv) {
  int nodes = 0;
  if (argc != 4 || !absl::SimpleAtoi(argv[3], &nodes)) return 2;
  oplens::bench::Run(argv[1], argv[2], nodes);
}
