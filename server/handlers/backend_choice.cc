#include "server/handlers/backend_choice.h"

#include "server/handlers/describe.h"

namespace oplens {
namespace {

absl::StatusOr<ProfileHandle> Parse(Call& call, const v1::ProfileFile& file) {
  return call.backends().Parse(file.contents(), file.name().empty() ? "the profile" : file.name(), call.interrupt());
}

absl::StatusOr<ProfileHandle> Find(Call& call, const std::string& name) {
  absl::StatusOr<ProfileHandle> profile = call.backends().Find(name);
  if (profile.ok() || !name.ends_with(".json")) return profile;
  return absl::NotFoundError(
      absl::StrCat("no backend \"", name, "\"; send a profile's file as a ProfileFile, with its contents"));
}

}  // namespace

absl::StatusOr<ProfileHandle> ChooseBackend(Call& call, const std::string& name, const v1::ProfileFile& file) {
  if (file.name().empty() && file.contents().empty()) return Find(call, name);
  if (!name.empty()) return absl::InvalidArgumentError("give either a backend's name or a profile, not both");
  return Parse(call, file);
}

absl::StatusOr<std::vector<ProfileHandle>> ChooseBackends(Call& call, const Repeated<std::string>& names,
                                                          const Repeated<v1::ProfileFile>& files) {
  constexpr int kMostBackends = 32;
  if (names.size() + files.size() > kMostBackends) {
    return absl::InvalidArgumentError(absl::StrCat("a request may name at most ", kMostBackends, " backends"));
  }
  std::vector<ProfileHandle> profiles;
  for (int i = 0; i < names.size() + files.size(); ++i) {
    OPLENS_TRY(profile, i < names.size() ? Find(call, names[i]) : Parse(call, files[i - names.size()]));
    if (std::ranges::count(profiles, profile) == 0) profiles.push_back(std::move(profile));
  }
  return profiles;
}

std::string CacheKeyOf(const Profile& profile) { return absl::StrCat(reinterpret_cast<uintptr_t>(&profile)); }

absl::StatusOr<std::shared_ptr<const Verdicts>> Judge(Call& call, const LoadedModel& loaded, ProfileHandle profile) {
  return loaded.Derived<Verdicts>(CacheKeyOf(*profile), call.interrupt(), [&]() -> absl::StatusOr<Verdicts> {
    OPLENS_TRY(report, Analyze(loaded.model(), *profile, call.interrupt()));
    return Verdicts{std::move(profile), std::move(report)};
  });
}

v1::Verdict ToProto(Verdict verdict) {
  switch (verdict) {
    case Verdict::kSupported:
      return v1::VERDICT_SUPPORTED;
    case Verdict::kUnknown:
      return v1::VERDICT_UNKNOWN;
    case Verdict::kUnsupported:
      return v1::VERDICT_UNSUPPORTED;
  }
  return v1::VERDICT_UNSPECIFIED;
}

void Describe(const Reason& reason, v1::Reason& out) {
  out.set_rule(reason.rule->id);
  SetText(out.mutable_message(), reason.Message());
  SetText(out.mutable_seen(), reason.seen);
  out.set_verdict(ToProto(reason.verdict));
  out.set_hint(reason.rule->hint);
}

}  // namespace oplens
