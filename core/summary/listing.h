#pragma once

#include <absl/functional/function_ref.h>

#include "core/summary/symbol_table.h"

namespace oplens {

// The lines of the linear listing that belong to one entry: its graph's header if it is the graph's first, a comment
// if it is only partially known, and its own. With `types`, the symbol is followed by the result's type.
void ListEntry(const SymbolTable& symbols, EntryId entry, bool types, absl::FunctionRef<void(string_view line)> print);

}  // namespace oplens
