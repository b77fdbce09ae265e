#include "core/base/json_document.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include <nlohmann/json.hpp>
#include <tuple>

#include "core/base/status.h"

namespace oplens {

using nlohmann::json;

json ParseJsonDocument(string_view text) {
  constexpr int kMostNesting = 16;
  if (text.size() > kMostDocumentBytes) ThrowMalformed("is larger than the limit of ", kMostDocumentBytes, " bytes");
  if (absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF")) {
    ThrowMalformed("is saved as UTF-16; save it as UTF-8");
  }
  // The parser would let the last of two equal keys win, silently.
  std::vector<absl::flat_hash_set<std::string>> keys;
  const auto check = [&](int depth, json::parse_event_t event, json& parsed) {
    if (depth > kMostNesting) ThrowMalformed("is nested more than ", kMostNesting, " deep");
    if (event == json::parse_event_t::object_start) keys.emplace_back();
    if (event == json::parse_event_t::object_end) keys.pop_back();
    if (event == json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      ThrowMalformed("the key \"", parsed.get<std::string>(), "\" is given twice in one object");
    }
    return event == json::parse_event_t::object_start || event == json::parse_event_t::array_start ||
           event == json::parse_event_t::key;
  };
  try {
    // With a callback, the parser walks a list each time that it adds an object. So this pass keeps no value.
    std::ignore = json::parse(text.begin(), text.end(), check);
    return json::parse(text.begin(), text.end());
  } catch (const json::exception& error) {
    const string_view message = error.what();
    ThrowMalformed("is not JSON: ", ToUtf8(message.substr(message.find("] ") + 2, 200)));
  }
}

}  // namespace oplens
