#pragma once

#include <memory>
#include <span>
#include <vector>

namespace oplens {

// Has another thread fault in memory that the caller is about to fill from the front, for as long as the result
// lives. A first touch costs more than the write that follows it. The contents are left alone.
std::shared_ptr<void> WarmMemory(std::vector<std::span<std::byte>> ranges);

}  // namespace oplens
