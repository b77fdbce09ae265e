#include "server/handlers/provenance.h"

#include "core/origins/node_origins.h"
#include "server/handlers/describe.h"

namespace oplens {
namespace {

v1::Evidence ToProto(Evidence evidence) {
  switch (evidence) {
    case Evidence::kRecorded:
      return v1::EVIDENCE_RECORDED;
    case Evidence::kName:
      return v1::EVIDENCE_NAME;
    default:
      break;
  }
  return v1::EVIDENCE_UNSPECIFIED;
}

}  // namespace

absl::StatusOr<Provenance> Provenance::Open(Call&, const LoadedModel& loaded, const Repeated<std::string>& sources) {
  if (!sources.empty()) return absl::UnimplementedError("source files cannot be matched yet");
  return Provenance(loaded.model());
}

void Provenance::Describe(NodeId node, Repeated<v1::Origin>& out) const {
  for (const NodeOrigin& origin : OriginsOf(*model_, node)) {
    v1::Origin& described = *out.Add();
    SetText(described.mutable_name(), origin.name);
    described.set_evidence(ToProto(origin.evidence));
    if (origin.id) described.set_id(*origin.id);
    if (!origin.module.empty()) SetText(described.mutable_module(), origin.module);
    if (!origin.module_class.empty()) SetText(described.mutable_module_class(), origin.module_class);
    if (!origin.file.empty()) SetText(described.mutable_file(), origin.file);
    described.set_line(static_cast<int32_t>(origin.line));
  }
}

}  // namespace oplens
