#include "core/support/loading/profile_json.h"

#include <absl/strings/match.h>

#include "core/base/suggestion.h"
#include "core/catalog/name_lookup.h"
#include "core/support/loading/profile_files.h"
#include "core/support/loading/profile_reader.h"
#include "core/support/loading/test_json.h"

namespace oplens {
namespace {

VersionRange ReadRange(const std::string& key, const nlohmann::json& value) {
  const bool is_pair = value.is_array() && value.size() == 2;
  const int64_t oldest = is_pair ? WholeNumber(value[0]).value_or(-1) : 0;
  const int64_t newest = WholeNumber(is_pair ? value[1] : value).value_or(-1);
  if (oldest >= 0 && oldest <= newest && newest <= INT32_MAX) {
    return {static_cast<int32_t>(oldest), static_cast<int32_t>(newest)};
  }
  ThrowMalformed("the version of \"", key, "\" must be the newest one, or [oldest, newest]");
}

}  // namespace

Profile ProfileReader::Read() && {
  ExpectKeys(document_, {"$schema",      "name",         "description",     "describes",
                         "released",     "on_request",   "extends",         "formats",
                         "source",       "ops",          "only_ops",        "remove_ops",
                         "op_sets",      "unlisted",     "versions",        "opsets",
                         "kernels",      "options",      "rules",           "remove_rules",
                         "rewrites",     "folds",        "lowers_to",       "lowerings",
                         "native_types", "partitioning", "ordered_ops",     "whole_ops",
                         "bodies",       "fallback",     "fallback_checks", "default_delegate",
                         "interpreter"});
  source_ = ReadSource(document_, {});
  ReadInfo();
  ReadOps();
  ReadSettings();
  ReadFolds();
  ReadRules();
  ReadRewrites();
  return std::move(profile_);
}

void ProfileReader::ExpectDialect(const std::string& name) const {
  if (std::ranges::count(dialects_, string_view(name)) == 0) ThrowMalformed(Dialect::Find(name).status().message());
}

void ProfileReader::ReadInfo() {
  static_cast<ProfileInfo&>(profile_) = {.name = TextAt(document_, "name"),
                                         .description = TextAt(document_, "description"),
                                         .describes = TextAt(document_, "describes"),
                                         .released = TextAt(document_, "released"),
                                         .formats = TextsAt(document_, "formats"),
                                         .interpreter = TextAt(document_, "interpreter"),
                                         .is_on_request = FlagAt(document_, "on_request").value_or(false)};
  if (profile_.name.empty()) ThrowMalformed("a profile needs a \"name\"");
  if (profile_.formats.empty()) ThrowMalformed("a profile needs \"formats\", such as [\"tflite\"]");
  for (const std::string& format : profile_.formats) ExpectDialect(format);
  profile_.lowers_to = TextAt(document_, "lowers_to");
  if (!profile_.lowers_to.empty()) ExpectDialect(profile_.lowers_to);
}

std::string ProfileReader::Qualify(const std::string& op) {
  // Sets make a short file name many ops, so their total is bounded.
  constexpr size_t kMostOpNames = 200'000;
  if (++op_names_ > kMostOpNames) ThrowMalformed("a profile may name ops at most ", kMostOpNames, " times");
  const size_t dot = op.find('.');
  const bool has_dialect = dot != std::string::npos && std::ranges::count(dialects_, string_view(op.data(), dot)) > 0;
  return has_dialect ? op : absl::StrCat(profile_.formats[0], ".", op);
}

std::vector<std::string> ProfileReader::OpsAt(const json& object, const char* key) {
  std::vector<std::string> ops;
  for (const std::string& name : TextsAt(object, key)) {
    if (!absl::StartsWith(name, "@")) {
      ops.push_back(Qualify(name));
      continue;
    }
    const json* sets = Member(document_, "op_sets");
    if (!sets || !Member(*sets, name.c_str() + 1)) ThrowMalformed("\"op_sets\" has no set \"", name.substr(1), "\"");
    for (const std::string& member : TextsAt(*sets, name.c_str() + 1)) ops.push_back(Qualify(member));
  }
  return ops;
}

void ProfileReader::ReadOps() {
  profile_.kernel_files = TextsAt(document_, "kernels");
  profile_.kernels = OpenKernelTable(profile_.kernel_files);
  for (std::string& op : OpsAt(document_, "ops")) profile_.ops.insert(std::move(op));
  const auto remove = [&](const char* key, const std::string& op) {
    if (!profile_.Lists(op)) ThrowMalformed("\"", key, "\": \"", op, "\" is not among the ops");
    profile_.ops.erase(op);
    if (profile_.Lists(op)) profile_.removed_ops.insert(op);
  };
  for (const std::string& op : OpsAt(document_, "remove_ops")) remove("remove_ops", op);
  if (Member(document_, "only_ops")) {
    const std::vector<std::string> kept = OpsAt(document_, "only_ops");
    // A build of a runtime cannot register a kernel that the runtime lacks, though it can bring its own.
    for (const std::string& op : kept) {
      if (!profile_.Lists(op))
        ThrowMalformed(R"("only_ops": ")", op, R"(" is not among the ops; add it under "ops" too)");
    }
    const absl::flat_hash_set<string_view> is_kept(kept.begin(), kept.end());
    const std::vector<string_view> listed = profile_.ListedOps();
    for (const std::string& op : std::vector<std::string>(listed.begin(), listed.end())) {
      if (!is_kept.contains(op)) remove("only_ops", op);
    }
  }
  for (std::string& op : OpsAt(document_, "ordered_ops")) profile_.ordered_ops.insert(std::move(op));
  for (std::string& op : OpsAt(document_, "whole_ops")) profile_.whole_ops.insert(std::move(op));
  if (const json* versions = Member(document_, "versions")) {
    for (const auto& [op, range] : versions->items()) profile_.versions[Qualify(op)] = ReadRange(op, range);
  }
  if (const json* opsets = Member(document_, "opsets")) {
    for (const auto& [domain, range] : opsets->items()) profile_.opsets[domain] = ReadRange(domain, range);
  }
}

void ProfileReader::ReadSettings() {
  constexpr Partitioning kModes[] = {Partitioning::kDependencies, Partitioning::kCpuFirst, Partitioning::kRuns,
                                     Partitioning::kNone};
  constexpr std::optional<Phase> kChecks[] = {Phase::kLoad, Phase::kPrepare, std::nullopt};
  profile_.partitioning = kModes[ChoiceAt(document_, "partitioning", {"dependencies", "cpu_first", "runs", "none"})];
  profile_.needs_bodies = ChoiceAt(document_, "bodies", {"separate", "required"}) == 1;
  if (profile_.partitioning != Partitioning::kNone) profile_.fallback = TextAt(document_, "fallback");
  profile_.fallback_checks = kChecks[ChoiceAt(document_, "fallback_checks", {"load", "prepare", "nothing"})];
  profile_.default_delegate = TextAt(document_, "default_delegate");
  if (const json* options = Member(document_, "options")) {
    for (const auto& [name, value] : options->items()) profile_.options[name] = ParseLiteral(value);
  }
  for (const json& row : ArrayAt(document_, "native_types")) {
    ExpectKeys(row, {"name", "type", "quantized", "format"});
    const std::string type = TextAt(row, "type");
    if (!type.empty()) Within("\"native_types\"", [&] { ExpectAmong("type", type, ElementTypeNames()); });
    if (Member(row, "format")) ExpectDialect(TextAt(row, "format"));
    profile_.native_types.push_back({TextAt(row, "name"), ParseElementType(type).value_or(ElementType::kUnknown),
                                     FlagAt(row, "quantized"), TextAt(row, "format")});
  }
}

void ProfileReader::ReadSelector(const json& object, Selector& selector, bool has_each) {
  if (!Member(object, "ops")) ThrowMalformed("needs \"ops\": a list, or \"*\" for all that the profile lists");
  selector.all_listed = TextsAt(object, "ops") == std::vector<std::string>{"*"};
  if (!selector.all_listed && Member(object, "except")) ThrowMalformed("\"except\" goes only with \"ops\": \"*\"");
  selector.ops = OpsAt(object, selector.all_listed ? "except" : "ops");
  if (const json* when = Member(object, "when")) selector.when = ParseTests(*when, profile_, has_each);
}

void ProfileReader::ReadOptionalSelector(const json& object, Selector& selector) {
  if (Member(object, "ops")) return ReadSelector(object, selector);
  selector = {.ops = OpsAt(object, "except"), .all_listed = true, .unlisted_too = true};
  if (const json* when = Member(object, "when")) selector.when = ParseTests(*when, profile_, false);
}

// A source takes what it leaves out from the profile's, unless it names another repository.
UpstreamSource ProfileReader::ReadSource(const json& owner, UpstreamSource source) {
  const json* object = Member(owner, "source");
  if (!object) return source;
  ExpectKeys(*object, {"repo", "commit", "path", "symbol"});
  if (Member(*object, "repo")) source = {TextAt(*object, "repo")};
  if (Member(*object, "commit")) source.commit = TextAt(*object, "commit");
  if (Member(*object, "path")) source.path = TextAt(*object, "path");
  source.symbol = TextAt(*object, "symbol");
  return source;
}

Profile ProfileFromJson(const nlohmann::json& document) { return ProfileReader(document).Read(); }

}  // namespace oplens
