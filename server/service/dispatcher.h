#pragma once

#include "oplens/methods.h"
#include "server/handlers/call.h"
#include "server/service/stream.h"

namespace oplens {

struct Method {
  string_view path;  // "/package.Service/Name".
  Access access;
  bool can_restart;  // Not so for a stream, whose messages are gone.
  absl::Status (*run)(Call&, Stream&);
};

// One finished call, for logs and metrics.
struct CallRecord {
  string_view method;
  Access access;
  string_view caller;
  string_view model;
  const absl::Status& status;
  std::chrono::nanoseconds duration;
};

// What a server adds around every call. Either may be empty.
struct Hooks {
  // An error refuses the call. Sets `caller` to a name that lasts as long as the call.
  std::function<absl::Status(const grpc::ServerContext&, Access, string_view& caller)> admit;
  std::function<void(const CallRecord&)> observe;
};

// Does for every call what no handler should: admission, cancellation, answering afresh when a file changes midway,
// turning errors into gRPC's, and reporting the call.
class Dispatcher {
 public:
  Dispatcher(Resources& resources, const std::vector<Method>& methods, Hooks hooks = {});

  grpc::Status Serve(Stream& stream) const;

 private:
  absl::Status Run(const Method& method, Stream& stream, std::string& subject) const;

  Resources& resources_;
  absl::flat_hash_map<string_view, Method> methods_;
  const Hooks hooks_;
};

}  // namespace oplens
