#include "core/origins/module_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace oplens {
namespace {

string_view AfterLastDot(string_view text) { return text.substr(text.rfind('.') + 1); }

// "nets.Net" or "__main__.build.<locals>._Net", but not an op's name such as "tf.math.add".
bool IsQualifiedClass(string_view text) {
  const string_view name = AfterLastDot(text);
  const size_t first_letter = name.find_first_not_of('_');
  return name.size() < text.size() && first_letter != string_view::npos && absl::ascii_isupper(name[first_letter]);
}

// Where the attribute starts in "nets.Block_gate_proj". Attributes have underscores far more often than classes do,
// so it is after the first that follows the class's first letter.
size_t AttributeStart(string_view segment) {
  const size_t dot = segment.rfind('.');
  if (dot == string_view::npos) return dot;
  const size_t underscore = segment.find('_', segment.find_first_not_of('_', dot + 1));
  return underscore == string_view::npos ? underscore : underscore + 1;
}

bool EndsWithAttribute(string_view segment, string_view attribute) {
  return absl::ConsumeSuffix(&segment, attribute) && absl::EndsWith(segment, "_");
}

}  // namespace

std::vector<string_view> SplitFusedName(string_view name, string_view separator) {
  if (name.empty()) return {};
  if (separator.empty()) return {name};
  std::vector<string_view> parts = absl::StrSplit(name, separator, absl::SkipEmpty());
  if (parts.size() < 2 || absl::EndsWith(name, separator)) return parts;
  // litert-torch ends each stack with the separator, so what follows the last was appended: "3", or "3_dequant".
  const bool is_appended = std::ranges::all_of(parts.back(), absl::ascii_isdigit) ||
                           (!absl::StrContains(parts.back(), '/') && ParseModuleStack(parts[parts.size() - 2]));
  if (is_appended) parts.pop_back();
  return parts;
}

std::optional<ModuleStack> ParseModuleStack(string_view name) {
  const string_view root = name.substr(0, name.find('/'));
  if (!IsQualifiedClass(root)) return std::nullopt;
  ModuleStack stack{"", root};
  if (root.size() == name.size()) return stack;
  for (const string_view segment : absl::StrSplit(name.substr(root.size() + 1), '/')) {
    const size_t start = AttributeStart(segment);
    if (start >= segment.size()) return std::nullopt;
    absl::StrAppend(&stack.path, stack.path.empty() ? "" : ".", segment.substr(start));
    stack.module_class = segment.substr(0, start - 1);
  }
  return stack;
}

bool IsStackOf(string_view stack, string_view path, string_view module_class) {
  const std::vector<string_view> segments = absl::StrSplit(stack, '/');
  if (segments.size() == 1 || path.empty()) return segments.size() == 1 && path.empty();
  const std::vector<string_view> attributes = absl::StrSplit(path, '.');
  // A class's own module differs between a script that runs it as __main__ and one that imports it.
  const bool is_innermost = module_class.empty() ? EndsWithAttribute(segments.back(), attributes.back())
                                                 : AfterLastDot(segments.back()) ==
                                                       absl::StrCat(AfterLastDot(module_class), "_", attributes.back());
  if (!is_innermost) return false;
  size_t matched = 1;
  for (size_t i = 0; i + 1 < attributes.size() && matched + 1 < segments.size(); ++i) {
    matched += EndsWithAttribute(segments[matched], attributes[i]);
  }
  return matched + 1 == segments.size();
}

std::string ModuleOfTorchScriptScope(string_view scope) {
  std::string module;
  string_view previous;
  for (const string_view step : absl::StrSplit(scope, '/', absl::SkipEmpty())) {
    string_view added = step;
    const bool repeats = !previous.empty() && absl::ConsumePrefix(&added, previous) && absl::StartsWith(added, ".");
    absl::StrAppend(&module, repeats || module.empty() ? "" : ".", repeats ? added : step);
    previous = step;
  }
  return module;
}

}  // namespace oplens
