#pragma once

#include "core/lineage/ancestry.h"
#include "oplens/v1/origins.pb.h"
#include "server/handlers/call.h"

namespace oplens {

// Where a model's nodes came from, for any reply that gives origins. Good until the call ends.
class Provenance {
 public:
  // As far as the model's own file tells.
  explicit Provenance(const Model& model) : own_origins_(model) {}
  // Through the files that it was made from, oldest first, if there are any.
  static absl::StatusOr<Provenance> Open(Call& call, const LoadedModel& loaded, const Repeated<std::string>& sources);

  void Describe(NodeId node, Repeated<v1::Origin>& out) const;

  // Null without source files.
  const Ancestry* ancestry() const { return ancestry_ ? &*ancestry_ : nullptr; }
  // Differs when any source file does; 0 without them.
  uint64_t version() const { return version_; }
  // Stands for the source files in the key of something cached.
  const std::string& cache_key() const { return cache_key_; }
  void Describe(uint32_t generation, NodeId source_node, v1::SourceNode& out) const;

 private:
  void Describe(const Ancestry::Ancestor& ancestor, v1::Origin& out) const;

  mutable OriginFinder own_origins_;
  mutable std::vector<OriginFinder> source_origins_;  // By generation.
  std::optional<Ancestry> ancestry_;
  uint64_t version_ = 0;
  std::string cache_key_;
};

}  // namespace oplens
