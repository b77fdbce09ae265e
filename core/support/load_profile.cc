#include "core/support/load_profile.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/json_document.h"
#include "core/base/json_fields.h"
#include "core/support/profile_json.h"

namespace oplens {
namespace {

using nlohmann::json;

string_view BackendOf(string_view name) { return name.substr(0, name.find('@')); }

// A built-in profile starts with these keys, one to a line, so that listing it need not parse the rest.
ProfileInfo ReadHeader(string_view text) {
  std::string header;
  for (const string_view line : absl::StrSplit(text, '\n')) {
    const auto has = [&](string_view key) { return absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), key); };
    const string_view keys[] = {
        "{", R"("$schema")", R"("name")", R"("description")", R"("released")", R"("extends")", R"("formats")"};
    if (std::ranges::none_of(keys, has)) break;
    absl::StrAppend(&header, line);
  }
  const json fields = json::parse(absl::StrCat(absl::StripSuffix(header, ","), "}"));
  return {fields.at("name"), fields.at("description"), fields.value("released", ""), fields.at("formats")};
}

absl::StatusOr<const ProfileInfo*> FindInfo(string_view name) {
  std::vector<string_view> names;
  std::vector<string_view> spellings;
  for (const ProfileInfo& info : BuiltinProfiles()) {
    if (info.name == name || BackendOf(info.name) == name) return &info;
    names.emplace_back(info.name);
    spellings.insert(spellings.end(), {BackendOf(info.name), info.name});
  }
  return absl::NotFoundError(
      absl::StrCat("no backend \"", name, "\" among ", absl::StrJoin(names, ", "), DidYouMean(name, spellings)));
}

string_view BuiltinText(const ProfileInfo& info) {
  const auto file = std::ranges::find(ProfileFiles(), string_view(info.name + ".json"), &EmbeddedFile::name);
  if (file == ProfileFiles().end()) ThrowMalformed("a built-in profile's file must be named after it");
  return file->contents;
}

json Resolve(json document) {
  if (!document.is_object()) ThrowMalformed("expected an object, found ", document.type_name());
  json base = json::object();
  if (const auto extends = document.find("extends"); extends != document.end()) {
    if (!extends->is_string()) ThrowMalformed("\"extends\" must be the name of a built-in profile");
    const absl::StatusOr<const ProfileInfo*> info = FindInfo(extends->get<std::string>());
    if (!info.ok()) ThrowMalformed("\"extends\": ", info.status().message());
    const string_view text = BuiltinText(**info);
    base = Resolve(json::parse(text.begin(), text.end()));
  }
  return MergeProfiles(std::move(base), std::move(document));
}

using ProfileOr = absl::StatusOr<std::shared_ptr<const Profile>>;

template <typename Make>
ProfileOr Load(string_view file, Make make) {
  const ProfileOr profile = CatchStatus([&]() -> ProfileOr { return std::make_shared<const Profile>(make()); });
  return profile.ok() ? profile : About(file, profile.status());
}

}  // namespace

std::span<const ProfileInfo> BuiltinProfiles() {
  static const auto* const infos = [] {
    auto* found = new std::vector<ProfileInfo>;
    for (const auto& [name, contents] : ProfileFiles()) {
      if (absl::EndsWith(name, ".json")) found->push_back(ReadHeader(contents));
    }
    std::ranges::sort(*found, [](const ProfileInfo& a, const ProfileInfo& b) {
      return std::tuple(BackendOf(a.name), b.released, b.name) < std::tuple(BackendOf(b.name), a.released, a.name);
    });
    return found;
  }();
  return *infos;
}

std::vector<const ProfileInfo*> BuiltinProfilesFor(const Dialect& format) {
  std::vector<const ProfileInfo*> found;
  for (const ProfileInfo& info : BuiltinProfiles()) {
    const bool is_older = !found.empty() && BackendOf(found.back()->name) == BackendOf(info.name);
    if (!is_older && info.Takes(format)) found.push_back(&info);
  }
  return found;
}

ProfileOr FindBuiltinProfile(string_view name) {
  struct Lazy {
    std::once_flag loaded;
    ProfileOr profile;
  };
  static auto* const profiles = new std::vector<Lazy>(BuiltinProfiles().size());
  OPLENS_TRY(info, FindInfo(name));
  Lazy& lazy = (*profiles)[info - BuiltinProfiles().data()];
  std::call_once(lazy.loaded, [&] {
    lazy.profile = Load(info->name, [&] {
      const string_view text = BuiltinText(*info);
      return ProfileFromJson(Resolve(json::parse(text.begin(), text.end())));
    });
  });
  return lazy.profile;
}

ProfileOr ParseProfile(string_view text, string_view file) {
  return Load(file, [&] {
    Profile profile = ProfileFromJson(Resolve(ParseJsonDocument(text)));
    CheckAgainstCatalog(profile);
    return profile;
  });
}

absl::Status CheckFormat(const ProfileInfo& profile, const Dialect& format) {
  if (profile.Takes(format)) return absl::OkStatus();
  std::vector<string_view> fitting;
  for (const ProfileInfo* info : BuiltinProfilesFor(format)) fitting.push_back(BackendOf(info->name));
  return absl::InvalidArgumentError(absl::StrCat(
      profile.name, " takes ", absl::StrJoin(profile.AllFormats(), " and "), " models, not ", format.name(), "; ",
      fitting.empty() ? "no built-in backend takes those" : absl::StrCat("try ", absl::StrJoin(fitting, ", "))));
}

}  // namespace oplens
