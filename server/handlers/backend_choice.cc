#include "server/handlers/backend_choice.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "core/base/alongside.h"
#include "core/base/json_document.h"
#include "oplens/errors.h"
#include "server/handlers/describe.h"

namespace oplens {
namespace {

// A reason says what its rule saw, and these facts see the elements of a constant of any size.
bool TestsWeights(const nlohmann::json& part) {
  return part.is_structured() ? std::ranges::any_of(part, TestsWeights) : part == "values" || part == "channel_sums";
}

absl::StatusOr<SharedProfile> Parse(Call& call, const v1::ProfileFile& file) {
  auto profile =
      call.backends().Parse(file.contents(), file.name().empty() ? "the profile" : file.name(), call.interrupt());
  if (absl::IsInvalidArgument(profile.status())) return WithReason(profile.status(), v1::ERROR_REASON_PROFILE_INVALID);
  if (!profile.ok()) return profile;
  absl::Status right = call.CheckMayReadWeights("a profile of your own that tests a constant's values shows weights");
  if (!right.ok() && TestsWeights(ParseJsonDocument(file.contents()))) return right;
  return profile;
}

absl::StatusOr<SharedProfile> Find(Call& call, string_view name) {
  absl::StatusOr<SharedProfile> profile = call.backends().Find(name);
  if (!absl::IsNotFound(profile.status())) return profile;
  const absl::Status is_file = absl::NotFoundError(
      absl::StrCat("no backend \"", name, "\"; send a profile's file as a ProfileFile, with its contents"));
  return WithReason(absl::EndsWith(name, ".json") ? is_file : profile.status(), v1::ERROR_REASON_BACKEND_NOT_FOUND);
}

absl::StatusOr<StackHandle> StackOf(Call& call, std::span<const SharedProfile> profiles) {
  OPLENS_TRY(stack, Stack::Of(profiles, [&](string_view name) { return call.backends().Find(name); }));
  return std::make_shared<const Stack>(std::move(stack));
}

// The members of "A+B". A profile's own name may have a plus in it.
std::vector<string_view> Members(Call& call, const std::string& name, const Repeated<v1::ProfileFile>& files) {
  if (std::ranges::count(files, name, &v1::ProfileFile::name) > 0 || !absl::StrContains(name, '+') ||
      call.backends().Find(name).ok()) {
    return {name};
  }
  return absl::StrSplit(name, '+');
}

absl::StatusOr<std::shared_ptr<const Verdicts>> JudgeFor(Purpose purpose, Call& call, const LoadedModel& loaded,
                                                         const StackHandle& stack) {
  const Model& model = loaded.model();
  const Interrupt& interrupt = call.interrupt();
  const auto judge = [&]() -> absl::StatusOr<Verdicts> {
    auto taking = Alongside(model.node_count(), [&] {
      return loaded.Derived<Fingerprints>("", NeverInterrupt, [&] { return Fingerprints(model, {}); });
    });
    OPLENS_TRY(faults, loaded.Derived<std::vector<Fault>>("", interrupt, [&] { return Validate(model, interrupt); }));
    OPLENS_TRY(fingerprints, taking.get());
    OPLENS_TRY(report, Analyze(model, *stack, *faults, interrupt, purpose, fingerprints.get()));
    return Verdicts{std::move(report)};
  };
  return loaded.Derived<Verdicts>(absl::StrCat(CacheKeyOf(*stack), " ", Index(purpose)), interrupt, judge);
}

}  // namespace

absl::StatusOr<StackHandle> ChooseBackend(Call& call, const std::string& name, const v1::ProfileFile& file) {
  Repeated<std::string> names;
  Repeated<v1::ProfileFile> files;
  if (!file.name().empty() || !file.contents().empty()) *files.Add() = file;
  if (!name.empty() || files.empty()) *names.Add() = name;
  OPLENS_TRY(stacks, ChooseBackends(call, names, files));
  if (stacks.size() > 1) return absl::InvalidArgumentError("give either a backend's name or a profile, not both");
  return stacks.front();
}

absl::StatusOr<std::vector<StackHandle>> ChooseBackends(Call& call, const Repeated<std::string>& names,
                                                        const Repeated<v1::ProfileFile>& files) {
  constexpr int kMostBackends = 32;
  if (names.size() + files.size() > kMostBackends) {
    return absl::InvalidArgumentError(absl::StrCat("a request may name at most ", kMostBackends, " backends"));
  }
  std::vector<std::vector<SharedProfile>> choices;
  absl::flat_hash_set<string_view> named_files;
  for (const std::string& name : names) {
    std::vector<SharedProfile>& members = choices.emplace_back();
    for (const string_view member : Members(call, name, files)) {
      const auto file =
          std::ranges::find_if(files, [&](const auto& one) { return !member.empty() && one.name() == member; });
      OPLENS_TRY(profile, file == files.end() ? Find(call, member) : Parse(call, *file));
      members.push_back(std::move(profile));
      if (file != files.end()) named_files.insert(member);
    }
  }
  for (const v1::ProfileFile& file : files) {
    if (named_files.contains(file.name())) continue;
    OPLENS_TRY(profile, Parse(call, file));
    choices.push_back({std::move(profile)});
  }
  std::vector<StackHandle> stacks;
  for (const std::vector<SharedProfile>& members : choices) {
    OPLENS_TRY(stack, StackOf(call, members));
    if (std::ranges::none_of(stacks, [&](const StackHandle& other) { return *other == *stack; }))
      stacks.push_back(stack);
  }
  return stacks;
}

std::string CacheKeyOf(const Stack& stack) {
  std::string key = stack.name;
  for (const auto& [profile, is_default] : stack.backends) {
    absl::StrAppend(&key, is_default ? " ~" : " ", reinterpret_cast<uintptr_t>(profile.get()));
  }
  return key;
}

absl::StatusOr<std::shared_ptr<const Verdicts>> Judge(Call& call, const LoadedModel& loaded, const StackHandle& stack) {
  return JudgeFor(Purpose::kVerdicts, call, loaded, stack);
}

absl::StatusOr<std::shared_ptr<const Verdicts>> JudgeForGraph(Call& call, const LoadedModel& loaded,
                                                              const StackHandle& stack) {
  OPLENS_TRY(verdicts, Judge(call, loaded, stack));
  return verdicts->report.first_run().rewriting().is_sampled() ? JudgeFor(Purpose::kGraph, call, loaded, stack)
                                                               : verdicts;
}

v1::Outcome ToProto(Outcome outcome) {
  constexpr v1::Outcome kOutcomes[] = {v1::OUTCOME_RUNS, v1::OUTCOME_FALLS_BACK, v1::OUTCOME_UNKNOWN,
                                       v1::OUTCOME_WRONG_RESULTS, v1::OUTCOME_FAILS};
  return kOutcomes[Index(outcome)];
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
  out.set_verdict(ToProto(reason.finding.verdict));
  out.set_effect(ToProto(reason.finding.effect));
  out.set_follows_another(reason.finding.follows_another);
  out.set_backend(reason.profile->name);
  SetText(out.mutable_hint(), reason.hint);
}

}  // namespace oplens
