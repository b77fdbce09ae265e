#pragma once

#include <string>

#include "core/base/status.h"

namespace oplens {

struct ListenAddress {
  // Takes HOST:PORT, with an IPv6 host in brackets.
  static absl::StatusOr<ListenAddress> Parse(const std::string& text);

  std::string host;
  bool is_loopback = false;
};

}  // namespace oplens
