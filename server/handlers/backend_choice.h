#pragma once

#include "core/support/support.h"
#include "oplens/v1/support.pb.h"
#include "server/handlers/call.h"

// From the backend that a request names to its verdicts on a model.
namespace oplens {

using ProfileHandle = std::shared_ptr<const Profile>;

// A request gives a name, or a profile of its own.
absl::StatusOr<ProfileHandle> ChooseBackend(Call& call, const std::string& name, const v1::ProfileFile& file);
// Those named, then those given; each once.
absl::StatusOr<std::vector<ProfileHandle>> ChooseBackends(Call& call, const Repeated<std::string>& names,
                                                          const Repeated<v1::ProfileFile>& files);

// Its address. What is cached under it must hold the profile, so that no other can take its place.
std::string CacheKeyOf(const Profile& profile);

// One model's verdicts on one backend. It keeps the profile alive, but not the model.
struct Verdicts {
  ProfileHandle profile;
  SupportReport report;
};
absl::StatusOr<std::shared_ptr<const Verdicts>> Judge(Call& call, const LoadedModel& loaded, ProfileHandle profile);

// The T that `make` works out from these verdicts and whatever `more_key` stands for, cached with the model.
template <typename T, typename Make>
absl::StatusOr<std::shared_ptr<const T>> DerivedFrom(Call& call, const LoadedModel& loaded, const Verdicts& verdicts,
                                                     Make make, string_view more_key = {}) {
  using Entry = std::pair<ProfileHandle, T>;
  const std::string key = absl::StrCat(CacheKeyOf(*verdicts.profile), " ", more_key);
  OPLENS_TRY(entry, loaded.Derived<Entry>(key, call.interrupt(), [&] { return Entry(verdicts.profile, make()); }));
  return std::shared_ptr<const T>(entry, &entry->second);
}

v1::Verdict ToProto(Verdict verdict);
void Describe(const Reason& reason, v1::Reason& out);

}  // namespace oplens
