#include "server/daemon/listen_address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

namespace oplens {
namespace {

bool IsLoopback(const std::string& host) {
  if (in_addr v4; inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  const std::string bare(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  if (in6_addr v6; inet_pton(AF_INET6, bare.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

}  // namespace

absl::StatusOr<ListenAddress> ListenAddress::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(text, ": not an address such as 127.0.0.1:50051"));
  }
  const std::string host = text.substr(0, colon);
  return ListenAddress{host, IsLoopback(host)};
}

}  // namespace oplens
