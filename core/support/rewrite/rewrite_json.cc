// Reads a profile's rewrites, folds and lowerings.
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/support/loading/profile_reader.h"
#include "core/support/rewrite/rewrite_kinds.h"
#include "core/validation/fault.h"

namespace oplens {
namespace {

void ReadFolds(ProfileReader& reader) {
  // A fold's tests may name a later one.
  std::vector<std::string>& names = reader.profile.fold_names;
  for (const json& fold : ArrayAt(reader.document, "folds")) {
    ExpectKeysOf(fold, "fold");
    const std::string name = TextAt(fold, "name");
    if (name.empty()) ThrowMalformed("a fold needs a \"name\"");
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    if (names.size() > CHAR_BIT) ThrowMalformed("folds may have at most ", CHAR_BIT, " different names");
  }
  for (const json& object : ArrayAt(reader.document, "folds")) {
    const std::string name = TextAt(object, "name");
    Within(absl::StrCat("fold \"", name, "\""), [&] {
      Fold& fold = reader.profile.folds.emplace_back();
      reader.ReadSelector(object, fold);
      fold.bit = 1 << (std::ranges::find(names, name) - names.begin());
      fold.taken = FlagAt(object, "taken").value_or(false);
    });
  }
}

std::vector<Rewrite::Link> LinksAt(ProfileReader& reader, const json& object, const char* key) {
  constexpr size_t kMostLinks = 16;
  if (ArrayAt(object, key).size() > kMostLinks) ThrowMalformed("\"", key, "\" may have at most ", kMostLinks, " nodes");
  std::vector<Rewrite::Link> links;
  for (const json& link : ArrayAt(object, key)) {
    ExpectKeysOf(link, "link");
    reader.ReadSelector(link, links.emplace_back());
    links.back().is_optional = FlagAt(link, "optional").value_or(false);
  }
  return links;
}

NewAttributes AttributesAt(TestReader& tests, const json& object) {
  NewAttributes made;
  for (const auto& [name, value] : ObjectAt(object, "attributes")) {
    std::vector<Measure>& measures = made.emplace_back(name, std::vector<Measure>()).second;
    for (const json& measure : ArrayAt(object["attributes"], name.c_str()))
      measures.push_back(tests.ReadMeasure(measure));
  }
  return made;
}

void ReadRewrite(ProfileReader& reader, const json& object) {
  Rewrite& rewrite = reader.profile.rewrites.emplace_back();
  rewrite.kind = &FindByName("kind of rewrite", RewriteKinds(), TextAt(object, "do"));
  std::vector<string_view> keys = {"id",   "do",    "ops", "except", "when", "if_taken", "if_faults", "if_shapes_given",
                                   "says", "source"};
  for (string_view key : absl::StrSplit(rewrite.kind->keys, ' ', absl::SkipEmpty())) {
    if (absl::ConsumeSuffix(&key, "!") && !object.contains(std::string(key))) ThrowMalformed("needs \"", key, "\"");
    keys.push_back(key);
  }
  ExpectKeys(object, keys);
  TestReader tests = reader.ReadSelector(object, rewrite, false);
  rewrite.id = TextAt(object, "id");
  rewrite.says = TextAt(object, "says");
  rewrite.source = reader.ReadSource(object);
  rewrite.if_taken = FlagAt(object, "if_taken").value_or(false);
  rewrite.if_shapes_given = FlagAt(object, "if_shapes_given").value_or(false);
  rewrite.if_faults = TextsAt(object, "if_faults");
  for (const std::string& kind : rewrite.if_faults) FindByName("kind of fault", FaultKinds(), kind);
  rewrite.any_inputs = ChoiceAt(object, "inputs", {"constant", "any"}) == 1;
  rewrite.before = LinksAt(reader, object, "before");
  rewrite.after = LinksAt(reader, object, "after");
  if (Member(object, "into")) rewrite.into = reader.Qualify(TextAt(object, "into"));
  rewrite.attributes = AttributesAt(tests, object);
  rewrite.from = ElementAt(object, "from");
  rewrite.to = ElementAt(object, "to");
  rewrite.type_of = TextsAt(object, "type_of");
}

Lowering::Step ReadStep(const Profile& profile, TestReader& tests, const json& object) {
  const auto operands_at = [&](const char* key) {
    std::vector<Lowering::Operand> operands;
    for (const std::string& text : TextsAt(object, key)) {
      const bool is_type = profile.HasNativeType(text) || ParseElementType(text);
      operands.push_back(is_type ? Lowering::Operand(text) : tests.ReadOperand(text));
    }
    return operands;
  };
  if (!object.is_string()) ExpectKeysOf(object, "step");
  Lowering::Step step{object.is_string() ? object.get<std::string>() : TextAt(object, "op"), object.is_object(),
                      operands_at("in"), operands_at("out"), AttributesAt(tests, object)};
  const NamedOp op = OrThrow(FindNamedOp(Dialect::Get(profile.lowers_to), step.op));
  for (const auto& [name, measures] : step.attributes) {
    if (!op.versions.empty()) ExpectPart({&op, 1}, OpPart::kAttribute, name, absl::StrCat(op.name, " has no"));
  }
  return step;
}

void ReadLowering(ProfileReader& reader, const json& object) {
  ExpectKeysOf(object, "lowering");
  if (reader.profile.lowers_to.empty()) ThrowMalformed("the profile needs \"lowers_to\", the dialect of the new nodes");
  if (!Member(object, "to")) ThrowMalformed("needs \"to\"");
  Lowering lowering;
  TestReader tests = reader.ReadSelector(object, lowering);
  lowering.role = static_cast<Lowering::Role>(ChoiceAt(object, "role", {"main", "before", "after"}));
  for (const json& step : ArrayAt(object, "to")) lowering.steps.push_back(ReadStep(reader.profile, tests, step));
  reader.profile.lowerings.push_back(std::move(lowering));
}

}  // namespace

void ReadRewrites(ProfileReader& reader) {
  constexpr size_t kMostRewrites = 256;  // Each may go through the whole model.
  ReadFolds(reader);
  if (ArrayAt(reader.document, "rewrites").size() > kMostRewrites)
    ThrowMalformed("at most ", kMostRewrites, " rewrites");
  reader.ForEachById("rewrites", "rewrite", [&](const json& object) { ReadRewrite(reader, object); });
  for (const json& lowering : ArrayAt(reader.document, "lowerings")) {
    Within(absl::StrCat("lowering ", reader.profile.lowerings.size() + 1), [&] { ReadLowering(reader, lowering); });
  }
}

}  // namespace oplens
