#include "core/readers/onnx/torch_origins.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>

#include "core/readers/python_stack.h"

namespace oplens::onnx {
namespace {

struct ListEnd {
  std::string before_last;
  std::string last;
};

// The last two items of a Python list of strings. Both are empty if the text is no such list.
ListEnd ParseListEnd(string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (!absl::ConsumePrefix(&text, "[") || !absl::ConsumeSuffix(&text, "]")) return {};
  string_view before_last;
  string_view last;
  while (!(text = absl::StripLeadingAsciiWhitespace(text)).empty()) {
    const char quote = text.front();
    size_t end = 1;
    while (end < text.size() && text[end] != quote) end += text[end] == '\\' ? 2 : 1;
    if ((quote != '\'' && quote != '"') || end >= text.size()) return {};
    before_last = std::exchange(last, text.substr(1, end - 1));
    text = absl::StripPrefix(text.substr(end + 1), ",");
  }
  ListEnd items;
  return absl::CUnescape(before_last, &items.before_last) && absl::CUnescape(last, &items.last) ? items : ListEnd();
}

}  // namespace

void TorchProperties::Note(const Entry& entry) {
  if (entry.key == "pkg.torch.onnx.name_scopes") name_scopes = entry.value;
  if (entry.key == "pkg.torch.onnx.class_hierarchy") class_hierarchy = entry.value;
  if (entry.key == "pkg.torch.onnx.stack_trace") stack_trace = entry.value;
}

OriginId TorchOrigins::Find(const TorchProperties& properties) {
  const ListEnd scopes = ParseListEnd(properties.name_scopes);
  if (scopes.last.empty()) return kNoOrigin;
  const PythonFrame site = TorchCallSite(properties.stack_trace);
  const Source source{.id = static_cast<uint32_t>(origins_.size()),
                      .name = builder_.Intern(scopes.last),
                      .module = builder_.Intern(scopes.before_last),
                      .module_class = builder_.Intern(ParseListEnd(properties.class_hierarchy).before_last),
                      .file = builder_.Intern(site.file),
                      .line = site.line};
  const auto [entry, is_new] =
      origins_.try_emplace({source.name, source.module, source.module_class, source.file, source.line});
  if (is_new) entry->second = builder_.origins().Single(source);
  return entry->second;
}

}  // namespace oplens::onnx
