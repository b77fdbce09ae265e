#include "server/http/server.h"

#include <absl/cleanup/cleanup.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "oplens/address.h"
#include "server/http/socket.h"

namespace oplens::http {
namespace {

namespace beast = boost::beast;

constexpr std::chrono::seconds kLongestStall(30);  // Also how long a connection may be idle.

string_view FromBeast(beast::string_view text) { return {text.data(), text.size()}; }

class ParsedExchange final : public Exchange {
 public:
  // `unparsed` holds what has arrived beyond the last request.
  ParsedExchange(Socket& socket, std::string& unparsed) : socket_(socket), unparsed_(unparsed) {
    constexpr uint32_t kMostHeaderBytes = 32 << 10;
    parser_.header_limit(kMostHeaderBytes);
    parser_.body_limit(UINT64_MAX);  // Whoever reads the body sets the limit.
    socket_.LimitStalls(kLongestStall);
  }

  // False if no request came, or it has been refused.
  bool ReadHeaders() {
    while (!parser_.is_header_done()) {
      const beast::error_code error = ParseSome();
      if (!error) continue;
      if (error != beast::http::error::end_of_stream) {
        Send(error == beast::http::error::header_limit ? 431 : 400, "text/plain",
             "not an HTTP/1.1 request that I take\n");
      }
      return false;
    }
    return true;
  }

  // Returns whether the connection can take another request.
  bool Finish() {
    if (is_chunked_) is_open_ = is_open_ && socket_.Send("0\r\n\r\n");
    return is_open_;
  }

  string_view method() const override { return FromBeast(parser_.get().method_string()); }
  string_view path() const override {
    const string_view target = FromBeast(parser_.get().target());
    return target.substr(0, target.find('?'));
  }
  std::optional<string_view> Header(string_view name) const override {
    const auto header = parser_.get().find(beast::string_view(name.data(), name.size()));
    return header == parser_.get().end() ? std::nullopt : std::optional(FromBeast(header->value()));
  }
  std::optional<std::string> certified_name() const override { return socket_.certified_name(); }
  bool HasGone() const override { return socket_.HasGone(); }
  void LimitStalls(std::chrono::seconds longest) override { socket_.LimitStalls(longest); }

  absl::StatusOr<std::string> ReadBody(size_t most) override {
    if (!std::exchange(has_read_, true) && beast::iequals(parser_.get()[beast::http::field::expect], "100-continue")) {
      socket_.Send("HTTP/1.1 100 Continue\r\n\r\n");
    }
    std::string bytes;
    while (bytes.size() < most && !parser_.is_done()) {
      char piece[16 << 10];
      auto& room = parser_.get().body();
      room.data = piece;
      room.size = std::min(sizeof piece, most - bytes.size());
      const beast::error_code error = ParseSome();
      bytes.append(piece, static_cast<char*>(std::exchange(room.data, nullptr)));
      if (socket_.has_stalled()) return absl::DeadlineExceededError("the request's body stalled");
      if (error && error != beast::http::error::need_buffer) {
        return absl::InvalidArgumentError("the request's body is cut off or damaged");
      }
    }
    return bytes;
  }

  void AddHeader(string_view name, string_view value) override {
    absl::StrAppend(&headers_, name, ": ", value, "\r\n");
  }

  void Send(int status, string_view type, string_view body) override {
    if (status != 204) AddHeader("Content-Length", absl::StrCat(body.size()));
    const std::string response = absl::StrCat(Head(status, type), method() == "HEAD" ? "" : body);
    is_open_ = socket_.Send(response) && is_open_;
  }

  bool SendPart(string_view type, string_view part) override {
    std::string bytes;
    if (!std::exchange(is_streaming_, true)) {
      is_chunked_ = parser_.get().version() >= 11;
      if (is_chunked_) AddHeader("Transfer-Encoding", "chunked");
      bytes = Head(200, type);
    }
    is_chunked_ ? absl::StrAppend(&bytes, absl::Hex(part.size()), "\r\n", part, "\r\n") : absl::StrAppend(&bytes, part);
    const bool is_sent = socket_.Send(bytes);
    is_open_ = is_open_ && is_sent;
    return is_sent;
  }

 private:
  // One step of the parser, with as many bytes as that takes.
  beast::error_code ParseSome() {
    constexpr size_t kMostUnparsed = 128 << 10;  // A chunk's header has no limit of its own.
    while (true) {
      beast::error_code error = beast::http::error::need_more;
      if (!unparsed_.empty()) {
        error = {};
        unparsed_.erase(0, parser_.put(boost::asio::const_buffer(unparsed_.data(), unparsed_.size()), error));
      }
      if (error != beast::http::error::need_more) return error;
      if (unparsed_.size() > kMostUnparsed) return beast::http::error::header_limit;
      char piece[16 << 10];
      const size_t size = socket_.Receive(piece);
      if (size == 0) return beast::http::error::end_of_stream;
      unparsed_.append(piece, size);
    }
  }

  std::string Head(int status, string_view type) {
    socket_.LimitStalls(kLongestStall);
    // What is left of a body cannot be told from the next request.
    is_open_ = parser_.is_done() && parser_.keep_alive() && parser_.get().version() >= 11;
    if (!is_open_) AddHeader("Connection", "close");
    if (!type.empty()) AddHeader("Content-Type", type);
    const string_view phrase = FromBeast(beast::http::obsolete_reason(static_cast<beast::http::status>(status)));
    return absl::StrCat("HTTP/1.1 ", status, " ", phrase, "\r\n", headers_, "\r\n");
  }

  Socket& socket_;
  std::string& unparsed_;
  beast::http::request_parser<beast::http::buffer_body> parser_;
  std::string headers_;
  bool has_read_ = false;
  bool is_streaming_ = false;
  bool is_chunked_ = false;
  bool is_open_ = false;
};

absl::StatusOr<std::shared_ptr<SSL_CTX>> LoadTls(const ServerOptions& options) {
  if (options.tls_cert.empty()) return nullptr;
  std::shared_ptr<SSL_CTX> tls(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!tls || SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION) != 1 ||
      SSL_CTX_use_certificate_chain_file(tls.get(), options.tls_cert.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls.get(), options.tls_key.c_str(), SSL_FILETYPE_PEM) != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(options.tls_cert, ": not a certificate for the key ", options.tls_key));
  }
  if (options.client_ca.empty()) return tls;
  if (SSL_CTX_load_verify_locations(tls.get(), options.client_ca.c_str(), nullptr) != 1) {
    return absl::InvalidArgumentError(absl::StrCat(options.client_ca, ": it holds no certificate in PEM form"));
  }
  // A certificate is asked for but not required, so that holders of tokens need none. One that is given must verify.
  constexpr unsigned char kSessionName[] = "oplens";
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_client_CA_list(tls.get(), SSL_load_client_CA_file(options.client_ca.c_str()));
  SSL_CTX_set_session_id_context(tls.get(), kSessionName, sizeof kSessionName);
  return tls;
}

}  // namespace

struct Server::Connection {
  enum State : uint8_t { kIdle, kAnswering, kEnded };

  explicit Connection(int accepted) : descriptor(accepted) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    shutdown(descriptor, SHUT_RDWR);
    if (thread.joinable()) thread.join();
    close(descriptor);
  }

  // False if it is in the middle of a request.
  bool EndIfIdle() {
    State idle = kIdle;
    return state.compare_exchange_strong(idle, kEnded) || idle == kEnded;
  }

  const int descriptor;
  std::atomic<State> state = kIdle;
  std::thread thread;
};

Server::Server(uint32_t most_connections, Handler handler)
    : most_connections_(most_connections), handler_(std::move(handler)) {}

Server::~Server() {
  Stop({});
  if (listener_ >= 0) close(listener_);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options, Handler handler) {
  std::unique_ptr<Server> server(new Server(options.most_connections, std::move(handler)));
  OPLENS_TRY(tls, LoadTls(options));
  server->tls_ = tls;
  OPLENS_RETURN_IF_ERROR(server->Listen(options.address));
  server->accepting_ = std::thread(&Server::Accept, server.get());
  return server;
}

absl::Status Server::Listen(const std::string& address) {
  OPLENS_TRY(parsed, HostPort::Parse(address));
  const addrinfo wanted{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  // Whichever of its two addresses came first, half of the clients would try the other.
  const std::string host = parsed.host == "localhost" ? "127.0.0.1" : parsed.BareHost();
  addrinfo* found = nullptr;
  if (getaddrinfo(host.empty() ? nullptr : host.c_str(), absl::StrCat(parsed.port).c_str(), &wanted, &found) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(address, ": cannot listen there; no such host"));
  }
  const absl::Cleanup release = [found] { freeaddrinfo(found); };
  const int on = 1;
  sockaddr_in6 bound{};  // The port is at the same place in both kinds of address.
  socklen_t size = sizeof bound;
  listener_ = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  // Connections inherit the last two options. Keep-alive probes end a watch whose client has vanished.
  const int idle_seconds = 60, probe_seconds = 5, probes = 4;
  setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(listener_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, idle_seconds), {TCP_KEEPINTVL, probe_seconds}, {TCP_KEEPCNT, probes}}) {
    setsockopt(listener_, IPPROTO_TCP, option, &value, sizeof value);
  }
  if (bind(listener_, found->ai_addr, found->ai_addrlen) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(address, ": cannot listen there; is the port in use?"));
  }
  address_ = absl::StrCat(parsed.host, ":", ntohs(bound.sin6_port));
  return absl::OkStatus();
}

void Server::Accept() {
  while (!stopping_) {
    const int accepted = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    connections_.remove_if([](const Connection& connection) { return connection.state == Connection::kEnded; });
    if (accepted < 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Descriptors may have run out.
      continue;
    }
    if (connections_.size() >= most_connections_) {
      // Clients that ask nothing must not keep out one that does.
      const auto idle = std::ranges::find_if(connections_, &Connection::EndIfIdle);
      if (idle == connections_.end()) {
        close(accepted);
        continue;
      }
      connections_.erase(idle);
    }
    Connection& connection = connections_.emplace_back(accepted);
    try {
      connection.thread = std::thread(&Server::Serve, this, std::ref(connection));
    } catch (const std::system_error&) {
      connections_.pop_back();
    }
  }
}

void Server::Serve(Connection& connection) const {
  const absl::Cleanup end = [&] {
    shutdown(connection.descriptor, SHUT_RDWR);
    connection.state = Connection::kEnded;
  };
  try {
    Socket socket(connection.descriptor, tls_.get());
    std::string unparsed;
    for (bool is_open = true; is_open && !stopping_;) {
      ParsedExchange exchange(socket, unparsed);
      Connection::State idle = Connection::kIdle;
      if (!exchange.ReadHeaders() || !connection.state.compare_exchange_strong(idle, Connection::kAnswering)) break;
      handler_(exchange);
      is_open = exchange.Finish();
      connection.state = Connection::kIdle;
    }
    socket.Linger();
  } catch (const std::exception&) {
    return;  // Out of memory, most likely, which ends only this connection.
  }
}

void Server::Stop(std::chrono::system_clock::time_point deadline) {
  stopping_ = true;
  if (listener_ >= 0) shutdown(listener_, SHUT_RDWR);
  if (accepting_.joinable()) accepting_.join();
  while (!std::ranges::all_of(connections_, &Connection::EndIfIdle) && std::chrono::system_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  for (const Connection& connection : connections_) shutdown(connection.descriptor, SHUT_RDWR);
  connections_.clear();
}

}  // namespace oplens::http
