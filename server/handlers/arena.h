#pragma once

#include "core/support/support.h"
#include "oplens/v1/support.pb.h"
#include "server/handlers/provenance.h"

namespace oplens {

// Sets the summary's `arena`, if a backend of the stack has one.
void DescribeArena(const SupportReport& report, const Provenance& provenance, v1::SupportSummary& summary);

}  // namespace oplens
