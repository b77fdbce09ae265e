#include "oplens/address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

namespace oplens {

absl::StatusOr<HostPort> HostPort::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(text, ": not an address such as 127.0.0.1:50051"));
  }
  return HostPort{text.substr(0, colon), static_cast<uint16_t>(port)};
}

std::string HostPort::BareHost() const { return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]")); }

bool HostPort::IsLoopback() const {
  if (in_addr v4; inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (in6_addr v6; host.starts_with('[') && inet_pton(AF_INET6, BareHost().c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6);
  }
  return host == "localhost";
}

}  // namespace oplens
