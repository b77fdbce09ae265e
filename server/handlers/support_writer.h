#pragma once

#include "core/support/place/mends.h"
#include "core/support/support.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/costs.h"
#include "server/handlers/provenance.h"

namespace oplens {

// Writes the parts of replies about one model on one stack.
class SupportWriter {
 public:
  // `provenance` must outlive the result.
  static absl::StatusOr<SupportWriter> Open(Call& call, const LoadedModel& loaded, const StackHandle& stack,
                                            const Provenance& provenance);

  const Verdicts& verdicts() const { return *verdicts_; }
  const SupportReport& report() const { return verdicts_->report; }
  const Partitions& partitions() const { return *partitions_; }

  // The outcome and the counts.
  void Headline(v1::SupportSummary& out) const;
  // The same with the worst cause, for a line in a table.
  absl::Status Brief(v1::SupportSummary& out) const;

  // Needed before the rest. `open_costs` is called only if some work may fall back.
  absl::Status FindAdvice(absl::FunctionRef<absl::StatusOr<CostedModel>()> open_costs);
  // The headline with every cause, and with advice.
  absl::Status Summary(v1::SupportSummary& out) const;
  // With `only`, leaves out the reasons of other rules.
  void Node(NodeId node, v1::NodeVerdict& out, const Rule* only = nullptr) const;
  void Group(uint32_t index, v1::Partition& out) const;

 private:
  struct Advice {
    Mends mends;
    std::vector<Border> borders;
    std::optional<double> macs_share;
  };

  SupportWriter(Call& call, const LoadedModel& loaded, const Provenance& provenance)
      : call_(&call), loaded_(&loaded), provenance_(&provenance) {}

  v1::SupportSummary Causes(size_t most_causes, size_t most_examples) const;
  void Signatures(v1::SupportSummary& out) const;
  void Advise(v1::SupportSummary& out) const;

  Call* call_;
  const LoadedModel* loaded_;
  const Provenance* provenance_;
  std::shared_ptr<const Verdicts> verdicts_;
  std::shared_ptr<const Partitions> partitions_;
  std::shared_ptr<const Advice> advice_;
};

}  // namespace oplens
