#include "core/catalog/catalog_entry.h"

#include <absl/strings/strip.h>

#include <charconv>
#include <stdexcept>

#include "core/base/json_fields.h"

namespace oplens {
namespace {

using nlohmann::json;

// Takes `<lead>text"` off the front of an entry.
string_view ConsumeQuoted(string_view& entry, string_view lead) {
  if (!absl::ConsumePrefix(&entry, lead)) return {};
  const string_view text = entry.substr(0, entry.find('"'));
  entry.remove_prefix(std::min(entry.size(), text.size() + 1));
  return text;
}

}  // namespace

struct CatalogEntry::Parsed {
  json entry;
  json changes;  // For each version, the keys that differ from the one before.
  std::vector<int> since;
  std::vector<OpSchema> versions;
  std::unique_ptr<std::once_flag[]> is_built;
};

CatalogEntry::CatalogEntry(string_view text) : text_(text) {
  name = ConsumeQuoted(text, R"({"op": ")");
  domain = ConsumeQuoted(text, R"(, "domain": ")");
  if (absl::ConsumePrefix(&text, R"(, "code": )")) {
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), code.emplace()).ptr - text.data());
  }
  if (absl::ConsumePrefix(&text, R"(, "classes": [)")) classes = text.substr(0, text.find(']'));
}

CatalogEntry::~CatalogEntry() = default;

const OpSchema* CatalogEntry::At(int opset) const {
  const Parsed& op = Parse();
  const size_t count = std::ranges::upper_bound(op.since, opset) - op.since.begin();
  return count == 0 ? nullptr : &Build(count - 1);
}

std::span<const OpSchema> CatalogEntry::Versions() const {
  for (size_t i = 0; i < Parse().versions.size(); ++i) Build(i);
  return parsed_->versions;
}

CatalogEntry::Parsed& CatalogEntry::Parse() const {
  std::call_once(is_parsed_, [&] {
    json entry = json::parse(text_);
    json changes = entry.contains("versions") ? std::move(entry["versions"]) : json::array({json::object()});
    entry.erase("versions");
    std::vector<int> since;
    for (const json& change : changes) since.push_back(change.value("since", entry.value("since", 0)));
    const size_t count = since.size();
    parsed_ = std::make_unique<Parsed>(Parsed{std::move(entry), std::move(changes), std::move(since),
                                              std::vector<OpSchema>(count), std::make_unique<std::once_flag[]>(count)});
  });
  return *parsed_;
}

const OpSchema& CatalogEntry::Build(size_t version) const {
  Parsed& op = *parsed_;
  std::call_once(op.is_built[version], [&] {
    json merged = op.versions.size() == 1 ? std::move(op.entry) : op.entry;
    // From the newest change back, so that only the values in force are copied.
    json changed = json::object();
    for (size_t i = version + 1; i-- > 0;) {
      for (const auto& [key, value] : std::as_const(op.changes)[i].items()) {
        if (!changed.contains(key)) changed[key] = value;
      }
    }
    for (auto& [key, value] : changed.get_ref<json::object_t&>()) merged[key] = std::move(value);
    try {
      op.versions[version] = OpSchema::Parse(std::move(merged));
    } catch (const StatusError& error) {
      throw std::logic_error(absl::StrCat("the catalog's ", text_.substr(0, 60), ": ", error.status.message()));
    }
  });
  return op.versions[version];
}

}  // namespace oplens
