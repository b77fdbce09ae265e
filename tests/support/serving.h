#pragma once

#include <thread>

#include "oplens/client.h"
#include "tests/support/chain_model.h"
#include "tests/support/programs.h"

// For tests that link the client.
namespace oplens::test {

// An ONNX model whose one constant, of 16 bytes, lies in a side file.
inline std::string ModelWithSideFile(string_view location) {
  using namespace onnx_file;
  constexpr uint32_t kInitializer = 5;
  return onnx_file::Model(Input("x:float32[4]") + Field(kInitializer, ExternalTensor("w:float32[4]", location, 0, 16)) +
                          onnx_file::Node("Add", {"x", "w"}, {"y"}) + Output("y"));
}

inline absl::StatusOr<std::string> FirstOp(const Client& client, const std::string& model) {
  v1::GetNodeRequest request;
  request.set_model(model);
  request.set_node("0:0");
  OPLENS_TRY(node, client.Call(request));
  return node.op();
}

// Whether the condition comes to hold. The limit is only there to end a test that fails.
template <typename Condition>
bool Eventually(Condition condition) {
  for (int tries = 0; tries < 6000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

// Runs `oplens` against a server.
inline Finished Ask(const Daemon& daemon, std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--server", daemon.address()});
  return Oplens(std::move(arguments));
}

}  // namespace oplens::test
