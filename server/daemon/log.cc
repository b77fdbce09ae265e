#include "server/daemon/log.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

namespace oplens {
namespace {

// Standard error, written at most ten times a second unless flushed: a write for each line would cost a quarter of a
// warm call.
class BatchingSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  ~BatchingSink() override { flush(); }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    constexpr size_t kMostBytes = 64 << 10;
    formatter_->format(message, lines_);
    if (lines_.size() < kMostBytes && message.time < next_write_) return;
    next_write_ = message.time + std::chrono::milliseconds(100);
    flush_();
  }

  void flush_() override {
    std::fwrite(lines_.data(), 1, lines_.size(), stderr);
    lines_.clear();
  }

  spdlog::memory_buf_t lines_;
  spdlog::log_clock::time_point next_write_;
};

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
  const auto sink = std::make_shared<BatchingSink>();
  const auto events = std::make_shared<spdlog::logger>("events", sink);
  spdlog::register_logger(events);
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("calls", sink));
  spdlog::flush_every(std::chrono::seconds(1));
  spdlog::flush_on(spdlog::level::warn);
  events->flush_on(spdlog::level::info);
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
  events->set_level(spdlog::level::info);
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
  if (call.access == Access::kWrite) spdlog::default_logger_raw()->flush();  // A crash must not hide who changed what.
}

}  // namespace oplens
