#pragma once

#include "core/support/rewrite/rewriter.h"

// What a profile's rewrites can `do`, as profile.schema.json describes it. None of them knows a backend or an op.
namespace oplens {

struct RewriteKind {
  string_view name;
  void (*apply)(Rewriter& rewriter, const Rewrite& rewrite);
  string_view keys;  // Those of a rewrite that it reads, beside the ones that all have. "!" marks a required one.
};

std::span<const RewriteKind> RewriteKinds();

// Reads a profile's `rewrites`, `folds` and `lowerings`.
struct ProfileReader;
void ReadRewrites(ProfileReader& reader);

void Bypass(Rewriter& rewriter, const Rewrite& rewrite);
void DropInputs(Rewriter& rewriter, const Rewrite& rewrite);
void DropUnused(Rewriter& rewriter, const Rewrite& rewrite);
void FoldConstants(Rewriter& rewriter, const Rewrite& rewrite);
void Inline(Rewriter& rewriter, const Rewrite& rewrite);
void TakeBranch(Rewriter& rewriter, const Rewrite& rewrite);
void Fuse(Rewriter& rewriter, const Rewrite& rewrite);
void GroupQuantized(Rewriter& rewriter, const Rewrite& rewrite);
void InsertCasts(Rewriter& rewriter, const Rewrite& rewrite);
void InferShapes(Rewriter& rewriter, const Rewrite& rewrite);
void Retype(Rewriter& rewriter, const Rewrite& rewrite);

// Replaces nodes by the profile's `lowerings` until none fits. `skips` takes the nodes of the rewriter's input.
// With `stand_ins`, it drops each node that would be lowered just as an earlier one is, and lists for every node the
// one that was kept, or nothing if all were. It then returns false if later lowerings could tell such nodes apart.
bool Lower(Rewriter& rewriter, absl::FunctionRef<bool(NodeId)> skips, std::vector<NodeId>* stand_ins);
// A new value of a type such as "int8[1,4]", or "Int8QTy[1,4]" with one of the profile's native types.
std::optional<ValueId> AddValueOfType(ModelBuilder& builder, const Profile& profile, string_view type);
// What the backend calls a node that it takes as it is, by the lowerings that only name things.
std::vector<string_view> LabelsOf(const JudgedGraph& graph, NodeId node);

// Applies the profile's `folds`, which leave their nodes in place: sets `graph.folds`, and returns a flag for each node
// that the backend takes whatever the rules say, or nothing if there is none.
std::vector<bool> MarkFolds(JudgedGraph& graph, WorkMeter& meter);

}  // namespace oplens
