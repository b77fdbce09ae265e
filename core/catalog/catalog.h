#pragma once

#include <absl/container/flat_hash_map.h>

#include <climits>
#include <deque>
#include <memory>
#include <span>

#include "core/base/embedded_file.h"
#include "core/base/status.h"
#include "core/catalog/catalog_entry.h"

namespace oplens {

// The ops of one format or backend, from `data/NAME.ops.json`. An entry is parsed when it is first asked for, so the
// size of a catalog costs a process next to nothing. Dialects live as long as the process and are thread-safe.
class Dialect {
 public:
  static constexpr int kNewest = INT_MAX;

  // The error suggests a name. `Get` is for names that the code itself spells.
  static absl::StatusOr<const Dialect*> Find(string_view name);
  static const Dialect& Get(string_view name);
  static std::vector<string_view> Names();

  Dialect(string_view name, string_view text);

  string_view name() const { return name_; }
  // The dialect whose ops this one has too: Circle extends TFLite.
  const Dialect* base() const { return base_; }
  bool IsOrExtends(const Dialect& other) const { return this == &other || (base_ && base_->IsOrExtends(other)); }

  // A value from the file's settings, or from the base's; null if neither has it.
  const nlohmann::json* Setting(const char* key) const;
  string_view TextSetting(const char* key) const;

  // Oldest first; empty for an op that the catalog lacks.
  std::span<const OpSchema> Versions(string_view domain, string_view op) const;
  // The version in force at `opset`, or null.
  const OpSchema* FindOp(string_view domain, string_view op, int opset = kNewest) const;
  const OpSchema* FindOp(int code) const;

  // The newest version of every op, sorted by domain and name. Parses the whole catalog.
  std::vector<const OpSchema*> AllOps() const;
  // Every (domain, name), without parsing.
  std::vector<std::pair<string_view, string_view>> OpNames() const;
  // An op's classes, without parsing.
  std::vector<string_view> ClassesOf(string_view domain, string_view op) const;

 private:
  const CatalogEntry* FindEntry(string_view domain, string_view op) const;

  string_view name_;
  const Dialect* base_ = nullptr;
  std::shared_ptr<const nlohmann::json> settings_;
  std::deque<CatalogEntry> entries_;
  absl::flat_hash_map<std::pair<string_view, string_view>, const CatalogEntry*> by_name_;
  absl::flat_hash_map<int, const CatalogEntry*> by_code_;
};

// The files of `data/`.
std::span<const EmbeddedFile> CatalogFiles();
// One of them, which must exist.
string_view CatalogFile(string_view name);

// The classes that all dialects share, from `data/classes.json`.
std::span<const std::string> SharedClasses();

}  // namespace oplens
