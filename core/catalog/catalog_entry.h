#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "core/catalog/op_schema.h"

namespace oplens {

// One op of a dialect. A model uses just one of its versions, so each is built when it is first asked for. Thread-safe.
class CatalogEntry {
 public:
  explicit CatalogEntry(string_view text);
  ~CatalogEntry();

  // The version in force at `opset`, or null.
  const OpSchema* At(int opset) const;
  // Oldest first.
  std::span<const OpSchema> Versions() const;

  // An entry starts with these, in this order, so they are read without parsing its JSON.
  string_view name;
  string_view domain;
  std::optional<int> code;
  string_view classes;  // The text between that list's brackets.

 private:
  struct Parsed;

  Parsed& Parse() const;
  const OpSchema& Build(size_t version) const;

  string_view text_;
  mutable std::once_flag is_parsed_;
  mutable std::unique_ptr<Parsed> parsed_;
};

}  // namespace oplens
