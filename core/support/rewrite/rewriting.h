#pragma once

#include "core/support/rewrite/rewriter.h"

namespace oplens {

// The versions of the graph that one backend makes, and the ways between their nodes and the file's.
class Rewriting {
 public:
  // Makes the graph that rules see. Nodes that `is_gone` names were taken by an earlier backend. All that rewrites
  // throws StatusError when interrupted.
  Rewriting(const JudgedGraph& file, std::span<const Fault> faults, absl::FunctionRef<bool(NodeId)> is_gone,
            WorkMeter& meter, const Interrupt& interrupt);
  // For a backend that only loads the file.
  explicit Rewriting(const JudgedGraph& file) : file_(file), judged_{file}, placed_{file} {}

  // Makes the graph that is placed: applies the rewrites that depend on judging, and lowers. With `may_sample`, of the
  // nodes that are lowered alike it may keep just one, whose findings then stand for all.
  void Finish(std::span<const Fault> faults, const Rewriter::StateOf& state_of, bool may_sample, WorkMeter& meter,
              const Interrupt& interrupt);

  const JudgedGraph& file() const { return file_; }
  const Rewritten& judged() const { return judged_; }
  const Rewritten& placed() const { return placed_; }
  bool is_sampled() const { return !stand_ins_.empty(); }

  // Of a judged node: whether a fold takes it, whatever the rules say.
  bool IsExempt(NodeId judged) const { return !is_exempt_.empty() && is_exempt_[Index(judged)]; }
  // Of a placed node: whether a rewrite made after judging gave it its op, and whether one could not finish with it.
  bool IsNew(NodeId node) const { return Index((*placed_.graph.model)[node].op) >= judged_.graph.model->op_count(); }
  bool IsUnfinished(NodeId node) const;

  // The file's node that a placed node chiefly stands for, and all those that went into it.
  NodeId FileAnchor(NodeId placed) const { return judged_.Anchor(placed_.Anchor(placed)); }
  void ForEachSource(NodeId placed, absl::FunctionRef<void(NodeId)> visit) const;
  // The node of the file that was kept for this one in sampling; mostly itself.
  NodeId StandIn(NodeId node) const { return is_sampled() ? stand_ins_[Index(node)] : node; }
  // The placed nodes that a node of the file went into, in order.
  std::vector<NodeId> PlacedAs(NodeId node) const;
  // The backend's own nodes that a node of the file becomes, in order.
  std::vector<string_view> Becomes(NodeId node, bool is_taken) const;

 private:
  bool is_rewritten() const { return judged_.copy || placed_.copy; }
  void IndexPlaced();

  JudgedGraph file_;
  Rewritten judged_;
  std::vector<bool> is_exempt_;
  Rewritten placed_;
  std::vector<NodeId> stand_ins_;
  // The placed nodes of file node i are placed_nodes_[starts_[i]] up to those of i + 1. Empty without rewrites.
  std::vector<uint32_t> starts_;
  std::vector<NodeId> placed_nodes_;
};

}  // namespace oplens
