#include "core/support/loading/packed_profile.h"

#include <boost/interprocess/streams/bufferstream.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "core/support/loading/load_profile.h"
#include "core/support/place/placer.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {

// A pointer into a table, or null, is packed as its position there.
template <typename Row>
void SerializeRow(auto& archive, std::span<const Row> table, const Row*& row) {
  uint16_t position = row ? row - table.data() : UINT16_MAX;
  archive(position);
  row = position == UINT16_MAX ? nullptr : &table[position];
}

// cereal finds these functions by their name.
void serialize(auto& archive, OperandRef& ref) {
  archive(ref.text, ref.kind, ref.name, ref.first, ref.step, ref.is_single, ref.follows_each, ref.producers);
}
void serialize(auto& archive, Measure& measure) {
  SerializeRow(archive, AllFacts(), measure.fact);
  archive(measure.of, measure.with, measure.name, measure.steps);
}
void serialize(auto& archive, Modifier& step) { archive(step.key, step.argument); }
void serialize(auto& archive, Literal& literal) { archive(literal.items, literal.is_list); }
void serialize(auto& archive, Comparison& comparison) { archive(comparison.relation, comparison.limit); }
void serialize(auto& archive, Test& test) { archive(test.measure, test.comparisons); }
void serialize(auto& archive, Selector& selector) {
  archive(selector.ops, selector.all_listed, selector.unlisted_too, selector.when);
}
void serialize(auto& archive, UpstreamSource& source) {
  archive(source.repo, source.commit, source.path, source.symbol);
}
void serialize(auto& archive, Rule& rule) {
  SerializeRow(archive, PlacingKinds(), rule.placing);
  archive(static_cast<Selector&>(rule), rule.id, rule.says, rule.hint, rule.hint_when, rule.source, rule.each,
          rule.rows, rule.shows, rule.faults, rule.if_faults, rule.if_any, rule.if_rounds, rule.keep, rule.otherwise,
          rule.effect, rule.checked_at, rule.reach, rule.takes_none, rule.stands_for_unlisted, rule.is_of_model);
}
void serialize(auto& archive, Rewrite::Link& link) { archive(static_cast<Selector&>(link), link.is_optional); }
void serialize(auto& archive, Rewrite& rewrite) {
  SerializeRow(archive, RewriteKinds(), rewrite.kind);
  archive(static_cast<Selector&>(rewrite), rewrite.id, rewrite.says, rewrite.source, rewrite.if_taken,
          rewrite.any_inputs, rewrite.before, rewrite.after, rewrite.into, rewrite.attributes, rewrite.from, rewrite.to,
          rewrite.type_of, rewrite.if_faults, rewrite.if_shapes_given);
}
void serialize(auto& archive, Fold& fold) { archive(static_cast<Selector&>(fold), fold.bit, fold.taken); }
void serialize(auto& archive, Lowering::Step& step) {
  archive(step.op, step.is_typed, step.inputs, step.outputs, step.attributes);
}
void serialize(auto& archive, Lowering& lowering) {
  archive(static_cast<Selector&>(lowering), lowering.role, lowering.steps);
}
void serialize(auto& archive, NativeTypeRow& row) { archive(row.name, row.element, row.quantized, row.format); }
void serialize(auto& archive, VersionRange& range) { archive(range.min, range.max); }
void serialize(auto& archive, ProfileInfo& info) {
  archive(info.name, info.description, info.describes, info.released, info.formats, info.interpreter,
          info.is_on_request);
}
void serialize(auto& archive, Profile& profile) {
  archive(static_cast<ProfileInfo&>(profile), profile.ops, profile.versions, profile.opsets, profile.kernel_files,
          profile.options, profile.rules, profile.fold_names, profile.folds, profile.lowers_to, profile.native_types,
          profile.lowerings, profile.partitioning, profile.ordered_ops, profile.needs_bodies, profile.removed_ops,
          profile.rewrites, profile.whole_ops, profile.fallback, profile.fallback_checks, profile.default_delegate);
}

template <typename Record>
static Record Unpack(string_view packed) {
  boost::interprocess::ibufferstream bytes(packed.data(), packed.size());
  Record record;
  cereal::BinaryInputArchive{bytes}(record);
  return record;
}

std::string PackProfile(const Profile& profile) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(profile);
  return std::move(bytes).str();
}

Profile UnpackProfile(string_view packed) {
  auto profile = Unpack<Profile>(packed);
  profile.kernels = std::make_shared<KernelTable>(profile.kernel_files);
  return profile;
}

ProfileInfo UnpackProfileInfo(string_view packed) { return Unpack<ProfileInfo>(packed); }

}  // namespace oplens
