#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>
#include <span>

#include "server/daemon/daemon.h"

namespace oplens {
namespace {

constexpr char kAccessHeading[] = "Access";

// CLI11 knows the units, but takes only whole numbers of them.
std::string InBytes(const std::string& size) {
  const size_t digits = std::min(size.find_first_not_of("0123456789."), size.size());
  std::string unit = "1" + size.substr(digits);
  double number = 0;
  double unit_bytes = 0;
  const bool is_valid = absl::SimpleAtod(size.substr(0, digits), &number) && CLI::AsSizeValue(true)(unit).empty();
  if (!is_valid || !absl::SimpleAtod(unit, &unit_bytes) || number * unit_bytes >= 0x1p63) {
    throw CLI::ValidationError(absl::StrCat("\"", size, "\" is not a size such as 500MB or 1.5GiB"));
  }
  // A small size must not become 0, which means no limit.
  return absl::StrCat(std::max<int64_t>(std::llround(number * unit_bytes), number > 0));
}

// An unset variable in a script or a template gives an empty value, which must not pass for leaving a guard out. CLI11
// takes it for that in several ways, so each source is looked at here.
void RefuseEmptyAccessSettings(const CLI::App& app, std::span<char*> arguments) {
  const auto refuse = [](const std::string& setting) { throw CLI::ValidationError(setting, "the value is empty"); };
  const CLI::Option* config = app.get_config_ptr();
  std::vector<CLI::ConfigItem> items;
  if (config->count() > 0 && !config->as<std::string>().empty()) {
    items = app.get_config_formatter()->from_file(config->as<std::string>());
  }
  for (const CLI::Option* option : app.get_options()) {
    if (option != config && option->get_group() != kAccessHeading) continue;
    const std::string name = option->get_name();
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i] == name + "=" || (i > 0 && arguments[i - 1] == name && !*arguments[i])) refuse(name);
    }
    if (const char* value = std::getenv(option->get_envname().c_str()); value && !*value) refuse(option->get_envname());
    for (const CLI::ConfigItem& item : items) {
      const bool is_empty = item.inputs.empty() || std::ranges::count(item.inputs, "") > 0;
      if (is_empty && item.name == option->get_single_name()) refuse(config->as<std::string>() + ": " + item.name);
    }
    if (std::ranges::count(option->results(), "") > 0 && option != config) refuse(name);
  }
}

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
        ->transform(InBytes)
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
  flags.Heading(kAccessHeading);
  flags.Value("--listen", "HOST:PORT", options.listen, "Port 0 picks a free one")->capture_default_str();
  flags.Value("--http", "HOST:PORT", options.http, "Also serve the API as JSON, and the viewer");
  flags.Value("--http-host", "NAME", options.http_hosts, "A name by which it may be reached; repeat for more");
  flags.Value("--http-origin", "ORIGIN", options.http_origins, "Let this site's pages call it; repeat for more");
  flags.Value("--tls-cert", "FILE", access.tls_cert, "The server's certificate chain, as PEM");
  flags.Value("--tls-key", "FILE", access.tls_key, "Its private key");
  flags.Value("--tokens", "FILE", access.tokens,
              "Bearer tokens, one a line: read-only|read-weights|read-write HOLDER TOKEN");
  flags.Value("--client-ca", "FILE", access.client_ca, "Let clients with a certificate from this authority read");
  flags.Value("--client-weights-reader", "NAME", access.client_weight_readers,
              "Let this common name also read weights; repeat for more");
  flags.Value("--client-writer", "NAME", access.client_writers, "Let this common name also write; repeat for more");
  flags.Switch("--insecure", options.insecure, "Listen beyond loopback even without TLS and authentication");
}

void DeclareLimits(Flags& flags, DaemonOptions& options) {
  Limits& limits = options.limits;
  flags.Heading("Limits");
  flags.Size("--memory-budget", limits.memory_bytes, "Memory above the idle size; 0 for no limit");
  flags.Size("--store-budget", options.store_limits.budget_bytes,
             "Past this, uploads without a name expire; 0 for no limit");
  flags.Size("--max-upload", options.store_limits.upload_bytes, "One model, with its side files; 0 for no limit");
  flags.Size("--max-request", options.request_bytes, "One message")
      ->check(CLI::Range(1'000'000, INT32_MAX).description(""));
  flags.Count("--max-nodes", limits.model.nodes, "In one model");
  flags.Count("--max-loads", limits.loads, "Large files read at once, and as many small ones");
  flags.Count("--max-uploads", limits.uploads, "At once");
  flags
      .Value("--stall-timeout", "SECONDS", limits.stall_seconds,
             "End an upload that sends nothing for this long; 0 for no limit")
      ->capture_default_str();
  flags.Count("--max-watches", limits.watches, "Watches and loans at once");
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
  CLI::App app("Serves oplens.v1.InspectorService over gRPC and HTTP.", "oplensd");
  app.set_version_flag("--version", "oplensd " OPLENS_VERSION);
  app.set_config("--config", "", "Read options from lines such as: store = \"/var/lib/oplens\"")->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.footer("Example:\n  oplensd --listen 127.0.0.1:50051 --root models/ --store uploads/");
  DaemonOptions options;
  Flags flags(app);
  for (const auto declare : {DeclareModels, DeclareAccess, DeclareLimits, DeclareOperations}) declare(flags, options);
  try {
    app.parse(argc, argv);
    RefuseEmptyAccessSettings(app, {argv, argv + argc});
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
