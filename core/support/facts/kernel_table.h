#pragma once

#include <absl/container/node_hash_map.h>

#include <climits>
#include <mutex>

#include "core/ir/model.h"

namespace oplens {

// One implementation of an op, for a range of opsets and some of its types.
struct Kernel {
  int since = 0;
  int until = INT_MAX;  // Inclusive.
  // Type variables of the op's schema, or operands by name, each with the types that this kernel allows.
  std::vector<TypeVariable> types;
  // Attributes and operands of the catalog's schema that this release does not know yet, and that it still requires.
  std::vector<std::string> lacks;
  std::vector<std::string> needs;
};

// A runtime's kernel registry, one op to a line. A line is parsed when it is first asked for. Thread-safe.
//
//   {"op": "onnx.Abs", "kernels": [{"since": 6, "until": 12, "types": {"T": ["float32"]}}, ...]}
class KernelTable {
 public:
  // Of these built-in .jsonl files; throws StatusError for any other. A line replaces an earlier file's for its op.
  explicit KernelTable(std::span<const std::string> files);

  // Throws StatusError for a malformed line.
  std::span<const Kernel> Find(string_view qualified_op) const;
  std::span<const Kernel> Find(const Model& model, const Op& op) const;
  // Whether Find would give any. Parses nothing.
  bool HasAny(string_view qualified_op) const;
  // Those with a line, which may have no kernels.
  std::vector<string_view> Ops() const;

 private:
  struct Entry {
    string_view line;
    mutable std::once_flag parsed;
    mutable std::vector<Kernel> kernels;
  };

  absl::node_hash_map<string_view, Entry> entries_;
};

}  // namespace oplens
