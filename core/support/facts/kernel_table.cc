#include "core/support/facts/kernel_table.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/json_fields.h"
#include "core/support/profile.h"

namespace oplens {
namespace {

using nlohmann::json;

std::vector<Kernel> ParseKernels(string_view line) {
  const json entry = json::parse(line.begin(), line.end(), nullptr, false);
  ExpectKeys(entry, {"op", "kernels", "lacks", "needs"});
  std::vector<Kernel> kernels;
  for (const json& row : ArrayAt(entry, "kernels")) {
    ExpectKeys(row, {"since", "until", "types"});
    Kernel& kernel = kernels.emplace_back(Kernel{
        row.value("since", 0), row.value("until", INT_MAX), {}, TextsAt(entry, "lacks"), TextsAt(entry, "needs")});
    if (!row.contains("types")) continue;
    for (const auto& [name, allowed] : row["types"].items()) {
      kernel.types.push_back({name, allowed.get<std::vector<std::string>>()});
    }
  }
  return kernels;
}

}  // namespace

KernelTable::KernelTable(std::span<const string_view> files) {
  for (const string_view file : files) {
    for (const string_view line : absl::StrSplit(file, '\n')) {
      string_view rest = line;
      if (absl::ConsumePrefix(&rest, R"({"op": ")")) entries_[rest.substr(0, rest.find('"'))].line = line;
    }
  }
}

std::span<const Kernel> KernelTable::Find(string_view qualified_op) const {
  const auto found = entries_.find(qualified_op);
  if (found == entries_.end()) return {};
  const Entry& entry = found->second;
  std::call_once(entry.parsed, [&] { entry.kernels = ParseKernels(entry.line); });
  return entry.kernels;
}

std::span<const Kernel> KernelTable::Find(const Model& model, const Op& op) const {
  for (const std::string& key : OpKeys(model, op)) {
    if (entries_.contains(key)) return Find(key);
  }
  return {};
}

bool KernelTable::HasAny(string_view qualified_op) const {
  const auto found = entries_.find(qualified_op);
  return found != entries_.end() && !absl::StrContains(found->second.line, R"("kernels": [])");
}

std::vector<string_view> KernelTable::Ops() const {
  std::vector<string_view> ops;
  ops.reserve(entries_.size());
  for (const auto& [op, entry] : entries_) ops.push_back(op);
  std::ranges::sort(ops);
  return ops;
}

}  // namespace oplens
