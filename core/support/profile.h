#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <memory>
#include <variant>

#include "core/support/facts/kernel_table.h"
#include "core/support/facts/test.h"

// A backend, as data. docs/custom-backends.md describes the JSON that these records mirror, and packed_profile.cc
// lists their members again.
namespace oplens {

struct Pass;

// From best to worst.
enum class Verdict : uint8_t { kSupported, kUnknown, kUnsupported };

// An index into Profile::rules. Every profile starts with the rules that the engine itself applies.
enum class RuleId : uint32_t {};
inline constexpr RuleId kListedRule{0};    // "op-listed": the backend has the op.
inline constexpr RuleId kVersionRule{1};   // "op-version": it knows this version of it.
inline constexpr RuleId kLoweringRule{2};  // "op-lowering": the profile knows what the node becomes.
inline constexpr RuleId kBodyRule{3};      // "op-body": it takes the function or the nested graphs.
inline constexpr uint32_t kEngineRuleCount = 4;

// Ops are named as QualifiedName spells them: "tflite.ADD", "onnx.com.microsoft.FusedConv".
struct Selector {
  std::vector<std::string> ops;
  bool all_listed = false;  // Then `ops` are the exceptions.
  Tests when;

  bool operator==(const Selector&) const = default;
};

// Where the real backend makes a check.
struct UpstreamSource {
  std::string repo;
  std::string commit;
  std::string path;
  std::string symbol;

  bool operator==(const UpstreamSource&) const = default;

  // "repo@commit path symbol", less what is not stated.
  std::string Text() const;
};

struct Rule : Selector {
  // The nodes that fall with one that fails.
  enum class Reach : uint8_t { kNode, kGraph, kModel };

  std::string id;
  std::string says;  // With its numbers filled in.
  std::string hint;
  UpstreamSource source;
  std::vector<OperandRef> each;
  std::vector<Tests> rows;  // One must hold: `require` is one row, `refuse` none.
  std::vector<Measure> shows;
  const Pass* pass = nullptr;
  Verdict otherwise = Verdict::kUnsupported;
  Reach reach = Reach::kNode;

  bool operator==(const Rule&) const = default;
};

// Nodes that the runtime computes before the first run, so that their results count as constants.
struct Fold : Selector {
  uint8_t bit = 0;     // Of its name in Profile::fold_names.
  bool taken = false;  // The backend takes such a node whatever the rules say.

  bool operator==(const Fold&) const = default;
};

// What a node becomes.
struct Lowering : Selector {
  // A type by name, or operands of the node that is being lowered.
  using Operand = std::variant<std::string, OperandRef>;
  struct Step {
    std::string op;         // Of the dialect Profile::lowers_to, unqualified.
    bool is_typed = false;  // Only typed steps are judged and lowered further; the others are just names.
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
    std::vector<std::pair<std::string, std::vector<Measure>>> attributes;

    bool operator==(const Step&) const = default;
  };

  // The first kMain that fits is used, with all others that fit before or after it.
  enum class Role : uint8_t { kMain, kBefore, kAfter };

  Role role = Role::kMain;
  std::vector<Step> steps;

  bool operator==(const Lowering&) const = default;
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
  kNone,          // The runtime has nothing to fall back on.
  kRuns,          // Nodes that follow one another in the file.
  kDependencies,  // As few groups as dependencies allow, formed greedily, as TFLite does.
  kCpuFirst,      // The same, but starting with the refused nodes that wait for no taken one.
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
  std::string released;              // "2025-03", which orders the releases of one backend.
  std::vector<std::string> formats;  // Each also stands for the formats that extend it.

  bool operator==(const ProfileInfo&) const = default;

  // The name without its release.
  string_view backend() const { return string_view(name).substr(0, name.find('@')); }
  bool Takes(const Dialect& format) const;
  // `formats` with those that extend them.
  std::vector<string_view> AllFormats() const;
};

// Immutable once parsed.
struct Profile : ProfileInfo {
  const Rule& operator[](RuleId id) const { return rules[Index(id)]; }
  bool HasNativeType(string_view type) const;
  // The element types and the native ones.
  std::vector<string_view> TypeNames() const;
  // `ops` and those that have a kernel, sorted.
  std::vector<string_view> ListedOps() const;
  // False for one of the engine's rules that nothing in this profile brings into play.
  bool Uses(RuleId rule) const;

  absl::flat_hash_set<std::string> ops;
  absl::flat_hash_map<std::string, VersionRange> versions;  // By op.
  absl::flat_hash_map<std::string, VersionRange> opsets;    // By domain.
  std::vector<std::string> kernel_files;
  std::shared_ptr<const KernelTable> kernels;  // Of those files; null if there are none.
  absl::flat_hash_map<std::string, Literal> options;
  std::vector<Rule> rules;

  std::vector<std::string> fold_names;
  std::vector<Fold> folds;

  std::string lowers_to;
  std::vector<NativeTypeRow> native_types;
  std::vector<Lowering> lowerings;

  Partitioning partitioning = Partitioning::kDependencies;
  absl::flat_hash_set<std::string> ordered_ops;  // They have side effects, and so keep their order.
  bool needs_bodies = false;                     // A node is taken only with its function or nested graphs.

  bool operator==(const Profile&) const = default;
};

// The keys under which a profile may name an op: its own dialect's, then those of the dialects extended.
absl::InlinedVector<std::string, 2> OpKeys(const Model& model, const Op& op);

// "CONV_2D, ADD" or "all ops": what a rule applies to.
std::string OpsText(const Profile& profile, const Selector& selector);

}  // namespace oplens
