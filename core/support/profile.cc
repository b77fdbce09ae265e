#include "core/support/profile.h"

#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <set>

#include "core/catalog/name_lookup.h"

namespace oplens {

std::string UpstreamSource::Text() const {
  std::string text = commit.empty() ? repo : absl::StrCat(repo, "@", commit);
  for (const std::string* part : {&path, &symbol}) {
    if (!part->empty()) absl::StrAppend(&text, text.empty() ? "" : " ", *part);
  }
  return text;
}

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
  return ops.contains(op) || (kernels && kernels->HasAny(op) && !removed_ops.contains(op));
}

std::vector<string_view> Profile::ListedOps() const {
  std::set<string_view> listed(ops.begin(), ops.end());
  for (const string_view op : kernels ? kernels->Ops() : std::vector<string_view>()) {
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

std::string OpsText(const Profile& profile, const Selector& selector) {
  if (selector.ops.empty() && !selector.all_listed) return "the model";
  const std::string prefix = profile.formats.size() == 1 ? profile.formats[0] + "." : "";
  std::string names = absl::StrJoin(selector.ops, ", ", [&](std::string* out, const std::string& op) {
    absl::StrAppend(out, absl::StripPrefix(op, prefix));
  });
  if (!selector.all_listed) return names;
  return names.empty() ? "all ops" : absl::StrCat("all ops but ", names);
}

}  // namespace oplens
