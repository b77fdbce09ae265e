#include "client/cli/trace_file.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/base/text.h"

namespace oplens::cli {
namespace {

using nlohmann::json;

class Kernels {
 public:
  void Add(string_view name, string_view op, string_view node, string_view provider, double microseconds) {
    constexpr size_t kMostBytes = 3'500'000;  // They must fit in one request.
    constexpr size_t kOverhead = 24;
    if (!std::isfinite(microseconds) || microseconds < 0)
      ThrowMalformed("the time of \"", ToUtf8(name), "\" is not a duration");
    const auto [entry, is_new] = positions_.try_emplace(absl::StrCat(name, "\n", node, "\n", provider), list_.size());
    if (is_new) {
      bytes_ += entry->first.size() + op.size() + kOverhead;
      if (bytes_ > kMostBytes) ThrowMalformed("the names of its kernels pass the limit of 3.5 MB");
      v1::KernelTime& kernel = list_.emplace_back();
      kernel.set_name(ToUtf8(name));
      kernel.set_op(ToUtf8(op));
      kernel.set_node(ToUtf8(node));
      kernel.set_provider(ToUtf8(provider));
    }
    list_[entry->second].set_microseconds(list_[entry->second].microseconds() + microseconds);
  }

  std::vector<v1::KernelTime>& list() { return list_; }

 private:
  absl::flat_hash_map<std::string, size_t> positions_;
  std::vector<v1::KernelTime> list_;
  size_t bytes_ = 0;
};

std::string TextIn(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// onert writes its numbers as text.
double NumberIn(const json& object, const char* key) {
  const auto found = object.find(key);
  if (found != object.end() && found->is_number()) return found->get<double>();
  double number = 0;
  return absl::SimpleAtod(TextIn(object, key), &number) ? number : NAN;
}

class ChromeTrace {
 public:
  explicit ChromeTrace(Kernels& kernels) : kernels_(kernels) {}

  void Read(std::istream& file) {
    constexpr int kDeepest = 64;
    const int event_depth = file.peek() == '[' ? 1 : 2;  // A bare list, or the list in `traceEvents`.
    const auto visit = [&](int depth, json::parse_event_t step, json& parsed) {
      if (depth > kDeepest) ThrowMalformed("it nests more than ", kDeepest, " deep");
      if (step != json::parse_event_t::object_end || depth != event_depth) return true;
      AddEvent(parsed);
      return false;  // Drops the event.
    };
    try {
      const json emptied = json::parse(file, visit);
    } catch (const json::exception& error) {
      ThrowMalformed("it is cut off, or not valid JSON: ", ToUtf8(error.what()));
    }
  }

 private:
  void AddEvent(const json& event) {
    const std::string name = TextIn(event, "name");
    if (string_view kernel = name; absl::ConsumeSuffix(&kernel, "_kernel_time")) {  // ONNX Runtime's.
      const json& arguments = event.contains("args") ? event["args"] : event;
      return kernels_.Add(kernel, TextIn(arguments, "op_name"), "", TextIn(arguments, "provider"),
                          NumberIn(event, "dur"));
    }
    // onert begins and ends "@3 Conv2D" on the thread "$0 sess, #0 model $1 subg, cpu".
    static const RE2 kOperation(R"(@(\d+) (.*))"), kThread(R"(.*\$(\d+) subg, (.*))");
    const std::string thread = TextIn(event, "tid"), phase = TextIn(event, "ph");
    std::string index, op, graph, backend;
    if (!RE2::FullMatch(name, kOperation, &index, &op) || !RE2::FullMatch(thread, kThread, &graph, &backend)) return;
    if (phase == "B") begun_[thread + name] = NumberIn(event, "ts");
    if (const auto begun = begun_.find(thread + name); phase == "E" && begun != begun_.end()) {
      kernels_.Add("", op, absl::StrCat(graph, ":", index), backend, NumberIn(event, "ts") - begun->second);
      begun_.erase(begun);
    }
  }

  Kernels& kernels_;
  absl::flat_hash_map<std::string, double> begun_;
};

// Split at tabs if there are any, or else at commas that are not in quotes.
std::vector<std::string> Fields(string_view line) {
  const char separator = absl::StrContains(line, '\t') ? '\t' : ',';
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == separator && !is_quoted) {
      fields.emplace_back();
    } else if (line[i] != '"') {
      fields.back() += line[i];
    } else if (is_quoted && line.substr(i + 1, 1) == "\"") {
      fields.back() += line[++i];
    } else {
      is_quoted = !is_quoted;
    }
  }
  for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
  return fields;
}

// The "Run Order" tables of LiteRT's benchmark_model, as text or CSV. Its other tables repeat those, or time the start.
class LiteRtProfile {
 public:
  explicit LiteRtProfile(Kernels& kernels) : kernels_(kernels) {}

  void AddLine(const std::string& line) {
    static const RE2 kSubgraph(R"(Subgraph \(index: (\d+))");
    if (RE2::PartialMatch(line, kSubgraph, &graph_)) return;
    if (absl::StrContains(line, "Primary graph")) graph_ = "0";
    if (absl::StrContains(line, "=====")) {
      in_run_order_ = absl::StrContains(line, "Run Order");
      columns_.clear();
    } else if (in_run_order_ && columns_.empty()) {
      columns_ = Fields(line);
      for (std::string& name : columns_)
        name = absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"[", ""}, {"]", ""}, {"_", " "}});
    } else if (in_run_order_ && !absl::StripAsciiWhitespace(line).empty()) {
      AddRow(Fields(line));
    }
  }

  // A delegate that reports its own kernels is also listed as a whole.
  void Finish() {
    std::vector<v1::KernelTime>& list = kernels_.list();
    if (std::ranges::none_of(list, [](const auto& it) { return absl::StartsWith(it.name(), "Delegate/"); })) return;
    std::erase_if(list, [](const auto& it) { return !it.node().empty() && absl::StrContains(it.op(), "Delegate"); });
  }

 private:
  void AddRow(const std::vector<std::string>& row) {
    const auto cell = [&](string_view column) -> string_view {
      const size_t position = std::ranges::find(columns_, column) - columns_.begin();
      return position < row.size() ? string_view(row[position]) : "";
    };
    double milliseconds = 0, calls = 1;
    if (!absl::SimpleAtod(cell("avg ms"), &milliseconds) || !absl::SimpleAtod(cell("times called"), &calls)) return;
    static const RE2 kOperator(R"(\[.*\]:(\d+))");  // Its results, and its index.
    std::string index;
    const bool is_operator = RE2::FullMatch(row.back(), kOperator, &index);
    kernels_.Add(row.back(), cell("node type"), is_operator ? absl::StrCat(graph_, ":", index) : "", "",
                 1000 * milliseconds * std::max(calls, 1.0));
  }

  Kernels& kernels_;
  std::string graph_ = "0";
  bool in_run_order_ = false;
  std::vector<std::string> columns_;
};

// Rows of a node, a time and optionally a provider. A heading may give the unit.
class PlainTable {
 public:
  explicit PlainTable(Kernels& kernels) : kernels_(kernels) {}

  // False if it is neither a row nor the heading.
  bool AddLine(const std::string& line) {
    static const RE2 kAddress(R"(\d+:\d+)"),
        kUnit(R"((?i)(?:^|[^a-z])(ns|nanos|ms|millis|s|sec)(?:econds?|onds?)?(?:[^a-z]|$))");
    if (absl::StripAsciiWhitespace(line).empty()) return true;
    const std::vector<std::string> row = Fields(line);
    const bool is_first = !std::exchange(has_started_, true);
    if (row.size() < 2) return false;
    if (double time = 0; absl::SimpleAtod(row[1], &time)) {
      const bool is_address = RE2::FullMatch(row[0], kAddress);
      kernels_.Add(is_address ? "" : row[0], "", is_address ? row[0] : "", row.size() > 2 ? row[2] : "", time * scale_);
      return true;
    }
    if (std::string unit; is_first && RE2::PartialMatch(row[1], kUnit, &unit)) {
      const char first = absl::ascii_tolower(unit.front());
      scale_ = first == 'n' ? 1e-3 : first == 'm' ? 1e3 : 1e6;
    }
    return is_first;
  }

 private:
  Kernels& kernels_;
  bool has_started_ = false;
  double scale_ = 1;
};

void ReadLines(std::istream& file, Kernels& kernels) {
  PlainTable table(kernels);
  std::optional<LiteRtProfile> profile;
  size_t number = 0, first_bad = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (absl::StrContains(line, "Operator-wise Profiling Info")) {
      kernels = {};
      profile.emplace(kernels);
    } else if (profile) {
      profile->AddLine(line);
    } else if (first_bad == 0 && !table.AddLine(line)) {
      first_bad = number;
    }
  }
  if (profile) return profile->Finish();
  if (first_bad > 0) ThrowMalformed("it is no profile of a known runtime, and line ", first_bad, " is not NODE,TIME");
}

}  // namespace

absl::StatusOr<std::vector<v1::KernelTime>> ReadTrace(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || (file.peek(), file.bad())) return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  Kernels kernels;
  const absl::Status status = CatchStatus([&] {
    if (file.peek() == 0xEF) file.ignore(3);  // A spreadsheet's byte order mark.
    const int first = (file >> std::ws).peek();
    first == '[' || first == '{' ? ChromeTrace(kernels).Read(file) : ReadLines(file, kernels);
    return kernels.list().empty() ? absl::InvalidArgumentError("it holds no times of kernels") : absl::OkStatus();
  });
  OPLENS_RETURN_IF_ERROR(About(path, status));
  return std::move(kernels.list());
}

}  // namespace oplens::cli
