#include "server/handlers/arena.h"

#include <ranges>

#include "core/arena/arena.h"
#include "core/arena/resolver.h"
#include "core/ir/ir_text.h"
#include "core/support/loading/load_profile.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"

namespace oplens {
namespace {

absl::StatusOr<SharedProfile> ChooseResolverBackend(Call& call, const std::string& name, const Dialect& format) {
  if (!name.empty()) {
    OPLENS_TRY(profile, call.backends().Find(name));
    if (!profile->interpreter.empty()) return profile;
    return absl::InvalidArgumentError(absl::StrCat(profile->name, " does not register its ops one by one"));
  }
  for (const ProfileInfo* info : call.backends().NewestFor(format)) {
    if (!info->interpreter.empty()) return call.backends().Find(info->name);
  }
  return absl::InvalidArgumentError(absl::StrCat("no runtime for ", format.name(), " models has an op resolver"));
}

}  // namespace

void DescribeArena(const SupportReport& report, const Provenance& provenance, v1::SupportSummary& summary) {
  constexpr size_t kMostBuffers = 32;
  if (!HasArena(report.stack())) return;
  v1::TensorArena& out = *summary.mutable_arena();
  const Model& model = report.model();
  const absl::StatusOr<TensorArena> arena = SizeArena(report);
  if (!arena.ok()) return SetText(out.mutable_unknown_because(), arena.status().message());
  out.set_bytes32(static_cast<int64_t>(arena->bytes[Index(Target::k32)]));
  out.set_bytes64(static_cast<int64_t>(arena->bytes[Index(Target::k64)]));
  out.set_kernels(arena->interpreter->kernels_described);
  out.set_planned_bytes(static_cast<int64_t>(arena->planned_bytes));
  out.set_persistent_bytes(static_cast<int64_t>(arena->persistent_bytes));
  out.set_has_offline_plan(arena->has_offline_plan);
  if (arena->peak_node != kNoNode) {
    out.set_peak_node(model.Address(arena->peak_node));
    SetText(out.mutable_peak_op(), model[model.op(arena->peak_node).name]);
  }
  out.set_peak_buffer_count(static_cast<int32_t>(arena->peak.size()));
  for (const TensorArena::Buffer& buffer : arena->peak | std::views::take(kMostBuffers)) {
    v1::ArenaBuffer& described = *out.add_peak_buffers();
    described.set_bytes(static_cast<int64_t>(buffer.bytes));
    described.set_offset(static_cast<int64_t>(buffer.offset));
    if (buffer.value != kNoValue) {
      SetText(described.mutable_name(), model[model[buffer.value].name]);
      SetText(described.mutable_type(), TypeText(model, model[buffer.value].initial_type));
    }
    if (buffer.node == kNoNode) continue;
    described.set_node(model.Address(buffer.node));
    SetText(described.mutable_op(), model[model.op(buffer.node).name]);
    provenance.Describe(buffer.node, *described.mutable_origins());
  }
}

absl::Status handlers::ExportResolver(Call& call, const v1::ExportResolverRequest& request,
                                      v1::ExportResolverResponse& reply) {
  constexpr int kMostModels = 64;
  if (request.models().empty() || request.models_size() > kMostModels) {
    return absl::InvalidArgumentError(absl::StrCat("a resolver is for 1 to ", kMostModels, " models"));
  }
  OPLENS_TRY(first, call.Open(request.models(0)));
  OPLENS_TRY(profile, ChooseResolverBackend(call, request.backend(), first->model().dialect()));
  OPLENS_TRY(interpreter, FindInterpreter(profile->interpreter));
  ResolverWriter writer(*interpreter);
  for (const std::string& name : request.models()) {
    OPLENS_TRY(loaded, call.Open(name));
    OPLENS_RETURN_IF_ERROR(CheckFormat(*profile, loaded->model().dialect()));
    OPLENS_RETURN_IF_ERROR(writer.Add(loaded->model()));
  }
  reply.set_code(writer.Code());
  for (const std::string& op : writer.custom_ops()) SetText(reply.add_custom_ops(), op);
  return absl::OkStatus();
}

}  // namespace oplens
