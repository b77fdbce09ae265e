#pragma once

#include <gmock/gmock.h>

#include "core/diff/diff.h"
#include "tests/support/scratch.h"

namespace oplens::test {

// One for each change, addition and removal.
inline std::vector<std::string> Lines(const Model& old_model, const Model& new_model, Aspects ignored = {}) {
  const Diff diff = Must(Diff::Between(old_model, new_model, nullptr, ignored));
  std::vector<std::string> lines;
  const auto add = [&](string_view owner, const Change& change) {
    lines.push_back(absl::StrCat(owner, " ", change.subject, ": ",
                                 change.note.empty() ? change.old_value + " -> " + change.new_value : change.note));
  };
  for (const Change& change : diff.changes) add("model", change);
  for (const Diff::Entry& entry : diff.nodes) {
    if (entry.old_node == kNoNode) lines.push_back("+" + new_model.Address(entry.new_node));
    if (entry.new_node == kNoNode) lines.push_back("-" + old_model.Address(entry.old_node));
    for (const Change& change : entry.changes) add(new_model.Address(entry.new_node), change);
  }
  return lines;
}

inline std::vector<std::string> Lines(const std::string& old_bytes, const std::string& new_bytes,
                                      Aspects ignored = {}) {
  return Lines(*Must(OpenBytes(old_bytes)), *Must(OpenBytes(new_bytes)), ignored);
}

inline Diff DiffOf(const std::string& old_bytes, const std::string& new_bytes) {
  return Must(Diff::Between(*Must(OpenBytes(old_bytes)), *Must(OpenBytes(new_bytes))));
}

}  // namespace oplens::test
