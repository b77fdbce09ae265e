#include "server/daemon/daemon.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <grpc/grpc.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/resource.h>

#include <csignal>
#include <future>
#include <thread>

#include "oplens/address.h"
#include "server/daemon/access_control.h"
#include "server/daemon/log.h"
#include "server/daemon/metrics.h"
#include "server/daemon/reflection.h"
#include "server/http/connect.h"
#include "server/http/viewer_page.h"
#include "server/service/grpc_service.h"
#include "server/service/inspector_methods.h"
#include "server/service/process_settings.h"

namespace oplens {
namespace {

using std::chrono::seconds;

// Blocked here, the signals stay blocked in every later thread, and reach only `sigwait`.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void PrepareProcess() {
  // A closed log or a limit on file sizes is an error to report, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Each loaded model and each connection holds a descriptor.
  if (rlimit files; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  TuneProcess();
}

absl::StatusOr<std::unique_ptr<Resources>> OpenResources(const DaemonOptions& options) {
  std::shared_ptr<Store> store;
  if (!options.store.empty()) {
    const auto opened = Store::Open(options.store, options.store_limits);
    OPLENS_RETURN_IF_ERROR(About(options.store, opened.status()));
    store = *opened;
  }
  OPLENS_TRY(locator, Locator::UnderRoots(options.roots, store));
  // Half of the calls that streams cannot take are kept for models that are in memory.
  Limits limits = options.limits;
  limits.waiting = (options.calls - limits.uploads - limits.watches) / 2;
  auto resources = std::make_unique<Resources>(std::move(locator), limits);
  for (const std::string& folder : options.profiles) OPLENS_RETURN_IF_ERROR(resources->backends.AddFolder(folder));
  return resources;
}

void SetTransportLimits(grpc::ServerBuilder& builder, const DaemonOptions& options) {
  constexpr int kStreamsPerConnection = 100;
  constexpr int kWindowBytes = 2 << 20;
  constexpr int kSpareThreads = 16;
  grpc::ResourceQuota quota;
  quota.Resize(size_t{64} * options.request_bytes);  // For all requests that are still arriving.
  // A reply that its client does not read keeps a thread after its handler has ended. The others poll and refuse.
  quota.SetMaxThreads(static_cast<int>(std::min<int64_t>(int64_t{options.calls} + kSpareThreads, INT32_MAX)));
  builder.SetResourceQuota(quota)
      .SetMaxReceiveMessageSize(static_cast<int>(options.request_bytes))
      .AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kStreamsPerConnection)
      // Left to size its own windows, gRPC buffers tens of megabytes of an upload that outruns the disk.
      .AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0)
      .AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes)
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)  // Or a second server would silently share the port.
      // A client that has vanished gives up its threads within 80 seconds.
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000)
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000)
      .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)
      .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
}

// /metrics, and /healthz for the probes that cannot speak gRPC over TLS.
void AnswerProbe(http::Exchange& exchange, const Metrics& metrics, bool is_healthy) {
  constexpr char kText[] = "text/plain; version=0.0.4; charset=utf-8";
  if (exchange.path() == "/metrics") return exchange.Send(200, kText, metrics.Text());
  if (exchange.path() != "/healthz") return exchange.Send(404, kText, "there are /metrics and /healthz\n");
  exchange.Send(is_healthy ? 200 : 503, kText, is_healthy ? "SERVING\n" : "NOT_SERVING\n");
}

absl::StatusOr<std::unique_ptr<http::Server>> ServeHttp(const DaemonOptions& options, const Dispatcher& dispatcher) {
  const http::ServerOptions server{.address = options.http,
                                   .tls_cert = options.access.tls_cert,
                                   .tls_key = options.access.tls_key,
                                   .client_ca = options.access.client_ca,
                                   .most_connections = options.calls};
  OPLENS_TRY(address, HostPort::Parse(options.http));
  http::AllowedCallers allowed{options.http_hosts, options.http_origins};
  allowed.hosts.push_back(address.host);
  return http::Server::Start(server, [allowed, &options, &dispatcher](http::Exchange& exchange) {
    if (!allowed.Admit(exchange)) return;
    const string_view page = absl::StripPrefix(exchange.path(), "/");
    if (exchange.method() == "GET" && page == "subject") return exchange.Send(200, "application/json", "{}");
    if (exchange.method() == "GET" && !absl::StrContains(page, '/')) return http::SendPageFile(exchange, page);
    http::AnswerCall(exchange, exchange.path(), options.request_bytes,
                     std::bind_front(&Dispatcher::Serve, &dispatcher));
  });
}

void Drain(grpc::Server& server, http::Server* web, Resources& resources, const std::atomic<int>& running,
           const DaemonOptions& options) {
  server.GetHealthCheckService()->Shutdown();
  LogEvent("stopping");
  std::this_thread::sleep_for(seconds(options.drain_delay_seconds));  // For proxies to notice.
  resources.stopping = true;
  const auto deadline = std::chrono::system_clock::now() + seconds(options.drain_timeout_seconds);
  const auto stopped = std::async(std::launch::async, [&] { server.Shutdown(deadline); });
  [[maybe_unused]] const auto web_stopped = std::async(std::launch::async, [&] { web ? web->Stop(deadline) : void(); });
  // gRPC would also wait for idle clients, which may not read their connections for many seconds. The last replies get
  // a second to leave.
  for (bool was_idle = running == 0; stopped.wait_for(seconds(1)) != std::future_status::ready;
       was_idle = running == 0) {
    if (was_idle && running == 0) grpc_server_cancel_all_calls(server.c_server());
  }
}

}  // namespace

absl::Status RunDaemon(const DaemonOptions& options) {
  OPLENS_RETURN_IF_ERROR(options.Check());
  const sigset_t stop_signals = BlockStopSignals();
  PrepareProcess();
  StartLog(options.log_level);
  OPLENS_TRY(address, HostPort::Parse(options.listen));
  OPLENS_TRY(access, AccessControl::Load(options.access));
  OPLENS_TRY(resources, OpenResources(options));

  Metrics metrics(*resources);
  std::atomic<bool> is_healthy = false;
  std::unique_ptr<http::Server> probes;
  if (!options.metrics.empty()) {
    const auto answer = [&](http::Exchange& exchange) { AnswerProbe(exchange, metrics, is_healthy); };
    OPLENS_TRY(started, http::Server::Start({.address = options.metrics}, answer));
    probes = std::move(started);
    LogEvent("metrics on " + probes->address());
  }
  std::atomic<int> running = 0;
  Hooks hooks;
  hooks.identify = [&](const Stream& stream) {
    ++running;
    return access.Identify(stream);
  };
  hooks.observe = [&](const CallRecord& call) {
    LogCall(call);
    if (!options.metrics.empty()) metrics.Count(call);
    --running;
  };
  std::vector<Method> methods = InspectorMethods();
  std::ranges::copy(ReflectionMethods(), std::back_inserter(methods));
  const Dispatcher dispatcher(*resources, methods, hooks);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  SetTransportLimits(builder, options);
  int port = 0;
  builder.AddListeningPort(options.listen, access.credentials(), &port);
  GrpcService service(dispatcher, options.calls);
  const std::unique_ptr<grpc::Server> server = service.Start(builder);
  if (!server) {
    return absl::UnavailableError(absl::StrCat(options.listen, ": cannot listen there; is the port in use",
                                               options.access.tls_cert.empty() ? "?" : ", or a PEM file not valid?"));
  }
  // Left to itself, the server's destructor would wait for a watch for ever.
  const absl::Cleanup stop = [&] { server->Shutdown(std::chrono::system_clock::now()); };
  server->GetHealthCheckService()->SetServingStatus("oplens.v1.InspectorService", true);
  std::unique_ptr<http::Server> web;
  if (!options.http.empty()) {
    OPLENS_TRY(started, ServeHttp(options, dispatcher));
    web = std::move(started);
    LogEvent("http on " + web->address());
  }
  is_healthy = true;
  LogEvent(absl::StrCat("listening on ", address.host, ":", port));

  int signal = 0;
  sigwait(&stop_signals, &signal);
  is_healthy = false;
  Drain(*server, web.get(), *resources, running, options);
  return absl::OkStatus();
}

}  // namespace oplens
