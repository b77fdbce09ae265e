#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>

namespace oplens {

// Where a server listens. Client and server must agree on which addresses stay within one machine.
struct HostPort {
  // Takes HOST:PORT, with an IPv6 host in brackets.
  static absl::StatusOr<HostPort> Parse(const std::string& text);

  // Without an IPv6 address's brackets.
  std::string BareHost() const;
  bool IsLoopback() const;

  std::string host;
  uint16_t port = 0;
};

}  // namespace oplens
