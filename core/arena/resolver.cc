#include "core/arena/resolver.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <map>

namespace oplens {
namespace {

// What goes between the quotes of a C++ string. An octal escape ends by itself, and `?` could start a trigraph.
std::string CppString(string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (absl::ascii_isalnum(c) || absl::StrContains("_-.:> ", c)) {
      text += c;
    } else {
      absl::StrAppendFormat(&text, "\\%03o", static_cast<unsigned char>(c));
    }
  }
  return text;
}

// Letters and digits, with one underscore for whatever lies between, and a number if `taken` has that already.
std::string NewIdentifier(string_view name, std::set<std::string>& taken) {
  std::string stem;
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || (!stem.empty() && stem.back() != '_')) stem += absl::ascii_isalnum(c) ? c : '_';
  }
  std::string identifier = stem;
  while (!taken.insert(identifier).second)
    identifier = absl::StrCat(stem, taken.size(), identifier.substr(stem.size()));
  return identifier;
}

}  // namespace

absl::Status ResolverWriter::Add(const Model& model) {
  constexpr size_t kMostCustomOps = 1000;
  constexpr size_t kLongestName = 256;
  std::vector<bool> seen(model.op_count());
  for (const NodeId node : model.nodes()) {
    if (seen[Index(model[node].op)]) continue;
    seen[Index(model[node].op)] = true;
    const Op& op = model.op(node);
    const string_view name = model[op.name];
    if (const Interpreter::Kernel* kernel = interpreter_.Find(model, op)) {
      registrations_.insert(kernel->registration);
      continue;
    }
    if (op.domain == kEmptyString) {
      return absl::FailedPreconditionError(
          absl::StrCat("the runtime has no kernel to register for ", name, " (", model.Address(node), ")"));
    }
    if (name.empty() || name.size() > kLongestName || absl::StrContains(name, '\0')) {
      return absl::FailedPreconditionError(absl::StrCat("the name of the custom op at ", model.Address(node),
                                                        " must have 1 to ", kLongestName, " bytes, and no NUL"));
    }
    custom_ops_.emplace(name);
    if (custom_ops_.size() > kMostCustomOps) {
      return absl::FailedPreconditionError(absl::StrCat("there are more than ", kMostCustomOps, " custom ops"));
    }
  }
  return absl::OkStatus();
}

std::string ResolverWriter::Code() const {
  const Interpreter::ResolverText& text = interpreter_.resolver;
  std::string declarations;
  std::string calls;
  for (const string_view method : registrations_) calls += absl::StrReplaceAll(text.call, {{"$method", method}});
  std::set<std::string> identifiers;
  for (const std::string& op : custom_ops_) {
    const std::map<string_view, std::string> names = {{"$identifier", NewIdentifier(op, identifiers)},
                                                      {"$name", CppString(op)}};
    declarations += absl::StrReplaceAll(text.custom_declaration, names);
    calls += absl::StrReplaceAll(text.custom_call, names);
  }
  // C++ has no empty arrays.
  const size_t count = std::max<size_t>(registrations_.size() + custom_ops_.size(), 1);
  return absl::StrReplaceAll(text.file,
                             {{"$count", absl::StrCat(count)}, {"$declarations\n", declarations}, {"$calls\n", calls}});
}

}  // namespace oplens
