#pragma once

#include <cstdint>
#include <future>

namespace oplens {

// Starts work on a model of this size on another thread. For a small one, where starting the thread would cost more
// than it saves, the work is done when its result is asked for.
template <typename Work>
auto Alongside(uint32_t node_count, Work work) {
  constexpr uint32_t kNodesWorthAThread = 5000;
  return std::async(node_count < kNodesWorthAThread ? std::launch::deferred : std::launch::async, std::move(work));
}

}  // namespace oplens
