#pragma once

#include "tests/support/scratch.h"

namespace oplens::test {

// Real exports, whose members are stored, so that a mutation falls on their JSON and not on a checksum.
inline std::vector<std::string> Pt2Seeds() {
  return {ReadFile("tests/unit/pt2/data/branches.pt2"), ReadFile("deploy/samples/gated.pt2")};
}

}  // namespace oplens::test
