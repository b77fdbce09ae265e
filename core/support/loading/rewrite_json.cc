// Reads a profile's rewrites, folds and lowerings.
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/catalog/name_lookup.h"
#include "core/support/loading/profile_reader.h"
#include "core/support/loading/test_json.h"
#include "core/support/rewrite/rewrite_kinds.h"
#include "core/validation/fault.h"

namespace oplens {
namespace {

ElementType ElementAt(const nlohmann::json& object, const char* key) {
  if (!Member(object, key)) return ElementType::kUnknown;
  ExpectAmong("type", TextAt(object, key), ElementTypeNames());
  return ParseElementType(TextAt(object, key)).value_or(ElementType::kUnknown);
}

}  // namespace

void ProfileReader::ReadFolds() {
  std::vector<std::string>& names = profile_.fold_names;
  for (const json& fold : ArrayAt(document_, "folds")) {
    ExpectKeys(fold, {"name", "ops", "except", "when", "taken"});
    const std::string name = TextAt(fold, "name");
    if (name.empty()) ThrowMalformed("a fold needs a \"name\"");
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    if (names.size() > CHAR_BIT) ThrowMalformed("folds may have at most ", CHAR_BIT, " different names");
  }
  for (const json& object : ArrayAt(document_, "folds")) {
    const std::string name = TextAt(object, "name");
    Within(absl::StrCat("fold \"", name, "\""), [&] {
      Fold& fold = profile_.folds.emplace_back();
      ReadSelector(object, fold);
      fold.bit = 1 << (std::ranges::find(names, name) - names.begin());
      fold.taken = FlagAt(object, "taken").value_or(false);
    });
  }
}

void ProfileReader::ReadRewrites() {
  constexpr size_t kMostRewrites = 256;  // Each may go through the whole model.
  if (ArrayAt(document_, "rewrites").size() > kMostRewrites) ThrowMalformed("at most ", kMostRewrites, " rewrites");
  for (const json& object : ArrayAt(document_, "rewrites")) {
    const std::string id = TextAt(object, "id");
    if (id.empty()) ThrowMalformed("rewrite ", profile_.rewrites.size() + 1, " needs an \"id\"");
    if (std::ranges::count(profile_.rewrites, id, &Rewrite::id) > 0)
      ThrowMalformed("two rewrites have the id \"", id, "\"");
    Within(absl::StrCat("rewrite \"", id, "\""), [&] { ReadRewrite(object, profile_.rewrites.emplace_back()); });
  }
  for (const json& lowering : ArrayAt(document_, "lowerings")) {
    Within(absl::StrCat("lowering ", profile_.lowerings.size() + 1), [&] { ReadLowering(lowering); });
  }
}

void ProfileReader::ReadRewrite(const json& object, Rewrite& rewrite) {
  rewrite.kind = &FindByName("kind of rewrite", RewriteKinds(), TextAt(object, "do"));
  std::vector<string_view> keys = {"id",   "do",    "ops", "except", "when", "if_taken", "if_faults", "if_shapes_given",
                                   "says", "source"};
  for (string_view key : absl::StrSplit(rewrite.kind->keys, ' ', absl::SkipEmpty())) {
    if (absl::ConsumeSuffix(&key, "!") && !object.contains(std::string(key))) ThrowMalformed("needs \"", key, "\"");
    keys.push_back(key);
  }
  ExpectKeys(object, keys);
  ReadOptionalSelector(object, rewrite);
  rewrite.id = TextAt(object, "id");
  rewrite.says = TextAt(object, "says");
  rewrite.source = ReadSource(object, source_);
  rewrite.if_taken = FlagAt(object, "if_taken").value_or(false);
  rewrite.if_shapes_given = FlagAt(object, "if_shapes_given").value_or(false);
  rewrite.if_faults = TextsAt(object, "if_faults");
  for (const std::string& kind : rewrite.if_faults) FindByName("kind of fault", FaultKinds(), kind);
  rewrite.any_inputs = ChoiceAt(object, "inputs", {"constant", "any"}) == 1;
  rewrite.before = LinksAt(object, "before");
  rewrite.after = LinksAt(object, "after");
  if (Member(object, "into")) rewrite.into = Qualify(TextAt(object, "into"));
  rewrite.attributes = AttributesAt(object);
  rewrite.from = ElementAt(object, "from");
  rewrite.to = ElementAt(object, "to");
  rewrite.type_of = TextsAt(object, "type_of");
}

std::vector<Rewrite::Link> ProfileReader::LinksAt(const json& object, const char* key) {
  constexpr size_t kMostLinks = 16;
  if (ArrayAt(object, key).size() > kMostLinks) ThrowMalformed("\"", key, "\" may have at most ", kMostLinks, " nodes");
  std::vector<Rewrite::Link> links;
  for (const json& link : ArrayAt(object, key)) {
    ExpectKeys(link, {"ops", "except", "when", "optional"});
    ReadSelector(link, links.emplace_back());
    links.back().is_optional = FlagAt(link, "optional").value_or(false);
  }
  return links;
}

NewAttributes ProfileReader::AttributesAt(const json& object) const {
  NewAttributes made;
  const json* attributes = Member(object, "attributes");
  if (!attributes) return made;
  if (!attributes->is_object()) ThrowMalformed("\"attributes\" must be an object");
  for (const auto& [name, value] : attributes->items()) {
    std::vector<Measure>& measures = made.emplace_back(name, std::vector<Measure>()).second;
    for (const json& measure : ArrayAt(*attributes, name.c_str()))
      measures.push_back(ParseMeasure(measure, profile_, false));
  }
  return made;
}

std::vector<Lowering::Operand> ProfileReader::StepOperands(const json& step, const char* key) const {
  std::vector<Lowering::Operand> operands;
  for (std::string& text : TextsAt(step, key)) {
    if (profile_.HasNativeType(text) || ParseElementType(text)) {
      operands.emplace_back(std::move(text));
    } else {
      operands.emplace_back(ParseOperandRef(std::move(text)));
    }
  }
  return operands;
}

Lowering::Step ProfileReader::ReadStep(const json& object) const {
  if (object.is_string()) return {object.get<std::string>()};
  ExpectKeys(object, {"op", "in", "out", "attributes"});
  return {TextAt(object, "op"), true, StepOperands(object, "in"), StepOperands(object, "out"), AttributesAt(object)};
}

void ProfileReader::ReadLowering(const json& object) {
  ExpectKeys(object, {"ops", "when", "role", "to"});
  if (profile_.lowers_to.empty()) ThrowMalformed("the profile needs \"lowers_to\", the dialect of the new nodes");
  if (!Member(object, "to")) ThrowMalformed("needs \"to\"");
  Lowering lowering;
  ReadSelector(object, lowering);
  lowering.role = static_cast<Lowering::Role>(ChoiceAt(object, "role", {"main", "before", "after"}));
  for (const json& step : ArrayAt(object, "to")) lowering.steps.push_back(ReadStep(step));
  profile_.lowerings.push_back(std::move(lowering));
}

}  // namespace oplens
