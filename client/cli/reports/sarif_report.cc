#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "client/cli/reports/gate_reports.h"
#include "oplens/digest.h"
#include "server/local/model_files.h"

namespace oplens::cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Relative to the current folder if it lies there, since that is how a forge finds a file.
std::string UriOf(const fs::path& path) {
  std::error_code ignored;
  fs::path shown = path.lexically_normal();
  if (const fs::path inside = shown.lexically_relative(fs::current_path(ignored));
      !inside.empty() && *inside.begin() != "..") {
    shown = inside;
  }
  std::string uri = shown.is_absolute() ? "file://" : "";
  for (const char c : shown.native()) {
    const bool is_plain = absl::ascii_isalnum(c) || absl::StrContains("-._~/", c);
    uri += is_plain ? std::string(1, c) : absl::StrFormat("%%%02X", static_cast<unsigned char>(c));
  }
  return uri;
}

// A trace has the paths of the machine that exported the model. The same file is the one here with the longest ending
// in common. An installed package's file is no file of this repository, whatever it is called.
fs::path SourceHere(const std::string& recorded) {
  fs::path path = fs::path(absl::StrReplaceAll(recorded, {{"\\", "/"}})).lexically_normal();
  if (absl::StrContains(path.native(), "/site-packages/") || absl::StrContains(path.native(), "/dist-packages/"))
    return path;
  std::error_code ignored;
  for (string_view ending = path.native(); !ending.empty();
       ending.remove_prefix(std::min(ending.find('/'), ending.size() - 1) + 1)) {
    if (ending[0] != '/' && !absl::StartsWith(ending, "..") && fs::is_regular_file(std::string(ending), ignored))
      return std::string(ending);
  }
  return path;
}

json PlaceIn(const std::string& uri, int line) {
  return {{"physicalLocation", {{"artifactLocation", {{"uri", uri}}}, {"region", {{"startLine", line}}}}}};
}

// SARIF reads brackets as links and braces as placeholders.
json PlainMessage(string_view text) {
  std::string printable;
  AppendPrintable(printable, text);
  return {
      {"text", absl::StrReplaceAll(printable, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}})}};
}

class SarifWriter {
 public:
  json ResultOf(const v1::CheckedModel& model, const v1::Finding& finding) {
    // Without the backend's release, so that an alert outlives an upgrade.
    const std::string backend = finding.check().substr(0, finding.check().find('@'));
    const std::string rule =
        finding.check() == finding.rule() ? finding.rule() : absl::StrCat(backend, "/", finding.rule());
    const size_t index = rule_positions_.try_emplace(rule, rule_positions_.size()).first->second;
    if (index == rules_.size()) rules_.push_back({{"id", rule}, {"shortDescription", PlainMessage(rule)}});
    const std::string identity =
        absl::StrCat(model.model(), "\n", rule, "\n", finding.node().empty() ? finding.message() : finding.op(), "\n",
                     finding.name());
    json result = {{"ruleId", rule},
                   {"ruleIndex", index},
                   {"level", finding.standing() == v1::STANDING_FAILED ? "error" : "note"},
                   {"message", PlainMessage(model.has_error() ? finding.message()
                                                              : absl::StrCat(model.model(), ", ", NodeText(finding),
                                                                             ": ", DetailsText(finding)))},
                   {"partialFingerprints", {{"oplensFinding/v1", Sha256().Add(identity).Finish()}}}};
    AddPlaces(model.model(), finding, result);
    if (finding.standing() == v1::STANDING_FAILED) return result;
    const bool is_accepted = finding.standing() == v1::STANDING_ACCEPTED;
    result["suppressions"].push_back(
        {{"kind", "external"},
         {"status", "accepted"},
         {"justification", is_accepted ? finding.accepted_because() : "in the baseline too"}});
    return result;
  }

  const json& rules() const { return rules_; }

 private:
  void AddPlaces(const std::string& model, const v1::Finding& finding, json& result) {
    json in_model = PlaceIn(UriOf(WithoutMember(model)), 1);
    if (!finding.node().empty()) {
      in_model["logicalLocations"].push_back({{"name", finding.name()},
                                              {"fullyQualifiedName", absl::StrCat(model, " ", finding.node())},
                                              {"kind", "member"}});
    }
    const auto in_source = std::ranges::find_if(
        finding.origins(), [](const v1::Origin& origin) { return !origin.file().empty() && origin.line() > 0; });
    if (in_source == finding.origins().end()) return result["locations"].push_back(std::move(in_model));
    const auto [uri, is_new] = uris_.try_emplace(in_source->file());
    if (is_new) uri->second = UriOf(SourceHere(in_source->file()));
    result["locations"].push_back(PlaceIn(uri->second, in_source->line()));
    result["relatedLocations"].push_back(std::move(in_model));
  }

  json rules_ = json::array();
  std::map<std::string, size_t> rule_positions_;
  std::map<std::string, std::string> uris_;  // By the path that a trace has.
};

}  // namespace

void WriteSarifReport(Terminal& out, const v1::CheckReport& report, bool) {
  const auto text = [](const json& value) { return value.dump(-1, ' ', true, json::error_handler_t::replace); };
  SarifWriter writer;
  out.buffer() +=
      R"({"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"results":[)";
  for (bool is_first = true; const v1::CheckedModel& model : report.models()) {
    for (const v1::Finding& finding : model.result().findings()) {
      absl::StrAppend(&out.buffer(), std::exchange(is_first, false) ? "\n" : ",\n",
                      text(writer.ResultOf(model, finding)));
      out.FlushIfFull();
    }
  }
  const json tool = {{"driver", {{"name", "oplens"}, {"rules", writer.rules()}}}};
  absl::StrAppend(&out.buffer(), "\n],\"tool\":", text(tool), "}]}\n");
}

}  // namespace oplens::cli
