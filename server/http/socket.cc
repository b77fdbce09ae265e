#include "server/http/socket.h"

#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

#include <cmath>

namespace oplens::http {

Socket::Socket(int descriptor, SSL_CTX* tls)
    : descriptor_(descriptor), bio_(BIO_new_socket(descriptor, BIO_NOCLOSE), BIO_free_all) {
  BIO* secured = tls && bio_ ? BIO_new_ssl(tls, 0) : nullptr;
  if (!bio_ || (tls && !secured)) throw std::bad_alloc();
  if (!secured) return;
  bio_.reset(BIO_push(secured, bio_.release()));
  BIO_get_ssl(secured, &tls_);
}

template <typename Transfer>
size_t Socket::WhenReady(Transfer transfer) {
  constexpr double kSlowestBytesPerSecond = 1000;
  while (!has_stalled()) {
    ERR_clear_error();
    if (const int count = transfer(); count > 0) {
      patience_ = std::min(longest_stall_, patience_ + std::chrono::duration<double>(count / kSlowestBytesPerSecond));
      return count;
    }
    if (!BIO_should_retry(bio_.get())) break;
    pollfd wanted{descriptor_, static_cast<short>(BIO_should_write(bio_.get()) ? POLLOUT : POLLIN), 0};
    const auto start = std::chrono::steady_clock::now();
    const double milliseconds = std::min<double>(std::ceil(patience_.count() * 1000), INT_MAX);
    poll(&wanted, 1, longest_stall_.count() > 0 ? static_cast<int>(milliseconds) : -1);
    patience_ -= std::chrono::steady_clock::now() - start;
  }
  return 0;
}

size_t Socket::Receive(std::span<char> out) {
  return WhenReady([&] { return BIO_read(bio_.get(), out.data(), static_cast<int>(out.size())); });
}

bool Socket::Send(string_view bytes) {
  while (!bytes.empty()) {
    const size_t sent = WhenReady([&] { return BIO_write(bio_.get(), bytes.data(), static_cast<int>(bytes.size())); });
    if (sent == 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void Socket::Linger() {
  constexpr std::chrono::seconds kLongest(1);
  if (tls_ && SSL_is_init_finished(tls_)) SSL_shutdown(tls_);
  shutdown(descriptor_, SHUT_WR);
  LimitStalls(kLongest);
  const auto end = std::chrono::steady_clock::now() + kLongest;
  for (char unread[16 << 10]; Receive(unread) > 0 && std::chrono::steady_clock::now() < end;) {
  }
}

bool Socket::HasGone() const {
  pollfd closed{descriptor_, POLLRDHUP, 0};
  return poll(&closed, 1, 0) > 0;
}

std::optional<std::string> Socket::certified_name() const {
  const X509* certificate = tls_ ? SSL_get0_peer_certificate(tls_) : nullptr;
  if (!certificate || SSL_get_verify_result(tls_) != X509_V_OK) return std::nullopt;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int position = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (position < 0) return "";
  unsigned char* text = nullptr;
  const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, position)));
  std::string name(text, text + std::max(size, 0));
  OPENSSL_free(text);
  return name;
}

}  // namespace oplens::http
