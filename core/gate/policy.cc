#include "core/gate/policy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/base/json_document.h"
#include "core/base/json_fields.h"

namespace oplens {
namespace {

using nlohmann::json;

std::string Text(const json& value, string_view key) {
  if (!value.is_string() || value.get_ref<const std::string&>().empty()) {
    ThrowMalformed("\"", key, "\": expected text, found ", value.is_string() ? "none" : value.type_name());
  }
  return value;
}

std::vector<std::string> Texts(const json& object, const char* key) {
  std::vector<std::string> texts;
  for (const json& item : ArrayAt(object, key)) texts.push_back(Text(item, key));
  return texts;
}

uint64_t Count(const json& value, string_view key) {
  constexpr double kPastLargest = 0x1p64;
  if (value.is_number_unsigned()) return value;
  const double number = value.is_number() ? value.get<double>() : -1;  // People write 5e6.
  if (number < 0 || number >= kPastLargest || number != std::floor(number)) {
    ThrowMalformed("\"", key, "\": expected a whole number, found ", value.dump().substr(0, 40));
  }
  return static_cast<uint64_t>(number);
}

// A misspelt forbidden op would let every model pass, so a bare name must be in some catalog.
void CheckOpExists(string_view pattern) {
  if (absl::EndsWith(pattern, "*") || absl::StartsWith(pattern, "custom.")) return;
  std::vector<string_view> names;
  const string_view bare = pattern.substr(pattern.rfind('.') + 1);
  for (const string_view dialect : Dialect::Names()) {
    for (const auto& [domain, name] : Dialect::Get(dialect).OpNames()) {
      if (absl::EqualsIgnoreCase(name, bare)) return;
      names.push_back(name);
    }
  }
  const std::string suggestion = DidYouMean(bare, names);
  ThrowMalformed(
      "\"forbidden_ops\": no op \"", pattern, "\"",
      suggestion.empty() ? absl::StrCat("; write a custom or private op as \"custom.", bare, "\"") : suggestion);
}

ElementType ElementTypeNamed(const std::string& name) {
  if (const std::optional<ElementType> type = ParseElementType(absl::AsciiStrToLower(name))) return *type;
  std::vector<string_view> names;
  for (const ElementInfo& info : kElementTypes) names.push_back(info.name);
  ThrowMalformed("\"forbidden_types\": no element type \"", name, "\"", DidYouMean(name, names));
}

Policy::Exception ParseException(const json& entry) {
  ExpectKeys(entry, {"reason", "backend", "rule", "op", "node", "origin"});
  const auto text = [&](const char* key) { return entry.contains(key) ? Text(entry[key], key) : ""; };
  Policy::Exception exception{text("reason"), text("backend"), text("rule"), text("op"), text("node"), text("origin")};
  if (exception.reason.empty()) ThrowMalformed("it needs a \"reason\"");
  if ((exception.rule + exception.op + exception.node + exception.origin).empty()) {
    ThrowMalformed(R"(it needs a "rule", "op", "node" or "origin")");
  }
  return exception;
}

absl::StatusOr<Policy> FromJson(const json& document) {
  std::vector<string_view> keys = {"$schema",       "description",     "backends",       "exceptions",
                                   "forbidden_ops", "forbidden_types", "same_signature", "max_partitions"};
  for (const ModelMeasure& measure : ModelMeasures()) keys.push_back(measure.key);
  ExpectKeys(document, keys);

  Policy policy{.backends = Texts(document, "backends"), .forbidden_ops = Texts(document, "forbidden_ops")};
  std::ranges::for_each(policy.forbidden_ops, CheckOpExists);
  for (const std::string& name : Texts(document, "forbidden_types"))
    policy.forbidden_types.push_back(ElementTypeNamed(name));
  for (const json& entry : ArrayAt(document, "exceptions")) {
    const auto exception = CatchStatus([&]() -> absl::StatusOr<Policy::Exception> { return ParseException(entry); });
    OPLENS_RETURN_IF_ERROR(About(absl::StrCat("exception ", policy.exceptions.size() + 1), exception.status()));
    policy.exceptions.push_back(*exception);
  }
  if (const auto same = document.find("same_signature"); same != document.end()) {
    if (!same->is_boolean()) ThrowMalformed("\"same_signature\": expected true or false");
    policy.same_signature = *same;
  }
  if (document.contains("max_partitions")) policy.max_partitions = Count(document["max_partitions"], "max_partitions");
  for (const ModelMeasure& measure : ModelMeasures()) {
    const auto limit = document.find(std::string(measure.key));
    if (limit != document.end()) policy.limits.emplace_back(&measure, Count(*limit, measure.key));
  }
  return policy;
}

}  // namespace

absl::StatusOr<Policy> Policy::Parse(string_view text, string_view file) {
  absl::StatusOr<Policy> policy = CatchStatus([&] { return FromJson(ParseJsonDocument(text)); });
  OPLENS_RETURN_IF_ERROR(About(file, policy.status()));
  return policy;
}

bool NamesOp(string_view pattern, const Model& model, const Op& op) {
  for (const Dialect* dialect = &model.dialect(); dialect; dialect = dialect->base()) {
    absl::ConsumePrefix(&pattern, absl::StrCat(dialect->name(), "."));
  }
  if (op.domain != kEmptyString && !absl::ConsumePrefix(&pattern, absl::StrCat(model[op.domain], "."))) {
    absl::ConsumePrefix(&pattern, "custom.");
  }
  if (!op.schema) absl::ConsumePrefix(&pattern, "custom.");
  return absl::ConsumeSuffix(&pattern, "*") ? absl::StartsWithIgnoreCase(model[op.name], pattern)
                                            : absl::EqualsIgnoreCase(model[op.name], pattern);
}

}  // namespace oplens
