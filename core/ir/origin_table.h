#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <vector>

#include "core/base/status.h"
#include "core/ir/ids.h"

namespace oplens {

// One operator of the model as it was before conversion or optimisation.
struct Source {
  uint32_t id = 0;  // The file's number for it, or the order in which the file first names it.
  StringId name = kEmptyString;
  StringId module = kEmptyString;  // The path of the layer that it belongs to.
  StringId module_class = kEmptyString;
  StringId file = kEmptyString;  // Where the program that made it calls it.
  uint32_t line = 0;
};

// Origins are immutable, non-empty sets of sources. A composite refers to its members instead of copying them, so
// composing costs the number of members however deep they are nested.
class OriginTable {
 public:
  // Adds a new source. Use the result wherever that source is meant: sets unite by identity, not by name.
  OriginId Single(const Source& source);
  // The union of the members that are not kNoOrigin, or kNoOrigin if all are. No members at all is an error.
  absl::StatusOr<OriginId> Composite(std::span<const OriginId> members);
  // What a node's origin becomes when `added` is added to it. Either may be kNoOrigin.
  OriginId Add(OriginId origin, OriginId added);

  // Each source once, by ascending id. Empty for kNoOrigin.
  std::vector<SourceId> Sources(OriginId origin) const;
  // For every origin, by index, whether it holds a source that `wanted` accepts. One pass over the table.
  std::vector<bool> Holding(absl::FunctionRef<bool(const Source&)> wanted) const;

  const Source& operator[](SourceId id) const { return sources_[Index(id)]; }
  std::span<const Source> sources() const { return sources_.all(); }
  uint32_t size() const { return records_.size(); }
  size_t bytes() const { return sources_.bytes() + records_.bytes() + members_.bytes(); }

 private:
  struct Record {
    SourceId source;          // Of a single.
    Slice<OriginId> members;  // Of a composite. They all precede it.
    bool flat = true;         // No member is a composite.
  };

  Pool<Source> sources_;
  Pool<Record> records_;
  Pool<OriginId> members_;
};

}  // namespace oplens
