#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "core/base/status.h"
#include "core/base/text.h"

struct ssl_ctx_st;

namespace oplens::http {

// One request, whose headers have arrived, and its response.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual string_view method() const = 0;
  // Without the query.
  virtual string_view path() const = 0;
  virtual std::optional<string_view> Header(string_view name) const = 0;
  // As Stream::certified_name.
  virtual std::optional<std::string> certified_name() const = 0;
  virtual bool HasGone() const = 0;

  // The next `most` bytes of the body, or fewer at its end.
  virtual absl::StatusOr<std::string> ReadBody(size_t most) = 0;
  // How long the client may send nothing, or fall behind 1 kB/s; 0 for no limit.
  virtual void LimitStalls(std::chrono::seconds longest) = 0;

  virtual void AddHeader(string_view name, string_view value) = 0;
  // The whole response. An empty `type` is left out.
  virtual void Send(int status, string_view type, string_view body) = 0;
  // Or else parts of one with status 200, which ends when the handler returns. False once the client has gone.
  virtual bool SendPart(string_view type, string_view part) = 0;
};

struct ServerOptions {
  std::string address;  // HOST:PORT; port 0 picks a free one.
  // PEM files. Without the first two there is no TLS.
  std::string tls_cert;
  std::string tls_key;
  std::string client_ca;
  uint32_t most_connections = 64;
};

// HTTP/1.1 with a thread for each connection, so that a handler may block. The process must ignore SIGPIPE.
class Server {
 public:
  using Handler = std::function<void(Exchange&)>;

  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options, Handler handler);
  ~Server();

  // With its real port.
  const std::string& address() const { return address_; }
  // Takes no more requests, and gives those that run until the deadline.
  void Stop(std::chrono::system_clock::time_point deadline);

 private:
  struct Connection;

  Server(uint32_t most_connections, Handler handler);
  absl::Status Listen(const std::string& address);
  void Accept();
  void Serve(Connection& connection) const;

  const uint32_t most_connections_;
  const Handler handler_;
  std::shared_ptr<ssl_ctx_st> tls_;  // Null without TLS.
  int listener_ = -1;
  std::string address_;
  std::atomic<bool> stopping_ = false;
  std::list<Connection> connections_;  // Oldest first. The accepting thread's, until it has ended.
  std::thread accepting_;
};

}  // namespace oplens::http
