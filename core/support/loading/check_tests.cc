// The names and values in a profile's tests, against the catalog.
#include <absl/strings/match.h>

#include "core/catalog/roles.h"
#include "core/support/loading/profile_reader.h"

namespace oplens {
namespace {

// Text is quoted, so that "true" can be told from true.
std::string Quoted(const Literal::Item& value) {
  const string_view quote = std::holds_alternative<std::string>(value) ? "\"" : "";
  return absl::StrCat(quote, DatumText(ToDatum(value)), quote);
}

std::vector<string_view> DialectsOf(const Profile& profile) {
  std::vector<string_view> dialects = profile.AllFormats();
  if (!profile.lowers_to.empty()) dialects.emplace_back(profile.lowers_to);
  return dialects;
}

// A custom op may have any name, so only a near miss of another op's is an error.
void CheckOpName(const Profile& profile, string_view name) {
  std::vector<string_view> known;
  for (const string_view dialect : DialectsOf(profile)) {
    for (const auto& [domain, op] : Dialect::Get(dialect).OpNames()) known.push_back(op);
  }
  const auto is_listed = [&](const std::string& op) { return absl::EndsWith(op, absl::StrCat(".", name)); };
  if (name.empty() || std::ranges::count(known, name) > 0 || std::ranges::any_of(profile.ops, is_listed)) return;
  const std::string guess = DidYouMean(name.substr(name.rfind('.') + 1), known);
  if (!guess.empty()) ThrowMalformed("unknown op \"", name, "\"", guess);
}

}  // namespace

TestReader::TestReader(const Profile& profile, const Selector& selector, bool has_each)
    : profile_(profile), is_for_all_(selector.all_listed), has_each_(has_each) {
  if (is_for_all_) return;
  for (const std::string& op : selector.ops) ops_.push_back(OrThrow(FindQualifiedOp(op)));
}

// Looking up all listed ops is slow, so it waits until a test needs them.
std::span<const NamedOp> TestReader::ops() {
  if (!is_for_all_ || !ops_.empty()) return ops_;
  for (const string_view op : profile_.ListedOps()) ops_.push_back(FindQualifiedOp(op).value_or(NamedOp{}));
  return ops_;
}

void TestReader::CheckPart(OpPart part, string_view name) {
  if (is_for_all_) return ExpectPart(ops(), part, name, "no listed op has an");
  for (const NamedOp& op : ops_) {
    const bool is_custom = op.versions.empty() && part == OpPart::kAttribute;  // It may have any.
    if (!is_custom) ExpectPart({&op, 1}, part, name, absl::StrCat(op.name, " has no"));
  }
}

void TestReader::CheckName(const Measure& measure) {
  const Names names = measure.fact->names;
  if (measure.name.empty() != (names == Names::kNothing)) {
    ThrowMalformed("the fact \"", measure.fact->name, measure.name.empty() ? "\" needs a" : "\" takes no", " \"name\"");
  }
  if (names == Names::kAttribute) CheckPart(OpPart::kAttribute, measure.name);
  if (names == Names::kBound) FindByName("bound", std::array{"begin", "end"}, measure.name, std::identity());
  if (names == Names::kFold) FindByName("fold", profile_.fold_names, measure.name, std::identity());
  if (names == Names::kOption) FindByName("option", std::views::keys(profile_.options), measure.name, std::identity());
  if (names != Names::kClass) return;
  absl::Status status;
  for (const string_view dialect : DialectsOf(profile_)) {
    status = CheckClassExists(Dialect::Get(dialect), measure.name);
    if (status.ok()) return;
  }
  ThrowMalformed(status.message());
}

// The catalog must have what the measure needs: for each of the ops, or under "*" for at least one.
void TestReader::CheckFits(const Measure& measure) {
  const Fact& fact = *measure.fact;
  const auto check_record = [&](const Dialect& dialect) {
    const std::string needed(fact.details.needs_record);
    const json* records = needed.empty() ? nullptr : dialect.Setting("records");
    if (needed.empty() || dialect.name() == profile_.lowers_to) return;
    if (records && std::count(records->begin(), records->end(), needed) > 0) return;
    ThrowMalformed("the fact \"", fact.name, "\" cannot be told for ", dialect.name(), " models, which have no ",
                   needed);
  };
  if (is_for_all_) {
    for (const string_view format : profile_.AllFormats()) check_record(Dialect::Get(format));
  } else {
    for (const NamedOp& op : ops_) check_record(*op.dialect);
  }

  const Literal* picks = measure.Setting(measure.Has(Key::kAt) ? Key::kAt : Key::kSkip);
  const bool needs_layout = fact.takes != Takes::kNode && picks && !picks->items.empty() &&
                            std::holds_alternative<std::string>(picks->items[0]);
  if (!needs_layout && fact.details.needs_any_role.empty()) return;
  const auto lacks_roles = [&](const NamedOp& op) {
    const OpSchema* schema = op.versions.empty() ? nullptr : &op.versions.back();
    if (needs_layout) return !FindRole(schema, "layout") && !(op.dialect && op.dialect->Setting("layout"));
    return std::ranges::none_of(fact.details.needs_any_role, [&](string_view role) { return FindRole(schema, role); });
  };
  const auto lacking = std::ranges::find_if(ops(), lacks_roles);
  if (is_for_all_ ? !std::ranges::all_of(ops(), lacks_roles) : lacking == ops().end()) return;
  ThrowMalformed(needs_layout ? "an axis cannot be picked by its role"
                              : absl::StrCat("the fact \"", fact.name, "\" cannot be told"),
                 " for ", is_for_all_ ? "any listed op" : lacking->name);
}

void TestReader::CheckValue(const Measure& measure, Relation relation, const Literal::Item& value) {
  const Fact& fact = *measure.fact;
  const Gives gives = measure.Has(Key::kReduce) ? Gives::kNumber : fact.gives;
  const auto expect = [&](bool fits, string_view kind) {
    if (!fits) ThrowMalformed("the fact \"", fact.name, "\" is never ", Quoted(value), ": it gives ", kind);
  };
  if (gives == Gives::kBool) return expect(std::holds_alternative<bool>(value), "true or false");
  if (gives <= Gives::kNumbers) return expect(std::holds_alternative<double>(value), "a number");
  expect(gives == Gives::kAnything || std::holds_alternative<std::string>(value), "text");
  if (relation == Relation::kStartsWith) return;
  if (fact.names == Names::kAttribute) return CheckAttributeValue(ops(), measure.name, value);
  const string_view text = ToDatum(value).text;
  if (gives == Gives::kElementType) ExpectAmong("type", text, ElementTypeNames());
  if (gives == Gives::kNativeType) ExpectAmong("type", text, profile_.TypeNames());
  if (!fact.details.choices.empty()) ExpectAmong(fact.name, text, fact.details.choices);
  if (fact.name == "format") ExpectAmong("format", text, Dialect::Names());
  if (fact.name == "op" || fact.name == "producer_op" || fact.name == "consumer_ops") CheckOpName(profile_, text);
}

void CheckAttributeValue(std::span<const NamedOp> ops, string_view attribute, const Literal::Item& value) {
  const AttributeRange range = RangeOf(ops, attribute);
  const bool has_text = range.any_text || !range.texts.empty();
  if (!has_text && !range.any_number) return;  // A custom op's, of which nothing is known.
  const std::string* text = std::get_if<std::string>(&value);
  if (text ? range.any_text || std::ranges::count(range.texts, string_view(*text)) > 0 : range.any_number) return;
  const string_view kind = has_text ? ": it is text" : ": it is a number";
  const std::string choices = SuggestOrList(text ? *text : "", range.texts);
  ThrowMalformed("the attribute \"", attribute, "\" is never ", Quoted(value), choices.empty() ? kind : choices);
}

}  // namespace oplens
