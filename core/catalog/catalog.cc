#include "core/catalog/catalog.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <stdexcept>

#include "core/base/json_fields.h"

namespace oplens {
namespace {

using nlohmann::json;

constexpr string_view kExtension = ".ops.json";

// The members of a dialect's array, unparsed. Each starts a line, and its further lines are indented.
std::vector<string_view> SplitMembers(string_view array) {
  std::vector<string_view> members;
  for (size_t start = array.find('{'); start != string_view::npos;) {
    const size_t end = array.find("\n{", start);
    const string_view member = array.substr(start, end - start);
    members.push_back(member.substr(0, member.rfind('}') + 1));
    start = end == string_view::npos ? end : end + 1;
  }
  return members;
}

struct LazyDialect {
  string_view name;
  string_view text;
  std::once_flag indexed;
  std::optional<Dialect> dialect;
};

std::deque<LazyDialect>& AllDialects() {
  static auto* const dialects = [] {
    auto* found = new std::deque<LazyDialect>;
    for (auto [name, contents] : CatalogFiles()) {
      if (!absl::ConsumeSuffix(&name, kExtension)) continue;
      found->emplace_back().name = name;
      found->back().text = contents;
    }
    return found;
  }();
  return *dialects;
}

}  // namespace

absl::StatusOr<const Dialect*> Dialect::Find(string_view name) {
  for (LazyDialect& lazy : AllDialects()) {
    if (lazy.name != name) continue;
    std::call_once(lazy.indexed, [&] { lazy.dialect.emplace(lazy.name, lazy.text); });
    return &*lazy.dialect;
  }
  const std::vector<string_view> names = Names();
  return absl::NotFoundError(
      absl::StrCat("no dialect \"", name, "\" among ", absl::StrJoin(names, ", "), DidYouMean(name, names)));
}

const Dialect& Dialect::Get(string_view name) { return *Find(name).value(); }

std::vector<string_view> Dialect::Names() {
  std::vector<string_view> names;
  for (const LazyDialect& lazy : AllDialects()) names.push_back(lazy.name);
  return names;
}

Dialect::Dialect(string_view name, string_view text) : name_(name) {
  const std::vector<string_view> members = SplitMembers(text);
  settings_ = std::make_shared<const json>(json::parse(members.front()));
  by_name_.reserve(members.size());
  for (const string_view member : std::span(members).subspan(1)) {
    const CatalogEntry& entry = entries_.emplace_back(member);
    if (entry.name.empty() || !by_name_.try_emplace({entry.domain, entry.name}, &entry).second) {
      throw std::logic_error(absl::StrCat(name, ": a repeated or misshapen entry: ", member.substr(0, 60)));
    }
    if (entry.code) by_code_[*entry.code] = &entry;
  }
  if (const string_view base = TextSetting("extends"); !base.empty()) base_ = &Get(base);
}

const json* Dialect::Setting(const char* key) const {
  if (const auto value = settings_->find(key); value != settings_->end()) return &*value;
  return base_ ? base_->Setting(key) : nullptr;
}

string_view Dialect::TextSetting(const char* key) const {
  const json* value = Setting(key);
  return value ? value->get_ref<const std::string&>() : string_view();
}

const CatalogEntry* Dialect::FindEntry(string_view domain, string_view op) const {
  if (const auto entry = by_name_.find(std::pair(domain, op)); entry != by_name_.end()) return entry->second;
  return base_ ? base_->FindEntry(domain, op) : nullptr;
}

std::span<const OpSchema> Dialect::Versions(string_view domain, string_view op) const {
  const CatalogEntry* entry = FindEntry(domain, op);
  return entry ? entry->Versions() : std::span<const OpSchema>();
}

const OpSchema* Dialect::FindOp(string_view domain, string_view op, int opset) const {
  const CatalogEntry* entry = FindEntry(domain, op);
  return entry ? entry->At(opset) : nullptr;
}

const OpSchema* Dialect::FindOp(int code) const {
  if (const auto entry = by_code_.find(code); entry != by_code_.end()) return entry->second->At(kNewest);
  return base_ ? base_->FindOp(code) : nullptr;
}

std::vector<string_view> Dialect::ClassesOf(string_view domain, string_view op) const {
  const CatalogEntry* entry = FindEntry(domain, op);
  return absl::StrSplit(entry ? entry->classes : "", absl::ByAnyChar("\", "), absl::SkipEmpty());
}

std::vector<std::pair<string_view, string_view>> Dialect::OpNames() const {
  auto names = base_ ? base_->OpNames() : std::vector<std::pair<string_view, string_view>>();
  for (const auto& [name, entry] : by_name_) names.push_back(name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<const OpSchema*> Dialect::AllOps() const {
  std::vector<const OpSchema*> ops;
  for (const auto& [domain, op] : OpNames()) ops.push_back(FindOp(domain, op));
  return ops;
}

string_view CatalogFile(string_view name) {
  for (const EmbeddedFile& file : CatalogFiles()) {
    if (file.name == name) return file.contents;
  }
  throw std::logic_error(absl::StrCat("the catalog has no file ", name));
}

std::span<const std::string> SharedClasses() {
  static const auto* const names = [] {
    auto* keys = new std::vector<std::string>;
    const json classes = json::parse(CatalogFile("classes.json"));
    for (const auto& item : classes.items()) keys->push_back(item.key());
    return keys;
  }();
  return *names;
}

}  // namespace oplens
