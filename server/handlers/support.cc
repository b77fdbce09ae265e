#include <set>

#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/support_writer.h"
#include "server/handlers/versions.h"

namespace oplens::handlers {
namespace {

// The newest release of each backend that takes the model's format.
absl::StatusOr<std::vector<const ProfileInfo*>> DefaultBackends(Call& call, const Model& model) {
  std::vector<const ProfileInfo*> newest = call.backends().NewestFor(model.dialect());
  if (!newest.empty()) return newest;
  if (const std::vector<CompiledPart> parts = CompiledParts(model); !parts.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("already compiled for ", ToUtf8(parts.front().target.name),
                                                   "; `oplens nodes` shows what was delegated and what was left"));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("no backend takes ", model.dialect().name(), " models; describe one in a profile of your own"));
}

struct OpVerdicts {
  int32_t supported = 0;
  int32_t unknown = 0;
};

// By OpId.
std::vector<OpVerdicts> CountByOp(const SupportReport& report) {
  const Model& model = report.model();
  std::vector<OpVerdicts> by_op(model.op_count());
  for (const NodeId node : model.nodes()) {
    OpVerdicts& counts = by_op[Index(model[node].op)];
    counts.supported += report.verdict(node) == Verdict::kSupported;
    counts.unknown += report.verdict(node) == Verdict::kUnknown;
  }
  return by_op;
}

void AddCounts(const OpCount& op, const std::vector<OpVerdicts>& by_op, v1::ComparedOp& out) {
  OpVerdicts total;
  for (const OpId version : op.versions) {
    total.supported += by_op[Index(version)].supported;
    total.unknown += by_op[Index(version)].unknown;
  }
  out.add_supported_counts(total.supported);
  out.add_unknown_counts(total.unknown);
}

}  // namespace

absl::Status CheckSupport(Call& call, const v1::CheckSupportRequest& request, v1::CheckSupportResponse& reply) {
  OPLENS_TRY(stack, ChooseBackend(call, request.backend(), request.profile()));
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  OPLENS_TRY(write, SupportWriter::Open(call, *loaded, stack, provenance));
  OPLENS_RETURN_IF_ERROR(write.FindAdvice([&] { return CostedModel::Open(call, request, *loaded); }));

  if (!request.node().empty()) {
    OPLENS_TRY(node, loaded->model().FindNode(request.node()));
    write.Headline(*reply.mutable_summary());
    write.Node(node, *reply.add_nodes());
    FitInReply(*reply.mutable_nodes(0));
    return absl::OkStatus();
  }
  if (request.page_token().empty()) OPLENS_RETURN_IF_ERROR(write.Summary(*reply.mutable_summary()));
  const uint32_t nodes = request.omit_nodes() ? 0 : loaded->model().node_count();
  v1::NodeVerdict out;
  const auto add = [&](uint32_t index) {
    if (index < nodes) {
      write.Node(NodeId{index}, out);
      return MoveToList(out, call);
    }
    v1::Partition& partition = *reply.add_partitions();
    write.Group(index - nodes, partition);
    return FitInReply(partition);
  };
  return FillPage({request, CombineVersions(provenance.version(), loaded->version())},
                  nodes + write.partitions().groups.size(), add, *reply.mutable_next_page_token());
}

absl::Status CompareBackends(Call& call, const v1::CompareBackendsRequest& request,
                             v1::CompareBackendsResponse& reply) {
  OPLENS_TRY(stacks, ChooseBackends(call, request.backends(), request.profiles()));
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  if (stacks.empty()) {
    OPLENS_TRY(newest, DefaultBackends(call, model));
    for (const ProfileInfo* info : newest) {
      OPLENS_TRY(stack, ChooseBackend(call, info->name));
      stacks.push_back(std::move(stack));
    }
  }
  const Provenance provenance(model);
  std::vector<SupportWriter> writers;
  for (const StackHandle& stack : stacks) {
    OPLENS_TRY(writer, SupportWriter::Open(call, *loaded, stack, provenance));
    if (request.page_token().empty()) {
      OPLENS_RETURN_IF_ERROR(writer.Brief(*reply.add_backends()));
      FitInReply(*reply.mutable_backends()->rbegin(), kHeaderBytes / stacks.size());
    }
    writers.push_back(std::move(writer));
  }
  OPLENS_TRY(overview, loaded->Derived<Overview>("", call.interrupt(), [&] { return Overview(model); }));

  const uint32_t nodes = request.omit_nodes() ? 0 : model.node_count();
  std::vector<std::shared_ptr<const std::vector<OpVerdicts>>> counts;
  for (const SupportWriter& writer : writers) {
    OPLENS_TRY(by_op, DerivedFrom<std::vector<OpVerdicts>>(call, *loaded, writer.verdicts(),
                                                           [&] { return CountByOp(writer.report()); }));
    counts.push_back(std::move(by_op));
  }
  v1::ComparedNode out;
  const auto add = [&](uint32_t index) {
    if (index < nodes) {
      Identify(model, NodeId{index}, out);
      for (const SupportWriter& writer : writers) {
        out.add_verdicts(ToProto(writer.report().verdict(NodeId{index})));
      }
      return MoveToList(out, call);
    }
    v1::ComparedOp& op = *reply.add_ops();
    Describe(overview->op_counts[index - nodes], *op.mutable_op());
    for (const auto& by_op : counts) AddCounts(overview->op_counts[index - nodes], *by_op, op);
    return FitInReply(op);
  };
  return FillPage({request, loaded->version()}, nodes + overview->op_counts.size(), add,
                  *reply.mutable_next_page_token());
}

absl::Status FindRequirements(Call& call, const v1::FindRequirementsRequest& request,
                              v1::FindRequirementsResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  std::set<string_view> backends;
  for (const std::string& name : request.backends()) {
    OPLENS_TRY(profile, call.backends().Find(name));
    backends.insert(profile->backend());
  }
  if (backends.empty()) {
    OPLENS_TRY(newest, DefaultBackends(call, loaded->model()));
    for (const ProfileInfo* info : newest) backends.insert(info->backend());
  }
  const Provenance provenance(loaded->model());
  for (const string_view backend : backends) {
    v1::Requirement& runtime = *reply.add_runtimes();
    SetText(runtime.mutable_backend(), backend);
    for (const ProfileInfo* release : call.backends().All()) {
      if (release->backend() != backend) continue;
      OPLENS_TRY(stack, ChooseBackend(call, release->name));
      OPLENS_TRY(writer, SupportWriter::Open(call, *loaded, stack, provenance));
      OPLENS_RETURN_IF_ERROR(writer.Brief(*runtime.add_releases()));
      if (writer.report().outcome() <= Outcome::kFallsBack) runtime.set_oldest(release->name);
    }
  }
  FitInReply(reply);
  return absl::OkStatus();
}

}  // namespace oplens::handlers
