#pragma once

#include "server/http/server.h"

namespace oplens::http {

// Answers with a file of client/viewer/page, which is compiled in. An empty name means the page itself.
void SendPageFile(Exchange& exchange, string_view name);

}  // namespace oplens::http
