#include "server/daemon/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace oplens {
namespace {

// Quoted and escaped, so that no text can forge a line.
void AppendField(std::string& line, string_view key, string_view text) {
  constexpr size_t kLongest = 512;
  if (text.empty()) return;
  absl::StrAppend(&line, " ", key, "=");
  AppendJsonString(line, text.substr(0, kLongest));
}

spdlog::level::level_enum LevelOf(const CallRecord& call) {
  if (absl::IsInternal(call.status) || absl::IsDataLoss(call.status)) return spdlog::level::err;
  // The command line asks about each local path before it uploads, so that refusal is routine.
  const bool is_denied = absl::IsPermissionDenied(call.status) && call.method != "ResolveModel";
  const bool is_refused = is_denied || absl::IsUnauthenticated(call.status) || absl::IsResourceExhausted(call.status);
  return is_refused ? spdlog::level::warn : spdlog::level::info;
}

}  // namespace

void StartLog(const std::string& level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("calls"));
  const auto events = spdlog::stderr_logger_mt("events");
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
  if (level != "off") events->set_level(spdlog::level::info);
}

void LogEvent(const std::string& sentence) { spdlog::get("events")->info(sentence); }

void LogCall(const CallRecord& call) {
  const spdlog::level::level_enum level = LevelOf(call);
  if (!spdlog::should_log(level)) return;
  std::string line = absl::StrCat("method=", call.method, " code=", absl::StatusCodeToString(call.status.code()),
                                  " us=", call.duration / std::chrono::microseconds(1));
  AppendField(line, "caller", call.caller);
  AppendField(line, "model", call.model);
  AppendField(line, "error", call.status.message());
  spdlog::log(level, line);
}

}  // namespace oplens
