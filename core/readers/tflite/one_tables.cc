#include <absl/container/flat_hash_map.h>

#include <map>

#include "core/readers/tflite/metadata.h"

namespace oplens::tflite {
namespace {

using OneTable = std::map<uint32_t, string_view>;

// Both tables are a count, then for each entry a key, a number of items, and the items.
OneTable ParseTable(const ModelFile& file, string_view name, string_view bytes, uint64_t item_size) {
  OneTable table;
  if (bytes.empty()) return table;
  const auto take = [&](uint64_t size) {
    if (size > bytes.size()) ThrowMalformed(name, " is cut short");
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  const auto take_number = [&] { return Scalars<uint32_t>(take(sizeof(uint32_t)))[0]; };
  for (uint32_t left = take_number(); left > 0; --left) {
    const uint32_t key = take_number();
    const string_view items = take(take_number() * item_size);
    if (items.empty()) ThrowMalformed(name, " has an empty entry for ", key);
    file.builder.Spend(sizeof(OneTable::value_type) + items.size());
    if (!table.emplace(key, items).second) ThrowMalformed(name, " has two entries for ", key);
  }
  if (!bytes.empty()) ThrowMalformed(name, " has bytes after its last entry");
  return table;
}

}  // namespace

void ReadOneTables(const ModelFile& file, string_view source_table, string_view op_table) {
  const OneTable sources = ParseTable(file, "ONE_source_table", source_table, sizeof(char));
  const OneTable operators = ParseTable(file, "ONE_op_table", op_table, sizeof(uint32_t));
  // Since December 2021 luci writes the op table empty. The sources then belong to no operator that can be told.
  if (operators.empty()) return;
  for (const auto& [index, ids] : operators) {
    for (const uint32_t id : Scalars<uint32_t>(ids).Copy()) {
      if (!sources.contains(id)) ThrowMalformed("ONE_op_table names source ", id, ", which ONE_source_table lacks");
    }
  }

  ModelBuilder& builder = file.builder;
  absl::flat_hash_map<uint32_t, OriginId> singles;
  for (const auto& [id, name] : sources) {
    singles[id] = builder.origins().Single({id, builder.AddString(name.substr(0, name.find('\0')))});
  }
  // The table has no subgraph numbers. An index past the end of subgraph 0 is one of another subgraph.
  const Slice<Node> nodes = builder[kMainGraph].nodes;
  for (const auto& [index, ids] : operators) {
    if (index >= nodes.count) break;
    OriginId& origin = builder[NodeId{nodes.first + index}].origin;
    std::vector<OriginId> members = {origin};
    for (const uint32_t id : Scalars<uint32_t>(ids).Copy()) members.push_back(singles[id]);
    origin = *builder.origins().Composite(members);
  }
}

}  // namespace oplens::tflite
