// Times a warm GetNode through the client library beside the health check, which does no work, and prints both as
// rows of a Markdown table. Usage: rpc_bench MODEL LABEL

#include <absl/strings/str_format.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "oplens/client.h"
#include "tests/support/health.h"
#include "tests/support/programs.h"

namespace oplens::test {
namespace {

using Clock = std::chrono::steady_clock;

struct Subject {
  const char* name;
  std::function<bool()> call;
  std::vector<double> microseconds;
  std::atomic<uint64_t> calls = 0;

  void TimeOne() {
    const Clock::time_point start = Clock::now();
    if (!call()) throw std::runtime_error(absl::StrCat(name, " failed"));
    microseconds.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }

  void Flood(std::chrono::seconds time) {
    constexpr int kClients = 64;
    const Clock::time_point end = Clock::now() + time;
    std::vector<std::jthread> clients(kClients);
    for (std::jthread& client : clients) {
      client = std::jthread([&] {
        while (Clock::now() < end) calls += call();
      });
    }
  }
};

void Run(const std::filesystem::path& model, const char* label) {
  constexpr int kCalls = 20'000;
  constexpr int kRounds = 3;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const Daemon daemon({"--root", model.parent_path()});
  const auto channel = grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials());
  const Client client(channel);
  v1::GetNodeRequest request;
  request.set_model(model.filename());
  request.set_node("0:3");
  Subject subjects[] = {{"health check", [&] { return IsServing(channel); }},
                        {"`GetNode`", [&] { return client.Call(request).ok(); }}};

  for (int i = 0; i < kCalls; ++i) std::ranges::for_each(subjects, &Subject::TimeOne);
  for (int i = 0; i < kRounds; ++i) {
    for (Subject& subject : subjects) subject.Flood(std::chrono::seconds(1));
  }
  for (Subject& subject : subjects) {
    std::ranges::sort(subject.microseconds);
    absl::PrintF("| %s | %s | %.0f µs | %.0f µs | %d |\n", label, subject.name, subject.microseconds[kCalls / 2],
                 subject.microseconds[kCalls * 99 / 100], subject.calls / kRounds);
  }
}

}  // namespace
}  // namespace oplens::test

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  oplens::test::Run(std::filesystem::absolute(argv[1]), argv[2]);
}
