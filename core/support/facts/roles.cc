#include "core/support/facts/roles.h"

#include <nlohmann/json.hpp>

namespace oplens {

const nlohmann::json* FindRole(const OpSchema* schema, string_view role) {
  const nlohmann::json* roles = schema ? schema->Section("roles") : nullptr;
  if (!roles) return nullptr;
  const auto found = roles->find(std::string(role));
  return found == roles->end() ? nullptr : &*found;
}

string_view RoleText(const OpSchema* schema, string_view role) {
  const nlohmann::json* text = FindRole(schema, role);
  return text && text->is_string() ? text->get_ref<const std::string&>() : string_view();
}

const AxisRole* FindAxisRole(string_view name) {
  const AxisRole* found = std::ranges::find(kAxisRoles, name, &AxisRole::name);
  return found == std::end(kAxisRoles) ? nullptr : found;
}

bool PicksByRole(const Measure& measure) {
  const Literal* picks = measure.Has(Key::kAt) ? measure.Setting(Key::kAt) : measure.Setting(Key::kSkip);
  return picks && !picks->items.empty() && std::holds_alternative<std::string>(picks->items[0]);
}

string_view LayoutOf(NodeView& node, ValueId value) {
  const OpSchema* schema = node.op().schema;
  if (value == node.Operand(RoleText(schema, "filter"))) return RoleText(schema, "filter_layout");
  const bool is_image = value == node.Operand(RoleText(schema, "image")) || std::ranges::count(node.outputs(), value);
  const string_view layout = RoleText(schema, "layout");
  if (!is_image || layout.empty()) return node.dialect().TextSetting("layout");
  const string_view attribute = RoleText(schema, "layout_attribute");
  const Reading chosen = attribute.empty() ? Reading() : node.AttributeValue(attribute);
  if (chosen.items.empty()) return layout;
  if (chosen.items[0].is_number()) return chosen.items[0].number != 0 ? "N*C" : layout;
  return std::ranges::is_permutation(chosen.items[0].text, layout) ? chosen.items[0].text : string_view();
}

std::vector<int64_t> AxesIn(string_view layout, size_t rank, string_view letters) {
  std::string spelled(layout);
  if (const size_t star = spelled.find('*'); star != std::string::npos) {
    // The last three spatial axes have names.
    const size_t count = rank - std::min(rank, spelled.size() - 1);
    spelled.replace(star, 1, (std::string(count, '*') + "DHW").substr(3));
  }
  std::vector<int64_t> axes;
  for (int64_t i = 0; i < std::ssize(spelled); ++i) {
    if (letters.find(spelled[i]) != string_view::npos) axes.push_back(i - std::ssize(spelled));
  }
  return axes;
}

}  // namespace oplens
