#include "server/handlers/backends.h"

#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "core/ir/ir_text.h"
#include "core/support/op_question.h"
#include "core/support/rewrite/rewrite_kinds.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"

namespace oplens {
namespace {

// "repo@commit path symbol", less what is not stated.
std::string SourceText(const UpstreamSource& source) {
  std::string text = source.commit.empty() ? source.repo : absl::StrCat(source.repo, "@", source.commit);
  for (const std::string* part : {&source.path, &source.symbol}) {
    if (!part->empty()) absl::StrAppend(&text, text.empty() ? "" : " ", *part);
  }
  return text;
}

// "CONV_2D, ADD" or "all ops": what a rule applies to.
std::string OpsText(const Profile& profile, const Selector& selector) {
  if (selector.ops.empty() && !selector.all_listed) return "the model";
  const std::string prefix = profile.formats.size() == 1 ? profile.formats[0] + "." : "";
  std::string names = absl::StrJoin(selector.ops, ", ", [&](std::string* out, const std::string& op) {
    absl::StrAppend(out, absl::StripPrefix(op, prefix));
  });
  if (!selector.all_listed) return names;
  return names.empty() ? "all ops" : absl::StrCat("all ops but ", names);
}

}  // namespace

void Describe(const Profile& profile, const Rule& rule, v1::Rule& out) {
  out.set_id(rule.id);
  out.set_ops(OpsText(profile, rule));
  out.set_says(rule.says);
  out.set_hint(rule.hint);
  out.set_source(SourceText(rule.source));
  out.set_effect(ToProto(rule.otherwise == Verdict::kUnknown ? Outcome::kUnknown : rule.effect));
}

namespace handlers {
namespace {

void DescribeBackend(const ProfileInfo& profile, v1::Backend& out) {
  out.set_name(profile.name);
  out.set_description(profile.description);
  out.set_describes(profile.describes);
  for (const string_view format : profile.AllFormats()) SetText(out.add_formats(), format);
}

}  // namespace

absl::Status CheckOpSupport(Call& call, const v1::CheckOpSupportRequest& request, v1::CheckOpSupportResponse& reply) {
  OPLENS_TRY(stack, ChooseBackend(call, request.backend(), request.profile()));
  OpQuestion question{.op = request.op(),
                      .inputs = {request.inputs().begin(), request.inputs().end()},
                      .outputs = {request.outputs().begin(), request.outputs().end()},
                      .version = request.version()};
  for (const std::string& attribute : request.attributes()) {
    if (!absl::StrContains(attribute, '=')) {
      return absl::InvalidArgumentError(absl::StrCat("the option \"", attribute, "\" is not of the form NAME=VALUE"));
    }
    question.attributes.emplace_back(absl::StrSplit(attribute, absl::MaxSplits('=', 1)));
  }
  OPLENS_TRY(answer, JudgeOp(*stack, question));
  constexpr NodeId kNode{0};
  SetText(reply.mutable_op(), QualifiedName(*answer.model, answer.model->op(kNode)));
  reply.set_backend(stack->name);
  reply.set_verdict(ToProto(answer.report.verdict(kNode)));
  reply.set_outcome(ToProto(answer.report.outcome()));
  for (const Reason& reason : answer.report.Explain(kNode)) Describe(reason, *reply.add_reasons());
  for (const string_view name : answer.report.Becomes(kNode)) SetText(reply.add_becomes(), name);
  FitInReply(reply);
  return absl::OkStatus();
}

absl::Status ListBackends(Call& call, const v1::ListBackendsRequest& request, v1::ListBackendsResponse& reply) {
  const std::vector<const ProfileInfo*> all = call.backends().All();
  v1::Backend out;
  const auto add = [&](uint32_t index) {
    DescribeBackend(*all[index], out);
    return MoveToList(out, call);
  };
  return FillPage({request, all.size()}, all.size(), add, *reply.mutable_next_page_token());
}

absl::Status ListRules(Call& call, const v1::ListRulesRequest& request, v1::ListRulesResponse& reply) {
  OPLENS_TRY(stack, ChooseBackend(call, request.backend(), request.profile()));
  const Profile* profile = &(*stack)[stack->first()];
  if (request.page_token().empty()) {
    for (const Rewrite& rewrite : profile->rewrites) {
      v1::Rule& out = *reply.add_rewrites();
      out.set_id(rewrite.id);
      out.set_ops(OpsText(*profile, rewrite));
      SetText(out.mutable_says(), rewrite.says.empty() ? rewrite.kind->name : rewrite.says);
      out.set_source(SourceText(rewrite.source));
    }
    DescribeBackend(*profile, *reply.mutable_backend());
    for (const string_view op : profile->ListedOps()) SetText(reply.add_ops(), op);
  }
  v1::Rule out;
  const auto add = [&](uint32_t index) {
    if (!profile->Uses(RuleId{index})) return kSkipped;
    Describe(*profile, profile->rules[index], out);
    return MoveToList(out, call);
  };
  return FillPage({request, profile->rules.size()}, profile->rules.size(), add, *reply.mutable_next_page_token());
}

}  // namespace handlers
}  // namespace oplens
