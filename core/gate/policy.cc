#include "core/gate/policy.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/base/json_fields.h"
#include "core/catalog/name_lookup.h"

namespace oplens {
namespace {

using nlohmann::json;

// Empty text would match anything, or nothing, without a word.
std::vector<std::string> NamesAt(const json& object, const char* key) {
  std::vector<std::string> names = TextsAt(object, key);
  if (std::ranges::count(names, "") > 0) ThrowMalformed("\"", key, "\" cannot hold empty text");
  return names;
}

std::string NameAt(const json& object, const char* key) {
  std::string name = TextAt(object, key);
  if (name.empty() && Member(object, key)) ThrowMalformed("\"", key, "\" cannot be empty");
  return name;
}

std::optional<uint64_t> CountAt(const json& object, string_view key) {
  const json* value = Member(object, std::string(key).c_str());
  if (!value) return std::nullopt;
  const int64_t number = WholeNumber(*value).value_or(-1);
  if (number < 0) {
    ThrowMalformed("\"", key, "\": expected a whole number, found ", ToUtf8(value->dump().substr(0, 40)));
  }
  return number;
}

Policy::Exception ParseException(const json& entry) {
  ExpectKeys(entry, {"reason", "backend", "rule", "op", "node", "origin"});
  Policy::Exception exception{NameAt(entry, "reason"), NameAt(entry, "backend"), NameAt(entry, "rule"),
                              NameAt(entry, "op"),     NameAt(entry, "node"),    NameAt(entry, "origin")};
  if (exception.reason.empty()) ThrowMalformed("it needs a \"reason\"");
  if ((exception.rule + exception.op + exception.node + exception.origin).empty()) {
    ThrowMalformed(R"(it needs a "rule", "op", "node" or "origin")");
  }
  return exception;
}

}  // namespace

std::vector<string_view> Policy::Keys() {
  std::vector<string_view> keys = {"$schema",        "description",     "backends",       "exceptions",
                                   "forbidden_ops",  "forbidden_types", "same_signature", "max_partitions",
                                   "allow_fallback", "firmware_ops"};
  for (const ModelMeasure& measure : ModelMeasures()) keys.push_back(measure.key);
  keys.emplace_back("overrides");
  return keys;
}

Policy Policy::FromJson(const json& document) {
  ExpectKeys(document, Keys());
  Policy policy{.backends = NamesAt(document, "backends"),
                .forbidden_ops = NamesAt(document, "forbidden_ops"),
                .allow_fallback = FlagAt(document, "allow_fallback").value_or(false),
                .same_signature = FlagAt(document, "same_signature").value_or(false),
                .max_partitions = CountAt(document, "max_partitions")};
  if (Member(document, "firmware_ops")) policy.firmware_ops = NamesAt(document, "firmware_ops");
  for (const std::string& name : NamesAt(document, "forbidden_types")) {
    const absl::StatusOr<ElementType> type = FindElementType(name);
    if (!type.ok()) ThrowMalformed("\"forbidden_types\": ", type.status().message());
    policy.forbidden_types.push_back(*type);
  }
  for (const json& entry : ArrayAt(document, "exceptions")) {
    Within(absl::StrCat("exception ", policy.exceptions.size() + 1),
           [&] { policy.exceptions.push_back(ParseException(entry)); });
  }
  for (const ModelMeasure& measure : ModelMeasures()) {
    if (const auto most = CountAt(document, measure.key)) policy.limits.emplace_back(&measure, *most);
  }
  return policy;
}

absl::Status CheckOpPattern(string_view pattern, const Model& model) {
  if (absl::EndsWith(pattern, "*") || absl::StrContains(absl::StrCat(".", pattern), ".custom."))
    return absl::OkStatus();
  if (std::ranges::any_of(model.ops(), [&](OpId op) { return NamesOp(pattern, model, model[op]); })) {
    return absl::OkStatus();
  }
  const absl::StatusOr<const Dialect*> named = Dialect::Find(pattern.substr(0, pattern.find('.')));
  const Dialect& dialect = named.ok() ? **named : model.dialect();
  const string_view bare = pattern.substr(pattern.rfind('.') + 1);
  std::vector<string_view> names;
  for (const auto& [domain, name] : dialect.OpNames()) {
    if (absl::EqualsIgnoreCase(name, bare)) return absl::OkStatus();
    names.push_back(name);
  }
  const std::string guess = DidYouMean(bare, names);
  return absl::InvalidArgumentError(absl::StrCat(
      dialect.name(), " has no op \"", bare, "\"",
      guess.empty()
          ? absl::StrCat("; write a custom op as \"custom.", bare, "\", and another format's as \"FORMAT.", bare, "\"")
          : guess));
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
