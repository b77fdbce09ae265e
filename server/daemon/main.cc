#include <CLI/CLI.hpp>
#include <iostream>

#include "server/daemon/daemon.h"

int main(int argc, char** argv) {
  oplens::DaemonOptions options;
  CLI::App app("Serves oplens.v1.InspectorService over gRPC.", "oplensd");
  app.set_version_flag("--version", "oplensd " OPLENS_VERSION);
  app.add_option("--listen", options.listen, "A loopback address; port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--root", options.roots, "A folder whose models may be read; repeat for more")
      ->type_name("DIR")
      ->required();
  app.add_option("--profiles", options.profiles, "A folder of backend profiles (.json) to offer; repeat for more")
      ->type_name("DIR");
  app.add_option("--log-level", options.log_level, "The least level to log, on standard error")
      ->check(CLI::IsMember({"info", "warning", "error", "off"}))
      ->capture_default_str();
  app.footer("Example:\n  oplensd --listen 127.0.0.1:50051 --root models/");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const absl::Status status = oplens::RunDaemon(options);
  if (!status.ok()) std::cerr << "oplensd: " << status.message() << '\n';
  return status.ok() ? 0 : 2;
}
