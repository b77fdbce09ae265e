#include "core/support/loading/check_values.h"

#include <absl/strings/match.h>

#include "core/base/json_fields.h"
#include "core/base/suggestion.h"
#include "core/catalog/name_lookup.h"
#include "core/catalog/roles.h"
#include "core/support/facts/wording.h"

namespace oplens {
namespace {

// Text is quoted, so that "true" can be told from true.
std::string Quoted(const Literal::Item& value) {
  const string_view quote = std::holds_alternative<std::string>(value) ? "\"" : "";
  return absl::StrCat(quote, DatumText(ToDatum(value)), quote);
}

std::vector<const Dialect*> DialectsOf(const Profile& profile) {
  std::vector<const Dialect*> dialects;
  for (const string_view format : profile.AllFormats()) dialects.push_back(&Dialect::Get(format));
  if (!profile.lowers_to.empty()) dialects.push_back(&Dialect::Get(profile.lowers_to));
  return dialects;
}

// A custom op may have any name, so only a near miss of another op's is an error.
void CheckOpName(const Profile& profile, string_view name) {
  std::vector<string_view> known;
  for (const Dialect* dialect : DialectsOf(profile)) {
    for (const auto& [domain, op] : dialect->OpNames()) known.push_back(op);
  }
  const auto is_listed = [&](const std::string& op) { return absl::EndsWith(op, absl::StrCat(".", name)); };
  if (name.empty() || std::ranges::count(known, name) > 0 || std::ranges::any_of(profile.ops, is_listed)) return;
  const std::string guess = DidYouMean(name.substr(name.rfind('.') + 1), known);
  if (!guess.empty()) ThrowMalformed("unknown op \"", name, "\"", guess);
}

void CheckClass(const Profile& profile, string_view name) {
  absl::Status status;
  for (const Dialect* dialect : DialectsOf(profile)) {
    status = CheckClassExists(*dialect, name);
    if (status.ok()) return;
  }
  ThrowMalformed(status.message());
}

void CheckText(const Profile& profile, const Fact& fact, string_view text) {
  constexpr string_view kFactsOfOps[] = {"op", "producer_op", "consumer_ops"};
  if (fact.gives == Gives::kElementType) ExpectAmong("type", text, ElementTypeNames());
  if (fact.gives == Gives::kNativeType) ExpectAmong("type", text, profile.TypeNames());
  if (!fact.choices.empty()) ExpectAmong(fact.name, text, fact.choices);
  if (fact.name == "format") ExpectAmong("format", text, Dialect::Names());
  if (std::ranges::count(kFactsOfOps, fact.name) > 0) CheckOpName(profile, text);
}

void CheckFactValue(const Profile& profile, const Measure& measure, Relation relation, const Literal::Item& value) {
  const Fact& fact = *measure.fact;
  const Gives gives = measure.Has(Key::kReduce) ? Gives::kNumber : fact.gives;
  const auto expect = [&](bool fits, string_view kind) {
    if (!fits) ThrowMalformed("the fact \"", fact.name, "\" is never ", Quoted(value), ": it gives ", kind);
  };
  if (gives == Gives::kAnything) return;
  if (gives == Gives::kBool) return expect(std::holds_alternative<bool>(value), "true or false");
  if (gives == Gives::kNumber || gives == Gives::kNumbers)
    return expect(std::holds_alternative<double>(value), "a number");
  expect(std::holds_alternative<std::string>(value), "text");
  if (relation != Relation::kStartsWith) CheckText(profile, fact, std::get<std::string>(value));
}

// What an attribute can hold, in any of the ops that have it.
struct AttributeRange {
  void Add(const Dialect& dialect, const OpSchema& op, const AttributeSchema& attribute) {
    using enum AttributeKind;
    const AttributeKind kind = attribute.kind;
    if (kind == kBool || kind == kInt || kind == kUint || kind == kFloat || kind == kDouble) {
      any_number = true;
      return;
    }
    const auto members =
        kind == kType || kind == kTensor ? ElementTypeNames() : EnumMembers(dialect, op, attribute.name);
    any_text |= members.empty();
    texts.insert(texts.end(), members.begin(), members.end());
  }

  bool any_number = false;
  bool any_text = false;
  std::vector<string_view> texts;
};

}  // namespace

bool PicksByRole(const Measure& measure) {
  const Literal* picks = measure.Has(Key::kAt) ? measure.Setting(Key::kAt) : measure.Setting(Key::kSkip);
  return picks && !picks->items.empty() && std::holds_alternative<std::string>(picks->items[0]);
}

void CheckAttributeValue(std::span<const NamedOp> ops, string_view attribute, const Literal::Item& value) {
  AttributeRange range;
  for (const NamedOp& op : ops) {
    for (const OpSchema& version : op.versions) {
      if (const AttributeSchema* declared = version.FindAttribute(attribute))
        range.Add(*op.dialect, version, *declared);
    }
  }
  const bool has_text = range.any_text || !range.texts.empty();
  if (!has_text && !range.any_number) return;  // A custom op's, of which nothing is known.
  const std::string* text = std::get_if<std::string>(&value);
  if (text ? range.any_text || std::ranges::count(range.texts, string_view(*text)) > 0 : range.any_number) return;
  const string_view kind = has_text ? ": it is text" : ": it is a number";
  const std::string choices = SuggestOrList(text ? *text : "", range.texts);
  ThrowMalformed("the attribute \"", attribute, "\" is never ", Quoted(value), choices.empty() ? kind : choices);
}

void CheckFits(const Profile& profile, std::span<const NamedOp> ops, bool is_for_all, const Measure& measure) {
  const Fact& fact = *measure.fact;
  const auto check_record = [&](const Dialect& dialect) {
    const nlohmann::json* records = dialect.Setting("records");
    if (dialect.name() == profile.lowers_to ||
        (records && std::count(records->begin(), records->end(), std::string(fact.needs_record))))
      return;
    ThrowMalformed("the fact \"", fact.name, "\" cannot be told for ", dialect.name(), " models, which have no ",
                   fact.needs_record);
  };
  if (!fact.needs_record.empty()) {
    for (const string_view format : is_for_all ? profile.AllFormats() : std::vector<string_view>())
      check_record(Dialect::Get(format));
    for (const NamedOp& op : is_for_all ? ops.first(0) : ops) check_record(*op.dialect);
  }

  const bool needs_layout = fact.takes != Takes::kNode && PicksByRole(measure);
  if (!needs_layout && fact.needs_any_role.empty()) return;
  const auto lacks_roles = [&](const NamedOp& op) {
    const OpSchema* schema = op.versions.empty() ? nullptr : &op.versions.back();
    if (needs_layout) return !FindRole(schema, "layout") && !(op.dialect && op.dialect->Setting("layout"));
    return std::ranges::none_of(fact.needs_any_role, [&](string_view role) { return FindRole(schema, role); });
  };
  const auto lacking = std::ranges::find_if(ops, lacks_roles);
  if (is_for_all ? !std::ranges::all_of(ops, lacks_roles) : lacking == ops.end()) return;
  ThrowMalformed(needs_layout ? "an axis cannot be picked by its role"
                              : absl::StrCat("the fact \"", fact.name, "\" cannot be told"),
                 " for ", is_for_all ? "any listed op" : lacking->name);
}

void CheckTestValues(const Profile& profile, std::span<const NamedOp> ops, const Test& test) {
  const Fact& fact = *test.measure.fact;
  if (fact.names == Names::kClass) CheckClass(profile, test.measure.name);
  for (const Comparison& comparison : test.comparisons) {
    const Literal* literal = std::get_if<Literal>(&comparison.limit);
    if (!literal) continue;
    for (const Literal::Item& value : literal->items) {
      CheckFactValue(profile, test.measure, comparison.relation, value);
      if (fact.gives == Gives::kAnything && fact.names == Names::kAttribute && !test.measure.Has(Key::kReduce) &&
          comparison.relation != Relation::kStartsWith) {
        CheckAttributeValue(ops, test.measure.name, value);
      }
    }
  }
}

}  // namespace oplens
