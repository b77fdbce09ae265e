#include "server/handlers/provenance.h"

#include "server/handlers/describe.h"
#include "server/handlers/versions.h"

namespace oplens {
namespace {

v1::Evidence ToProto(Evidence evidence) {
  switch (evidence) {
    case Evidence::kRecorded:
      return v1::EVIDENCE_RECORDED;
    case Evidence::kName:
      return v1::EVIDENCE_NAME;
    case Evidence::kWeights:
      return v1::EVIDENCE_WEIGHTS;
    case Evidence::kStructure:
      return v1::EVIDENCE_STRUCTURE;
  }
  return v1::EVIDENCE_UNSPECIFIED;
}

// The root module has no path.
string_view LayerName(const NodeOrigin& origin) { return origin.module.empty() ? origin.module_class : origin.module; }

void DescribePlace(const NodeOrigin& origin, v1::Origin& out) {
  if (!origin.module.empty()) SetText(out.mutable_module(), origin.module);
  if (!origin.module_class.empty()) SetText(out.mutable_module_class(), origin.module_class);
  if (!origin.file.empty()) SetText(out.mutable_file(), origin.file);
  out.set_line(static_cast<int32_t>(origin.line));
}

}  // namespace

absl::StatusOr<Provenance> Provenance::Open(Call& call, const LoadedModel& loaded,
                                            const Repeated<std::string>& sources) {
  constexpr int kMostSources = 16;
  if (sources.size() > kMostSources) {
    return absl::InvalidArgumentError(absl::StrCat("a chain may have at most ", kMostSources, " source files"));
  }
  Provenance provenance(loaded.model());
  if (sources.empty()) return provenance;
  const std::string subject = call.subject();
  std::vector<const LoadedModel*> chain;
  for (const std::string& name : sources) {
    OPLENS_TRY(source, call.Open(name));
    chain.push_back(source);
    absl::StrAppend(&provenance.cache_key_, CacheKeyOf(*source), " ");
    provenance.version_ = CombineVersions(provenance.version_, source->version());
  }
  call.set_subject(subject);  // So that later errors name the model again.
  chain.push_back(&loaded);
  std::vector<Ancestry::Generation> generations;
  for (size_t i = 0; i + 1 < chain.size(); ++i) {
    const LoadedModel &source = *chain[i], &made = *chain[i + 1];
    OPLENS_TRY(lineage, made.Derived<Lineage>(CacheKeyOf(source), call.interrupt(), [&] {
      return Lineage::Trace(source.model(), made.model(), call.interrupt());
    }));
    generations.push_back({&source.model(), lineage});
    provenance.source_origins_.emplace_back(source.model());
  }
  provenance.ancestry_.emplace(std::move(generations), loaded.model());
  return provenance;
}

void Provenance::Describe(NodeId node, Repeated<v1::Origin>& out) const {
  const std::vector<Ancestry::Ancestor> ancestors =
      ancestry_ ? ancestry_->AncestorsOf(node) : std::vector<Ancestry::Ancestor>();
  for (const Ancestry::Ancestor& ancestor : ancestors) Describe(ancestor, *out.Add());
  if (!ancestors.empty()) return;
  const bool has_related_source = ancestry_ && ancestry_->generations().back().lineage->mismatch().empty();
  for (const NodeOrigin& origin : own_origins_.Of(node)) {
    // A node's own name is not one of the source's, but a module that it names is still its module.
    if (has_related_source && origin.form == NodeOrigin::Form::kScopedOp) continue;
    v1::Origin& described = *out.Add();
    SetText(described.mutable_name(), origin.is_whole_module() ? LayerName(origin) : origin.name);
    described.set_evidence(ToProto(origin.evidence));
    if (origin.id) described.set_id(*origin.id);
    DescribePlace(origin, described);
  }
}

void Provenance::Describe(uint32_t generation, NodeId source_node, v1::SourceNode& out) const {
  out.set_source(static_cast<int32_t>(generation));
  Identify(*ancestry_->generations()[generation].source, source_node, out);
}

void Provenance::Describe(const Ancestry::Ancestor& ancestor, v1::Origin& out) const {
  const Model& source = *ancestry_->generations()[ancestor.generation].source;
  out.set_evidence(ToProto(ancestor.evidence));
  const std::vector<NodeOrigin> own = source_origins_[ancestor.generation].Of(ancestor.node);
  const auto placed = std::ranges::max_element(own, {}, [](const NodeOrigin& origin) {
    return std::tuple(origin.is_whole_module(), !origin.file.empty(), !origin.module.empty());
  });
  NodeOrigin place = placed == own.end() ? NodeOrigin() : *placed;
  if (ancestor.precision == Ancestry::Precision::kModule) {
    place.file = "";
    place.line = 0;
  }
  DescribePlace(place, out);
  if (ancestor.precision != Ancestry::Precision::kNode) return SetText(out.mutable_name(), LayerName(place));

  Describe(ancestor.generation, ancestor.node, *out.mutable_node());
  out.set_name(out.node().name());
  for (uint32_t later = ancestor.generation; const NodeId node : ancestor.via) Describe(++later, node, *out.add_via());
  for (const NodeOrigin& origin : own) {
    if (origin.evidence == Evidence::kRecorded && origin.name != source[source[ancestor.node].name]) {
      SetText(out.add_recorded(), origin.name);
    }
  }
}

}  // namespace oplens
