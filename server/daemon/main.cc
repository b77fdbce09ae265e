#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "server/daemon/daemon.h"

namespace oplens {
namespace {

// Declares options under the heading last given, each also settable as OPLENSD_NAME.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Heading(const char* heading) { app_.option_defaults()->group(heading); }
  void Switch(const char* name, bool& target, const char* help) { InEnvironment(app_.add_flag(name, target, help)); }
  template <typename T>
  CLI::Option* Value(const char* name, const char* value_name, T& target, const char* help) {
    return InEnvironment(app_.add_option(name, target, help))->type_name(value_name);
  }
  void Count(const char* name, uint32_t& target, const char* help) {
    Value(name, "N", target, help)->check(CLI::Range(1, INT32_MAX).description(""))->capture_default_str();
  }
  template <typename T>
  CLI::Option* Size(const char* name, T& target, const char* help) {
    const bool is_round = target % 1'000'000'000 == 0;
    return Value(name, "SIZE", target, help)
        ->transform(CLI::AsSizeValue(true).description(""))
        ->default_str(is_round ? absl::StrCat(target / 1'000'000'000, "GB") : absl::StrCat(target >> 20, "MiB"));
  }

 private:
  static CLI::Option* InEnvironment(CLI::Option* option) {
    return option->envname("OPLENSD_" +
                           absl::AsciiStrToUpper(absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}})));
  }

  CLI::App& app_;
};

void DeclareModels(Flags& flags, DaemonOptions& options) {
  flags.Heading("Models");
  flags.Value("--root", "DIR", options.roots, "A folder whose models may be read; repeat for more");
  flags.Value("--store", "DIR", options.store, "A folder to keep uploads in");
  flags.Value("--profiles", "DIR", options.profiles, "A folder of backend profiles (.json) to offer; repeat for more");
}

void DeclareAccess(Flags& flags, DaemonOptions& options) {
  AccessOptions& access = options.access;
  flags.Heading("Access");
  flags.Value("--listen", "HOST:PORT", options.listen, "Port 0 picks a free one")->capture_default_str();
  flags.Value("--tls-cert", "FILE", access.tls_cert, "The server's certificate chain, as PEM");
  flags.Value("--tls-key", "FILE", access.tls_key, "Its private key");
  flags.Value("--tokens", "FILE", access.tokens, "Bearer tokens, one a line: read-only|read-write HOLDER TOKEN");
  flags.Value("--client-ca", "FILE", access.client_ca, "Let clients with a certificate from this authority read");
  flags.Value("--client-writer", "NAME", access.client_writers, "Let this common name also write; repeat for more");
  flags.Switch("--insecure", options.insecure, "Listen beyond loopback even without TLS and authentication");
}

void DeclareLimits(Flags& flags, DaemonOptions& options) {
  Limits& limits = options.limits;
  flags.Heading("Limits");
  flags.Size("--memory-budget", limits.memory_bytes, "Memory above the idle size; 0 for no budget");
  flags.Size("--store-budget", options.store_limits.budget_bytes, "Past this, uploads without a name expire");
  flags.Size("--max-upload", options.store_limits.upload_bytes, "One model, with its side files");
  flags.Size("--max-request", options.request_bytes, "One message")
      ->check(CLI::Range(1'000'000, INT32_MAX).description(""));
  flags.Count("--max-nodes", limits.model.nodes, "In one model");
  flags.Count("--max-loads", limits.loads, "Large files read at once, and as many small ones");
  flags.Count("--max-uploads", limits.uploads, "At once");
  flags.Count("--max-watches", limits.watches, "At once");
  flags.Count("--max-calls", options.calls, "At once; each may take a thread");
}

void DeclareOperations(Flags& flags, DaemonOptions& options) {
  flags.Heading("Operations");
  flags.Value("--metrics", "HOST:PORT", options.metrics, "Serve /metrics and /healthz over plain HTTP");
  flags.Switch("--insecure-metrics", options.insecure_metrics, "Allow that beyond loopback");
  flags.Value("--log-level", "LEVEL", options.log_level, "The least level of call to log, on standard error")
      ->check(CLI::IsMember({"info", "warning", "error", "off"}))
      ->capture_default_str();
  flags.Value("--drain-delay", "SECONDS", options.drain_delay_seconds, "After SIGTERM, take calls for this long")
      ->capture_default_str();
  flags.Value("--drain-timeout", "SECONDS", options.drain_timeout_seconds, "Then give running calls this long")
      ->capture_default_str();
}

int Fail(string_view message) {
  std::cerr << "oplensd: " << message << '\n';
  return 2;
}

int Main(int argc, char** argv) {
  CLI::App app("Serves oplens.v1.InspectorService over gRPC.", "oplensd");
  app.set_version_flag("--version", "oplensd " OPLENS_VERSION);
  app.set_config("--config", "", "Read options from lines such as: store = \"/var/lib/oplens\"")->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.footer("Example:\n  oplensd --listen 127.0.0.1:50051 --root models/ --store uploads/");
  DaemonOptions options;
  Flags flags(app);
  for (const auto declare : {DeclareModels, DeclareAccess, DeclareLimits, DeclareOperations}) declare(flags, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return Fail(absl::StrCat(error.what(), "; see `oplensd --help`"));
  }
  const absl::Status status = RunDaemon(options);
  return status.ok() ? 0 : Fail(status.message());
}

}  // namespace
}  // namespace oplens

int main(int argc, char** argv) { return oplens::Main(argc, argv); }
