#include "core/catalog/roles.h"

#include <algorithm>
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
