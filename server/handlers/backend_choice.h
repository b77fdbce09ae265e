#pragma once

#include "core/support/support.h"
#include "oplens/v1/support.pb.h"
#include "server/handlers/call.h"

// From the backend that a request names to its verdicts on a model.
namespace oplens {

using StackHandle = std::shared_ptr<const Stack>;

// A request gives a name, a stack such as "A+B", or a profile of its own, which a stack may refer to.
absl::StatusOr<StackHandle> ChooseBackend(Call& call, const std::string& name, const v1::ProfileFile& file = {});
// Those named, then the files that no stack refers to; each once.
absl::StatusOr<std::vector<StackHandle>> ChooseBackends(Call& call, const Repeated<std::string>& names,
                                                        const Repeated<v1::ProfileFile>& files);

// Its profiles' addresses. What is cached under it must hold the stack, so that no others can take their place.
std::string CacheKeyOf(const Stack& stack);

// One model's verdicts on one stack. It keeps the profiles alive, but not the model.
struct Verdicts {
  SupportReport report;
};
absl::StatusOr<std::shared_ptr<const Verdicts>> Judge(Call& call, const LoadedModel& loaded, const StackHandle& stack);
// The same, where the placed graph is to be shown.
absl::StatusOr<std::shared_ptr<const Verdicts>> JudgeForGraph(Call& call, const LoadedModel& loaded,
                                                              const StackHandle& stack);

// The T that `make` works out from these verdicts and whatever `more_key` stands for, cached with the model.
template <typename T, typename Make>
absl::StatusOr<std::shared_ptr<const T>> DerivedFrom(Call& call, const LoadedModel& loaded, const Verdicts& verdicts,
                                                     Make make, string_view more_key = {}) {
  using Entry = std::pair<Stack, T>;
  const Stack& stack = verdicts.report.stack();
  const std::string key = absl::StrCat(CacheKeyOf(stack), " ", more_key);
  OPLENS_TRY(entry, loaded.Derived<Entry>(key, call.interrupt(), [&]() -> absl::StatusOr<Entry> {
    absl::StatusOr<T> made = make();
    if (!made.ok()) return made.status();
    return Entry(stack, *std::move(made));
  }));
  return std::shared_ptr<const T>(entry, &entry->second);
}

v1::Verdict ToProto(Verdict verdict);
v1::Outcome ToProto(Outcome outcome);
void Describe(const Reason& reason, v1::Reason& out);

}  // namespace oplens
