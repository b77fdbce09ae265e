// Reads a profile, but for its rules and rewrites.
#include <absl/strings/match.h>

#include "core/support/loading/load_profile.h"
#include "core/support/loading/profile_reader.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {

std::span<const EmbeddedFile> ProfileSchema();

namespace {

VersionRange ReadRange(const std::string& key, const json& value) {
  const bool is_pair = value.is_array() && value.size() == 2;
  const int64_t oldest = is_pair ? WholeNumber(value[0]).value_or(-1) : 0;
  const int64_t newest = WholeNumber(is_pair ? value[1] : value).value_or(-1);
  if (oldest >= 0 && oldest <= newest && newest <= INT32_MAX) {
    return {static_cast<int32_t>(oldest), static_cast<int32_t>(newest)};
  }
  ThrowMalformed("the version of \"", key, "\" must be the newest one, or [oldest, newest]");
}

void ReadInfo(const json& document, Profile& profile) {
  static_cast<ProfileInfo&>(profile) = {.name = TextAt(document, "name"),
                                        .description = TextAt(document, "description"),
                                        .describes = TextAt(document, "describes"),
                                        .released = TextAt(document, "released"),
                                        .formats = TextsAt(document, "formats"),
                                        .interpreter = TextAt(document, "interpreter"),
                                        .is_on_request = FlagAt(document, "on_request").value_or(false)};
  if (profile.name.empty()) ThrowMalformed("a profile needs a \"name\"");
  if (profile.formats.empty()) ThrowMalformed("a profile needs \"formats\", such as [\"tflite\"]");
  for (const std::string& format : profile.formats) OrThrow(Dialect::Find(format));
  profile.lowers_to = TextAt(document, "lowers_to");
  if (!profile.lowers_to.empty()) OrThrow(Dialect::Find(profile.lowers_to));
}

void ReadOps(ProfileReader& reader) {
  const json& document = reader.document;
  Profile& profile = reader.profile;
  const auto ops_at = [&](const char* key) {
    std::vector<std::string> ops;
    Within(absl::StrCat("\"", key, "\""), [&] { ops = reader.OpsAt(document, key); });
    return NameSet(ops.begin(), ops.end());
  };
  profile.kernel_files = TextsAt(document, "kernels");
  profile.kernels = std::make_shared<KernelTable>(profile.kernel_files);
  profile.ops = ops_at("ops");
  profile.ordered_ops = ops_at("ordered_ops");
  profile.whole_ops = ops_at("whole_ops");
  const auto remove = [&](const std::string& op) {
    if (!profile.Lists(op)) ThrowMalformed(R"("remove_ops": ")", op, "\" is not among the ops");
    profile.ops.erase(op);
    if (profile.Lists(op)) profile.removed_ops.insert(op);
  };
  std::ranges::for_each(ops_at("remove_ops"), remove);
  // A build of a runtime cannot register a kernel that the runtime lacks, though it can bring its own.
  const NameSet kept = ops_at("only_ops");
  for (const std::string& op : kept) {
    if (!profile.Lists(op)) ThrowMalformed(R"("only_ops": ")", op, R"(" is not among the ops; add it under "ops" too)");
  }
  for (const string_view op : Member(document, "only_ops") ? profile.ListedOps() : std::vector<string_view>()) {
    if (!kept.contains(op)) remove(std::string(op));
  }
  Within("\"versions\"", [&] {
    for (const auto& [op, range] : ObjectAt(document, "versions"))
      profile.versions[reader.Qualify(op)] = ReadRange(op, range);
  });
  for (const auto& [domain, range] : ObjectAt(document, "opsets")) profile.opsets[domain] = ReadRange(domain, range);
}

void ReadSettings(const json& document, Profile& profile) {
  constexpr std::optional<Phase> kChecks[] = {Phase::kLoad, Phase::kPrepare, std::nullopt};
  profile.partitioning =
      Partitioning(ChoiceAt(document, "partitioning", {"dependencies", "cpu_first", "runs", "none"}));
  profile.needs_bodies = ChoiceAt(document, "bodies", {"separate", "required"}) == 1;
  if (profile.partitioning != Partitioning::kNone) profile.fallback = TextAt(document, "fallback");
  profile.fallback_checks = kChecks[ChoiceAt(document, "fallback_checks", {"load", "prepare", "nothing"})];
  profile.default_delegate = TextAt(document, "default_delegate");
  for (const auto& [name, value] : ObjectAt(document, "options")) profile.options[name] = ParseLiteral(value);
  for (const json& row : ArrayAt(document, "native_types")) {
    ExpectKeysOf(row, "native_type");
    if (Member(row, "format")) OrThrow(Dialect::Find(TextAt(row, "format")));
    Within("\"native_types\"", [&] {
      profile.native_types.push_back(
          {TextAt(row, "name"), ElementAt(row, "type"), FlagAt(row, "quantized"), TextAt(row, "format")});
    });
  }
}

}  // namespace

void ExpectKeysOf(const json& object, const std::string& part) {
  static const auto* const schema = new json(json::parse(ProfileSchema().front().contents));
  const json::object_t& keys = ObjectAt(part.empty() ? *schema : schema->at("$defs").at(part), "properties");
  ExpectKeys(object, std::vector<string_view>(std::views::keys(keys).begin(), std::views::keys(keys).end()));
}

ElementType ElementAt(const json& object, const char* key) {
  if (Member(object, key)) ExpectAmong("type", TextAt(object, key), ElementTypeNames());
  return ParseElementType(TextAt(object, key)).value_or(ElementType::kUnknown);
}

std::string ProfileReader::Qualify(const std::string& op) {
  // Sets make a short file name many ops, so their total is bounded.
  constexpr size_t kMostOpNames = 200'000;
  if (++op_names > kMostOpNames) ThrowMalformed("a profile may name ops at most ", kMostOpNames, " times");
  const size_t dot = op.find('.');
  const bool has_dialect = dot != std::string::npos && std::ranges::count(Dialect::Names(), op.substr(0, dot)) > 0;
  std::string qualified = has_dialect ? op : absl::StrCat(profile.formats[0], ".", op);
  OrThrow(FindQualifiedOp(qualified));
  return qualified;
}

std::vector<std::string> ProfileReader::OpsAt(const json& object, const char* key) {
  std::vector<std::string> ops;
  for (const std::string& name : TextsAt(object, key)) {
    const bool is_set = absl::StartsWith(name, "@");
    if (is_set && !ObjectAt(document, "op_sets").contains(name.substr(1)))
      ThrowMalformed("\"op_sets\" has no set \"", name.substr(1), "\"");
    for (const std::string& op : is_set ? TextsAt(document["op_sets"], name.c_str() + 1) : std::vector{name})
      ops.push_back(Qualify(op));
  }
  return ops;
}

TestReader ProfileReader::ReadSelector(const json& object, Selector& selector, bool needs_ops) {
  const bool has_ops = Member(object, "ops") != nullptr;
  if (!has_ops && needs_ops) ThrowMalformed("needs \"ops\": a list, or \"*\" for all that the profile lists");
  selector.unlisted_too = !has_ops;
  selector.all_listed = !has_ops || TextsAt(object, "ops") == std::vector<std::string>{"*"};
  if (!selector.all_listed && Member(object, "except")) ThrowMalformed("\"except\" goes only with \"ops\": \"*\"");
  selector.ops = OpsAt(object, selector.all_listed ? "except" : "ops");
  TestReader tests(profile, selector, !TextsAt(object, "each").empty() || Member(object, "faults"));
  selector.when = tests.TestsAt(object, "when");
  return tests;
}

UpstreamSource ProfileReader::ReadSource(const json& owner) const {
  const json* object = Member(owner, "source");
  if (!object) return source;
  ExpectKeysOf(*object, "source");
  UpstreamSource own = Member(*object, "repo") ? UpstreamSource{TextAt(*object, "repo")} : source;
  if (Member(*object, "commit")) own.commit = TextAt(*object, "commit");
  if (Member(*object, "path")) own.path = TextAt(*object, "path");
  own.symbol = TextAt(*object, "symbol");
  return own;
}

void ProfileReader::ForEachById(const char* key, string_view what, absl::FunctionRef<void(const json&)> read) const {
  absl::flat_hash_set<std::string> ids;
  for (const json& object : ArrayAt(document, key)) {
    const std::string id = TextAt(object, "id");
    if (id.empty()) ThrowMalformed(what, " ", ids.size() + 1, " needs an \"id\"");
    if (!ids.insert(id).second) ThrowMalformed("two ", key, " have the id \"", id, "\"");
    Within(absl::StrCat(what, " \"", id, "\""), [&] { read(object); });
  }
}

absl::StatusOr<SharedProfile> ParseProfile(string_view text, string_view file) {
  const absl::StatusOr<SharedProfile> profile = CatchStatus([&]() -> absl::StatusOr<SharedProfile> {
    const json document = ResolveProfile(ParseJsonDocument(text));
    ProfileReader reader{document};
    reader.source = reader.ReadSource(document);
    ReadInfo(document, reader.profile);
    ReadOps(reader);
    ReadSettings(document, reader.profile);
    ReadRewrites(reader);
    ReadRules(reader);
    return std::make_shared<Profile>(std::move(reader.profile));
  });
  return profile.ok() ? profile : absl::InvalidArgumentError(About(file, profile.status()).message());
}

}  // namespace oplens
