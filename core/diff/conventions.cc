#include "core/diff/conventions.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/embedded_file.h"

namespace oplens {

std::span<const EmbeddedFile> DiffFiles();

namespace {

std::vector<std::string> List(const char* name) {
  return nlohmann::json::parse(DiffFiles().front().contents).at(name).get<std::vector<std::string>>();
}

bool Holds(const std::vector<std::string>& list, string_view name) {
  return std::ranges::any_of(list, [&](string_view listed) { return listed == name; });
}

}  // namespace

bool RunsInFileOrder(const Model& model) {
  static const std::vector<std::string> dialects = List("runs_in_file_order");
  return Holds(dialects, model.dialect().name());
}

bool HasListedPorts(const Model& model, GraphId graph) {
  static const std::vector<std::string> dialects = List("infers_ports");
  return model[graph].kind != GraphKind::kTopLevel || !Holds(dialects, model.dialect().name());
}

std::vector<ValueId> PortsOf(const Model& model, GraphId graph, Slice<ValueId> Graph::* side) {
  std::vector<ValueId> ports(model[model[graph].*side].begin(), model[model[graph].*side].end());
  if (!HasListedPorts(model, graph)) {
    std::ranges::stable_sort(ports, {}, [&](ValueId port) { return port == kNoValue ? "" : model[model[port].name]; });
  }
  return ports;
}

bool IsWeightFolder(string_view folder) {
  static const std::vector<std::string> folders = List("weight_folders");
  return Holds(folders, folder);
}

bool NamesAScale(string_view operand) {
  static const std::vector<std::string> suffixes = List("scale_suffixes");
  return std::ranges::any_of(suffixes, [&](string_view suffix) { return absl::EndsWith(operand, suffix); });
}

}  // namespace oplens
