#include "server/daemon/daemon.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "server/daemon/listen_address.h"
#include "server/service/inspector_service.h"

namespace oplens {
namespace {

constexpr std::chrono::seconds kDrainTime(10);

// Quoted and escaped, so that no name can forge a line.
std::string Quoted(string_view text) {
  constexpr size_t kLongest = 512;
  std::string quoted;
  AppendJsonString(quoted, text.substr(0, kLongest));
  return quoted;
}

void LogCall(const CallRecord& call) {
  const auto level = absl::IsInternal(call.status) ? spdlog::level::err : spdlog::level::info;
  if (!spdlog::should_log(level)) return;
  spdlog::log(level, "method={} model={} code={} ms={:.3f}{}", std::string(call.method), Quoted(call.model),
              absl::StatusCodeToString(call.status.code()),
              std::chrono::duration<double, std::milli>(call.duration).count(),
              call.status.ok() ? "" : " error=" + Quoted(call.status.message()));
}

// Blocked here, the signals stay blocked in every later thread, and reach only `sigwait`.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

absl::Status RunDaemon(const DaemonOptions& options) {
  const sigset_t stop_signals = BlockStopSignals();
  spdlog::set_default_logger(spdlog::stderr_logger_mt("oplensd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(options.log_level));

  OPLENS_TRY(address, ListenAddress::Parse(options.listen));
  if (!address.is_loopback) {
    return absl::InvalidArgumentError(
        absl::StrCat(options.listen, ": oplensd has no access control, so it listens on loopback addresses only"));
  }
  OPLENS_TRY(locator, Locator::UnderRoots(options.roots));
  Resources resources(std::move(locator));
  for (const std::string& folder : options.profiles) OPLENS_RETURN_IF_ERROR(resources.backends.AddFolder(folder));
  const std::unique_ptr<grpc::Service> service = MakeInspectorService(resources, {.observe = LogCall});

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  int port = 0;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port)
          .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)  // Or a second server would silently share the port.
          .RegisterService(service.get())
          .BuildAndStart();
  if (!server)
    return absl::UnavailableError(absl::StrCat(options.listen, ": cannot listen there; is the port in use?"));
  server->GetHealthCheckService()->SetServingStatus("oplens.v1.InspectorService", true);
  spdlog::info("listening on {}:{}", address.host, port);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  server->GetHealthCheckService()->Shutdown();
  resources.stopping = true;
  server->Shutdown(std::chrono::system_clock::now() + kDrainTime);
  return absl::OkStatus();
}

}  // namespace oplens
