// Facts of a node as a whole: its op, its attributes, its model, and the backend that judges it.
#include "core/compiled/compiled.h"
#include "core/support/facts/node_view.h"

namespace oplens {
namespace {

constexpr size_t kMostImports = 1000;  // Each kind of node goes through them.

void AttributeLength(const Query& q, Reading& out) {
  const Reading value = q.node.AttributeValue(q.measure.name);
  const Attribute* attribute = q.node.FindAttribute(q.measure.name);
  if (value.is_absent()) return;
  !attribute || attribute->kind == AttributeKind::kReference ? out.Unknown() : out.Number(value.items.size());
}

void AttributeNames(const Query& q, Reading& out) {
  out.is_list = true;
  for (const string_view name : q.node.AttributeNames()) out.Text(name);
}

void Since(const Query& q, Reading& out) { q.node.op().schema ? out.Number(q.node.op().schema->since) : out.Unknown(); }

void FormatVersion(const Query& q, Reading& out) {
  if (q.node.metadata().format_version != 0) out.Number(q.node.metadata().format_version);
}

// The IR's standard domain is empty, and a profile spells it out.
string_view DomainName(const NodeView& node, string_view domain) {
  return domain.empty() ? node.format().TextSetting("standard_domain") : domain;
}

void ImportedOpset(const Query& q, Reading& out) {
  const std::vector<Metadata::Opset>& imports = q.node.metadata().opsets;
  if (imports.size() > kMostImports) return out.Unknown();
  const auto found =
      std::ranges::find(imports, q.measure.name, [&](const auto& opset) { return DomainName(q.node, opset.domain); });
  if (found != imports.end()) out.Number(found->version);
}

void LacksOptions(const Query& q, Reading& out) {
  const Subject& s = q.node.Fingerprinted();
  out.Bool(s.model.lacks_options(s.node));
}

void CompiledFor(const Query& q, Reading& out) {
  const Subject& s = q.node.Everything();
  if (const std::optional<CompiledTarget> target = TargetOf(s.model, s.node)) {
    target->is_exact ? out.Text(target->name) : out.Unknown();
  }
}

constexpr FactDetails kOptionsTables{.needs_record = "options tables"};
constexpr FactDetails kFormatVersion{.needs_record = "format version"};
constexpr FactDetails kOpsets{.needs_record = "opsets"};

using enum Takes;
using enum Gives;
constexpr Fact kNodeTable[] = {
    {"op", kNode, kText, [](const Query& q, Reading& out) { out.Text(q.node[q.node.op().name]); }, "the op"},
    {"domain", kNode, kText, [](const Query& q, Reading& out) { out.Text(q.node[q.node.op().domain]); },
     "the op's domain"},
    {"version", kNode, kNumber, [](const Query& q, Reading& out) { out.Number(q.node.op().version); },
     "the op's version"},
    {"since", kNode, kNumber, Since, "the first opset of this version of the op"},
    {"in_class", kNode, kBool, [](const Query& q, Reading& out) { out.Bool(q.node.IsInClass(q.measure.name)); },
     "the op is in the class {name}|the op is not in the class {name}", Names::kClass},
    {"calls_function", kNode, kBool, [](const Query& q, Reading& out) { out.Bool(q.node.op().body != kNoGraph); },
     "it calls a function of the model|it calls no function of the model"},
    {"input_count", kNode, kNumber, [](const Query& q, Reading& out) { out.Number(q.node.inputs().size()); },
     "the number of inputs|it has {value} input{s}"},
    {"output_count", kNode, kNumber, [](const Query& q, Reading& out) { out.Number(q.node.outputs().size()); },
     "the number of outputs|it has {value} output{s}"},
    {"attribute", kNode, kAnything, [](const Query& q, Reading& out) { out = q.node.AttributeValue(q.measure.name); },
     "{name}", Names::kAttribute},
    {"attribute_length", kNode, kNumber, AttributeLength, "the length of {name}", Names::kAttribute},
    {"has_attribute", kNode, kBool,
     [](const Query& q, Reading& out) { out.Bool(q.node.FindAttribute(q.measure.name) != nullptr); },
     "{name} is set|{name} is not set", Names::kAttribute},
    {"attribute_names", kNode, kTexts, AttributeNames, "the attribute{s} that it sets"},
    {"lacks_options", kNode, kBool, LacksOptions, "it has no options table|it has an options table", kNoName,
     kOptionsTables},
    {"compiled_for", kNode, kText, CompiledFor, "its target|it was compiled for {value}"},
    {"option", kNode, kAnything,
     [](const Query& q, Reading& out) { out = ToReading(q.node.profile().options.at(q.measure.name)); },
     "the backend's option {name}", Names::kOption},
    {"in_model", kNode, kBool, [](const Query& q, Reading& out) { out.Bool(!q.node.is_question()); }, "|"},
    {"format", kNode, kText, [](const Query& q, Reading& out) { out.Text(q.node.format().name()); },
     "the model's format"},
    {"format_version", kNode, kNumber, FormatVersion, "the version of the file's format", kNoName, kFormatVersion},
    {"imported_opset", kNode, kNumber, ImportedOpset, "the opset of {name}|the model imports opset {value} of {name}",
     Names::kDomain, kOpsets},
};

}  // namespace

constexpr std::span<const Fact> kNodeFacts = kNodeTable;

}  // namespace oplens
