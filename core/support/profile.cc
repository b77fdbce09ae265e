#include "core/support/profile.h"

#include "core/catalog/name_lookup.h"

namespace oplens {

bool ProfileInfo::Takes(const Dialect& format) const {
  return std::ranges::count(formats, format.name()) > 0 || (format.base() && Takes(*format.base()));
}

std::vector<string_view> ProfileInfo::AllFormats() const {
  std::vector<string_view> all(formats.begin(), formats.end());
  for (size_t i = 0; i < all.size(); ++i) {
    for (const string_view dialect : DialectsThatExtend(all[i])) {
      if (std::ranges::count(all, dialect) == 0) all.push_back(dialect);
    }
  }
  return all;
}

bool Profile::HasNativeType(string_view type) const {
  return std::ranges::any_of(native_types, [&](const NativeTypeRow& row) { return row.name == type; });
}

std::vector<string_view> Profile::TypeNames() const {
  std::vector<string_view> names = ElementTypeNames();
  for (const NativeTypeRow& row : native_types) names.emplace_back(row.name);
  return names;
}

bool Profile::Lists(string_view op) const {
  return ops.contains(op) || (kernels->HasAny(op) && !removed_ops.contains(op));
}

std::vector<string_view> Profile::ListedOps() const {
  std::set<string_view> listed(ops.begin(), ops.end());
  for (const string_view op : kernels->Ops()) {
    if (Lists(op)) listed.insert(op);
  }
  return {listed.begin(), listed.end()};
}

bool Profile::Uses(RuleId rule) const {
  if (rule == kVersionRule) return !versions.empty() || !opsets.empty();
  if (rule == kLoweringRule) return !lowerings.empty() || !rewrites.empty();
  return rule != kBodyRule || needs_bodies;
}

absl::InlinedVector<std::string, 2> OpKeys(const Model& model, const Op& op) {
  absl::InlinedVector<std::string, 2> keys;
  const string_view domain = model[op.domain];
  for (const Dialect* dialect = &model.dialect(op); dialect; dialect = dialect->base()) {
    keys.push_back(absl::StrCat(dialect->name(), ".", domain, domain.empty() ? "" : ".", model[op.name]));
  }
  return keys;
}

}  // namespace oplens
