#pragma once

#include "oplens/v1/support.pb.h"
#include "server/handlers/call.h"

namespace oplens {

void Describe(const Profile& profile, const Rule& rule, v1::Rule& out);

}  // namespace oplens
