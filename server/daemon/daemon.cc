#include "server/daemon/daemon.h"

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
#include "server/daemon/status_pages.h"
#include "server/service/call_loop.h"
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
  grpc::ResourceQuota quota;
  quota.Resize(size_t{64} * options.request_bytes);  // For all requests that are still arriving.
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

void Drain(grpc::Server& server, Resources& resources, const std::atomic<int>& running, const DaemonOptions& options) {
  server.GetHealthCheckService()->Shutdown();
  LogEvent("stopping");
  std::this_thread::sleep_for(seconds(options.drain_delay_seconds));  // For proxies to notice.
  resources.stopping = true;
  const auto deadline = std::chrono::system_clock::now() + seconds(options.drain_timeout_seconds);
  const auto stopped = std::async(std::launch::async, [&] { server.Shutdown(deadline); });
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
  StatusPages pages([&] { return metrics.Text(); });
  if (!options.metrics.empty()) {
    OPLENS_TRY(bound, pages.Listen(options.metrics));
    LogEvent("metrics on " + bound);
  }
  std::atomic<int> running = 0;
  Hooks hooks;
  hooks.admit = [&](const grpc::ServerContext& context, Access wanted, string_view& caller) {
    ++running;
    return access.Admit(context, wanted, caller);
  };
  hooks.observe = [&](const CallRecord& call) {
    LogCall(call);
    if (!options.metrics.empty()) metrics.Count(call);
    --running;
  };
  std::vector<Method> methods = InspectorMethods();
  methods.push_back(ReflectionMethod());
  const Dispatcher dispatcher(*resources, methods, hooks);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  SetTransportLimits(builder, options);
  int port = 0;
  builder.AddListeningPort(options.listen, access.credentials(), &port);
  const CallLoop loop(builder, options.calls, std::bind_front(&Dispatcher::Serve, &dispatcher));
  grpc::Server* server = loop.server();
  if (!server) {
    return absl::UnavailableError(absl::StrCat(options.listen, ": cannot listen there; is the port in use",
                                               options.access.tls_cert.empty() ? "?" : ", or a PEM file not valid?"));
  }
  server->GetHealthCheckService()->SetServingStatus("oplens.v1.InspectorService", true);
  pages.set_healthy(true);
  LogEvent(absl::StrCat("listening on ", address.host, ":", port));

  int signal = 0;
  sigwait(&stop_signals, &signal);
  pages.set_healthy(false);
  Drain(*server, *resources, running, options);
  return absl::OkStatus();
}

}  // namespace oplens
