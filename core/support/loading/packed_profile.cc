#include "core/support/loading/packed_profile.h"

#include <cstring>
#include <map>
#include <set>

#include "core/support/loading/profile_files.h"
#include "core/support/place/placer.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// The members of each record, for both directions. `visit` is a Packer or an Unpacker.
void Members(auto& visit, OperandRef& ref) {
  visit(ref.text, ref.kind, ref.name, ref.first, ref.step, ref.is_single, ref.follows_each);
}
void Members(auto& visit, Measure& measure) {
  visit(measure.fact, measure.of, measure.with, measure.name, measure.steps);
}
void Members(auto& visit, Modifier& step) { visit(step.key, step.argument); }
void Members(auto& visit, Literal& literal) { visit(literal.items, literal.is_list); }
void Members(auto& visit, Comparison& comparison) { visit(comparison.relation, comparison.limit); }
void Members(auto& visit, Test& test) { visit(test.measure, test.comparisons); }
void Members(auto& visit, Selector& selector) {
  visit(selector.ops, selector.all_listed, selector.unlisted_too, selector.when);
}
void Members(auto& visit, UpstreamSource& source) { visit(source.repo, source.commit, source.path, source.symbol); }
void Members(auto& visit, Rule& rule) {
  visit(static_cast<Selector&>(rule), rule.id, rule.says, rule.hint, rule.hint_when, rule.source, rule.each, rule.rows,
        rule.shows, rule.faults, rule.placing, rule.keep, rule.otherwise, rule.effect, rule.checked_at, rule.reach,
        rule.takes_none, rule.stands_for_unlisted, rule.is_of_model);
}
void Members(auto& visit, Rewrite::Link& link) { visit(static_cast<Selector&>(link), link.is_optional); }
void Members(auto& visit, Rewrite& rewrite) {
  visit(static_cast<Selector&>(rewrite), rewrite.id, rewrite.says, rewrite.kind, rewrite.source, rewrite.if_taken,
        rewrite.any_inputs, rewrite.before, rewrite.after, rewrite.into, rewrite.attributes, rewrite.from, rewrite.to,
        rewrite.type_of, rewrite.if_faults, rewrite.if_shapes_given);
}
void Members(auto& visit, Fold& fold) { visit(static_cast<Selector&>(fold), fold.bit, fold.taken); }
void Members(auto& visit, Lowering::Step& step) {
  visit(step.op, step.is_typed, step.inputs, step.outputs, step.attributes);
}
void Members(auto& visit, Lowering& lowering) {
  visit(static_cast<Selector&>(lowering), lowering.role, lowering.steps);
}
void Members(auto& visit, NativeTypeRow& row) { visit(row.name, row.element, row.quantized, row.format); }
void Members(auto& visit, VersionRange& range) { visit(range.min, range.max); }
void Members(auto& visit, ProfileInfo& info) {
  visit(info.name, info.description, info.describes, info.released, info.formats, info.is_on_request);
}
void Members(auto& visit, Profile& profile) {
  visit(static_cast<ProfileInfo&>(profile), profile.ops, profile.versions, profile.opsets, profile.kernel_files,
        profile.options, profile.rules, profile.fold_names, profile.folds, profile.lowers_to, profile.native_types,
        profile.lowerings, profile.partitioning, profile.ordered_ops, profile.needs_bodies, profile.removed_ops,
        profile.rewrites, profile.whole_ops, profile.fallback, profile.fallback_checks, profile.default_delegate,
        profile.interpreter);
}
template <typename Value>
void Members(auto& visit, std::pair<std::string, Value>& pair) {
  visit(pair.first, pair.second);
}

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Packer {
 public:
  void operator()(auto&&... members) { (Put(members), ...); }
  std::string Finish() && { return std::move(bytes_); }

 private:
  // Seven bits to a byte, since nearly all counts are small.
  void PutCount(size_t count) {
    for (; count >= 0x80; count >>= 7) bytes_ += static_cast<char>(count | 0x80);
    bytes_ += static_cast<char>(count);
  }

  template <typename T>
  void Put(T& value) {
    if constexpr (Scalar<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      Members(*this, value);
    }
  }
  void Put(std::string& text) {
    PutCount(text.size());
    bytes_ += text;
  }
  void Put(const Fact*& fact) { PutCount(std::ranges::find(AllFacts(), fact) - AllFacts().begin()); }
  void Put(const PlacingKind*& kind) { PutCount(kind ? kind - PlacingKinds().data() + 1 : 0); }
  void Put(const RewriteKind*& kind) { PutCount(kind - RewriteKinds().data()); }
  template <typename T>
  void Put(std::optional<T>& value) {
    PutCount(value.has_value());
    if (value) Put(*value);
  }
  template <typename... T>
  void Put(std::variant<T...>& value) {
    PutCount(value.index());
    std::visit(*this, value);
  }
  template <typename T>
  void Put(std::vector<T>& items) {
    PutCount(items.size());
    for (T& item : items) Put(item);
  }
  // Hash tables are sorted, so that the build is reproducible.
  void Put(absl::flat_hash_set<std::string>& table) {
    PutCount(table.size());
    for (const std::string& key : std::set(table.begin(), table.end())) (*this)(std::string(key));
  }
  template <typename T>
  void Put(absl::flat_hash_map<std::string, T>& table) {
    PutCount(table.size());
    for (auto& [key, value] : std::map(table.begin(), table.end())) (*this)(std::string(key), value);
  }

  std::string bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(string_view packed) : next_(packed.data()) {}

  void operator()(auto&... members) { (Get(members), ...); }

  template <typename T>
  T Next() {
    T value{};
    Get(value);
    return value;
  }

 private:
  size_t NextCount() {
    size_t count = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<uint8_t>(*next_++);
      count |= size_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) return count;
    }
  }
  string_view NextBytes(size_t size) { return {std::exchange(next_, next_ + size), size}; }

  template <typename T>
  void Get(T& value) {
    if constexpr (Scalar<T>) {
      std::memcpy(&value, NextBytes(sizeof value).data(), sizeof value);
    } else {
      Members(*this, value);
    }
  }
  void Get(std::string& text) {
    if (const size_t size = NextCount(); size > 0) text = std::string(NextBytes(size));
  }
  void Get(const Fact*& fact) { fact = facts_[NextCount()]; }
  void Get(const PlacingKind*& kind) {
    if (const size_t number = NextCount(); number > 0) kind = &PlacingKinds()[number - 1];
  }
  void Get(const RewriteKind*& kind) { kind = &RewriteKinds()[NextCount()]; }
  template <typename T>
  void Get(std::optional<T>& value) {
    value.reset();
    if (NextCount() != 0) Get(value.emplace());
  }
  template <typename... T>
  void Get(std::variant<T...>& value) {
    const size_t held = NextCount();
    size_t index = 0;
    ((index++ == held ? Get(value.template emplace<T>()) : void()), ...);
  }
  template <typename T>
  void Get(std::vector<T>& items) {
    items.resize(NextCount());
    for (T& item : items) Get(item);
  }
  void Get(absl::flat_hash_set<std::string>& table) { GetTable<std::string>(table); }
  template <typename T>
  void Get(absl::flat_hash_map<std::string, T>& table) {
    GetTable<std::pair<std::string, T>>(table);
  }
  template <typename Entry>
  void GetTable(auto& table) {
    const size_t count = NextCount();
    table.reserve(count);
    for (size_t i = 0; i < count; ++i) table.insert(Next<Entry>());
  }

  const char* next_;
  std::span<const Fact* const> facts_ = AllFacts();
};

}  // namespace

std::string PackProfile(const Profile& profile) {
  Packer packer;
  packer(Profile(profile));
  return std::move(packer).Finish();
}

Profile UnpackProfile(string_view packed) {
  auto profile = Unpacker(packed).Next<Profile>();
  profile.kernels = OpenKernelTable(profile.kernel_files);
  return profile;
}

ProfileInfo UnpackProfileInfo(string_view packed) { return Unpacker(packed).Next<ProfileInfo>(); }

}  // namespace oplens
