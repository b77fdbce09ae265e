#pragma once

#include <openssl/ssl.h>

#include <chrono>
#include <memory>
#include <optional>
#include <span>

#include "core/base/text.h"

namespace oplens::http {

// The server's end of a connection, with or without TLS. It gives up on a client that stalls.
class Socket {
 public:
  // `descriptor` must not block, and stays the caller's. `tls` may be null.
  Socket(int descriptor, SSL_CTX* tls);

  // 0 at the end, on an error, or after a stall.
  size_t Receive(std::span<char> out);
  bool Send(string_view bytes);
  // Tells the client that nothing follows, and reads what it still sends for a moment. Closing at once could reset the
  // connection before the client has read the response.
  void Linger();

  // Waiting uses up this much patience and bytes earn it back, so that a trickle cannot hold a connection either.
  void LimitStalls(std::chrono::seconds longest) { patience_ = longest_stall_ = longest; }
  bool has_stalled() const { return longest_stall_.count() > 0 && patience_.count() <= 0; }
  bool HasGone() const;
  std::optional<std::string> certified_name() const;

 private:
  // `transfer` is BIO_read or BIO_write.
  template <typename Transfer>
  size_t WhenReady(Transfer transfer);

  const int descriptor_;
  std::unique_ptr<BIO, void (*)(BIO*)> bio_;
  SSL* tls_ = nullptr;  // Belongs to `bio_`.
  std::chrono::duration<double> longest_stall_{};
  std::chrono::duration<double> patience_{};
};

}  // namespace oplens::http
