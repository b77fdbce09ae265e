#pragma once

#include "core/catalog/op_schema.h"

// The parts that operands, attributes and axes play in an op. docs/maintainers/catalog.md lists them.
namespace oplens {

// Null if the op has no such role.
const nlohmann::json* FindRole(const OpSchema* schema, string_view role);
// The name or the layout that the op gives for it, or else nothing.
string_view RoleText(const OpSchema* schema, string_view role);

// What `at` may call an axis, and the letters of a layout that have that role.
struct AxisRole {
  string_view name;
  string_view letters;
  string_view noun;
};
inline constexpr AxisRole kAxisRoles[] = {{"batch", "N", "batch size"},
                                          {"channels", "C", "channel count"},
                                          {"depth", "D", "depth"},
                                          {"height", "H", "height"},
                                          {"width", "W", "width"},
                                          {"spatial", "DHW*", "spatial size{s}"},
                                          {"input_channels", "I", "input channel count"},
                                          {"output_channels", "O", "output channel count"}};
// Null if there is none.
const AxisRole* FindAxisRole(string_view name);

// The axes with these letters of a layout such as "NHWC", counted from the end, in a tensor of this rank. It may lack
// some of them.
std::vector<int64_t> AxesIn(string_view layout, size_t rank, string_view letters);

}  // namespace oplens
