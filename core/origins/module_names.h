#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/text.h"

// Reads the module paths that PyTorch's converters write into the names of nodes and tensors.
namespace oplens {

// The names that a converter joined with `separator`, without the counter that it appends to make the whole unique:
// "a/Relu" and "a/Conv2D" for "a/Relu;a/Conv2D;1".
std::vector<string_view> SplitFusedName(string_view name, string_view separator);

// litert-torch writes the modules around an op as their classes, each but the root's followed by its attribute:
// "nets.Net/nets.Block_0/torch.nn.modules.linear.Linear_fc".
struct ModuleStack {
  // "0.fc". A ModuleList is never called, so its name, the "blocks" of "blocks.0.fc", is not in the stack.
  std::string path;
  string_view module_class;  // The innermost.
};
// Absent for a name of any other form.
std::optional<ModuleStack> ParseModuleStack(string_view name);

// Whether the stack can be that of the module at `path`. `module_class` is empty if unknown.
bool IsStackOf(string_view stack, string_view path, string_view module_class);

// The TorchScript exporter writes the module `layer1.0.conv1` as the scope "/layer1/layer1.0/conv1".
std::string ModuleOfTorchScriptScope(string_view scope);

}  // namespace oplens
