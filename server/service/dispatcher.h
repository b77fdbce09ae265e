#pragma once

#include "oplens/methods.h"
#include "server/handlers/call.h"
#include "server/service/stream.h"

namespace oplens {

class Dispatcher;

struct Method {
  const char* path;  // "/package.Service/Name".
  Access access;
  MethodKind kind;
  absl::Status (*run)(const Dispatcher&, Call&, Stream&);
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

struct Caller {
  std::string name;
  Access access = Access::kWrite;
};

// What a server adds around every call. Either may be empty.
struct Hooks {
  // An error refuses the call. Without this hook, anyone may do anything.
  std::function<absl::StatusOr<Caller>(const Stream&)> identify;
  std::function<void(const CallRecord&)> observe;
};

// Does for every call what no handler should: admission, cancellation, answering afresh when a file changes midway,
// making errors fit to send, and reporting the call.
class Dispatcher {
 public:
  Dispatcher(Resources& resources, const std::vector<Method>& methods, Hooks hooks = {});

  // By path.
  const absl::flat_hash_map<string_view, Method>& methods() const { return methods_; }
  absl::Status Serve(Stream& stream) const;

 private:
  absl::Status Run(const Method& method, Stream& stream, Access granted, std::string& subject) const;

  Resources& resources_;
  absl::flat_hash_map<string_view, Method> methods_;
  const Hooks hooks_;
};

}  // namespace oplens
