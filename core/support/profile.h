#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <map>
#include <memory>
#include <set>

#include "core/support/facts/kernel_table.h"
#include "core/support/outcome.h"
#include "core/support/rewrite/rewrite.h"

// A backend, as data. docs/custom-backends.md describes the JSON that these records mirror. A test fails
// until a new member is also listed in loading/packed_profile.cc.
namespace oplens {

struct PlacingKind;

// An index into Profile::rules. Every profile starts with the rules that the engine itself applies.
enum class RuleId : uint32_t {};
inline constexpr RuleId kListedRule{0};    // "op-listed": the backend has the op.
inline constexpr RuleId kVersionRule{1};   // "op-version": it knows this version of it.
inline constexpr RuleId kLoweringRule{2};  // "op-lowering": the profile knows what the node becomes.
inline constexpr RuleId kBodyRule{3};      // "op-body": it takes the function or the nested graphs.
inline constexpr RuleId kFaultRule{4};     // "file-fault": the profile knows what a fault of the file does.
inline constexpr uint32_t kEngineRuleCount = 5;

struct Rule : Selector {
  // The nodes that fall with one that fails.
  enum class Reach : uint8_t { kNode, kGraph, kModel };

  std::string id;
  std::string says;  // With its numbers filled in.
  std::string hint;
  Tests hint_when;  // The hint is given only for a node of which these hold.
  UpstreamSource source;
  std::vector<OperandRef> each;
  std::vector<Tests> rows;  // One must hold: `require` is one row, `refuse` none.
  std::vector<Measure> shows;
  std::vector<std::string> faults;               // In place of tests: the kinds of fault that break the rule.
  std::vector<std::string> if_faults;            // With `faults`: the rule fits only a file that also has one of these.
  std::optional<Selector> if_any;                // The rule holds only for a model in which this selects a node.
  std::vector<std::vector<Selector>> if_rounds;  // With `faults`: for each optimiser, the nodes that it surely changes.
  const PlacingKind* placing = nullptr;          // In place of tests: a way of placing nodes.
  uint32_t keep = 1;                             // For `largest_partitions`.
  Verdict otherwise = Verdict::kUnsupported;
  Outcome effect = Outcome::kFallsBack;
  Phase checked_at = Phase::kPrepare;
  Reach reach = Reach::kNode;
  bool takes_none = false;  // It fails the model, and the backend claims none of the nodes in its reach either.
  bool stands_for_unlisted = false;  // It is only about ops that are not listed, and says more than `op-listed`.
  bool is_of_model = false;          // Its tests are made once, and no node is to blame.

  bool keeps_off() const { return effect == Outcome::kFallsBack || takes_none; }
  bool has_tests() const { return faults.empty() && !placing; }
  bool operator==(const Rule&) const = default;
};

// A backend's own name for a type, and the values of a model that get it.
struct NativeTypeRow {
  std::string name;
  ElementType element = ElementType::kUnknown;
  std::optional<bool> quantized;
  std::string format;

  bool operator==(const NativeTypeRow&) const = default;
};

enum class Partitioning : uint8_t {
  kDependencies,  // As few groups as dependencies allow, formed greedily, as TFLite does.
  kCpuFirst,      // The same, but starting with the refused nodes that wait for no taken one.
  kRuns,          // Nodes that follow one another in the file.
  kNone,          // The runtime has nothing to fall back on.
};

struct VersionRange {
  int32_t min = 0;
  int32_t max = 0;

  bool operator==(const VersionRange&) const = default;
};

// What a list of backends shows.
struct ProfileInfo {
  std::string name;  // "xnnpack@2.19".
  std::string description;
  std::string describes;             // The runtime and its release, in a few words: "LiteRT 2.4".
  std::string released;              // "2025-03", which orders the releases of one backend.
  std::vector<std::string> formats;  // Each also stands for the formats that extend it.
  std::string interpreter;           // The file of core/arena/data that describes its arena and its op resolver.
  bool is_on_request = false;        // It is left out where no backend is named.

  bool operator==(const ProfileInfo&) const = default;

  // The name without its release.
  string_view backend() const { return string_view(name).substr(0, name.find('@')); }
  bool Takes(const Dialect& format) const;
  // `formats` with those that extend them.
  std::vector<string_view> AllFormats() const;
};

// Ordered, so that a profile is packed the same way in every build.
using NameSet = std::set<std::string, std::less<>>;
template <typename Value>
using NameMap = std::map<std::string, Value, std::less<>>;

// Immutable once parsed.
struct Profile : ProfileInfo {
  const Rule& operator[](RuleId id) const { return rules[Index(id)]; }
  bool HasNativeType(string_view type) const;
  // The element types and the native ones.
  std::vector<string_view> TypeNames() const;
  // Whether the op is among `ops` or has a kernel; and all such ops, sorted.
  bool Lists(string_view op) const;
  std::vector<string_view> ListedOps() const;
  // False for one of the engine's rules that nothing in this profile brings into play.
  bool Uses(RuleId rule) const;

  NameSet ops;
  NameSet removed_ops;             // Of those that have a kernel.
  NameMap<VersionRange> versions;  // By op.
  NameMap<VersionRange> opsets;    // By domain.
  std::vector<std::string> kernel_files;
  std::shared_ptr<const KernelTable> kernels = std::make_shared<KernelTable>(kernel_files);
  NameMap<Literal> options;
  std::vector<Rule> rules;

  std::vector<Rewrite> rewrites;
  std::vector<std::string> fold_names;
  std::vector<Fold> folds;

  std::string lowers_to;
  std::vector<NativeTypeRow> native_types;
  std::vector<Lowering> lowerings;

  Partitioning partitioning = Partitioning::kDependencies;
  NameSet ordered_ops;        // They have side effects, and so keep their order.
  bool needs_bodies = false;  // A node is taken only with its function or nested graphs.
  NameSet whole_ops;          // Once such a node is taken, its graphs never run.

  std::string fallback;  // The backend that gets the nodes which this one leaves.
  // The last of the fallback's checks that a node still meets when this backend takes it; absent if it meets none.
  std::optional<Phase> fallback_checks = Phase::kLoad;
  std::string default_delegate;  // A backend that the runtime asks first unless it is told not to.

  bool operator==(const Profile&) const = default;
};

using SharedProfile = std::shared_ptr<const Profile>;

// The keys under which a profile may name an op: its own dialect's, then those of the dialects extended.
absl::InlinedVector<std::string, 2> OpKeys(const Model& model, const Op& op);

}  // namespace oplens
