#pragma once

namespace oplens {

// Sets up the allocator and Abseil for a program that hosts the service. Call it before any thread starts.
void TuneProcess();

}  // namespace oplens
