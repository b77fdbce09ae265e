#include "core/support/facts/kernel_table.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/json_fields.h"
#include "core/support/loading/load_profile.h"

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
    for (const auto& [name, allowed] : ObjectAt(row, "types"))
      kernel.types.push_back({name, TextsAt(row["types"], name.c_str())});
  }
  return kernels;
}

}  // namespace

KernelTable::KernelTable(std::span<const std::string> files) {
  for (auto name = files.begin(); name != files.end(); ++name) {
    const std::optional<string_view> file = ProfileFile(*name);
    if (!file || !name->ends_with(".jsonl")) ThrowMalformed("no built-in kernel table \"", *name, "\"");
    if (std::find(name + 1, files.end(), *name) != files.end()) continue;  // Repeating a name must cost nothing.
    for (const string_view line : absl::StrSplit(*file, '\n')) {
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
  return {std::views::keys(entries_).begin(), std::views::keys(entries_).end()};
}

}  // namespace oplens
