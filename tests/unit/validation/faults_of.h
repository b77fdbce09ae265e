#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/validation/validate.h"
#include "tests/support/scratch.h"

namespace oplens::test {

// Each as "KIND at ADDRESS: MESSAGE", or without the address.
inline std::vector<std::string> FaultsOf(const Model& model) {
  std::vector<std::string> lines;
  for (const Fault& fault : Must(Validate(model))) {
    const std::string place = fault.node == kNoNode ? "" : " at " + model.Address(fault.node);
    lines.push_back(absl::StrCat(fault.kind, place, ": ", fault.message));
  }
  return lines;
}

inline std::vector<std::string> FaultsOf(const std::string& bytes) { return FaultsOf(*Must(OpenBytes(bytes))); }

// Matches a model with just one fault, whose line starts so.
inline auto Only(const std::string& start) { return testing::ElementsAre(testing::StartsWith(start)); }
inline auto Sound() { return testing::IsEmpty(); }

}  // namespace oplens::test
