#pragma once

#include "server/service/dispatcher.h"

// The server's log, on standard error: a time, a level, and then a sentence or a call's key=value fields.
namespace oplens {

void StartLog(const std::string& level);
// Shown at any level, since scripts wait for these.
void LogEvent(const std::string& sentence);
void LogCall(const CallRecord& call);

}  // namespace oplens
