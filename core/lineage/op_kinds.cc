#include "core/lineage/op_kinds.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <nlohmann/json.hpp>

namespace oplens {
std::span<const EmbeddedFile> LineageFiles();
}

namespace oplens::matching {
namespace {

// An op in several classes belongs to the first.
constexpr std::pair<string_view, Family> kFamilies[] = {{"input", Family::kInput},
                                                        {"constant", Family::kConstant},
                                                        {"identity", Family::kIdentity},
                                                        {"random", Family::kRandom},
                                                        {"shape", Family::kShape},
                                                        {"control_flow", Family::kControlFlow},
                                                        {"convolution", Family::kConvolution},
                                                        {"matmul", Family::kMatMul},
                                                        {"recurrent", Family::kRecurrent},
                                                        {"attention", Family::kAttention},
                                                        {"pooling", Family::kPooling},
                                                        {"normalization", Family::kNormalization},
                                                        {"quantization", Family::kConversion},
                                                        {"cast", Family::kConversion},
                                                        {"activation", Family::kActivation},
                                                        {"elementwise", Family::kElementwise},
                                                        {"data_movement", Family::kMovement},
                                                        {"state", Family::kState}};

const nlohmann::json& Conversions() {
  static const nlohmann::json conversions = nlohmann::json::parse(LineageFiles().front().contents);
  return conversions;
}

string_view Text(const nlohmann::json& item) { return item.get_ref<const std::string&>(); }

bool Holds(const nlohmann::json& list, string_view name) { return std::ranges::count(list, name, Text) > 0; }
bool IsListed(const char* list, string_view name) { return Holds(Conversions().at(list), name); }

// The first of its group.
string_view OpGroupOf(string_view operation) {
  for (const nlohmann::json& group : Conversions().at("op_groups")) {
    if (Holds(group, operation)) return Text(group.front());
  }
  return operation;
}

// The op's entry; for "FlexConv2D", that of the op which it borrows from another dialect.
const OpSchema* EntryOf(const Model& model, const Op& op) {
  for (const auto& [prefix, dialect] : Conversions().at("borrowed_ops").get_ref<const nlohmann::json::object_t&>()) {
    string_view name = model[op.name];
    if (op.domain == kEmptyString || !absl::ConsumePrefix(&name, prefix)) continue;
    if (const OpSchema* borrowed = Dialect::Get(Text(dialect)).FindOp("", name)) return borrowed;
  }
  return op.schema;
}

// "ConcatV2" and "CONCAT" both become "concat", and "add_.Tensor" becomes "add".
std::string PlainSpelling(string_view op) {
  std::string plain;
  for (const char letter : op) {
    if (letter != '_') plain += absl::ascii_tolower(letter);
  }
  for (const nlohmann::json& prefix : Conversions().at("op_prefixes")) {
    if (absl::StartsWith(plain, Text(prefix))) plain.erase(0, Text(prefix).size());
  }
  const size_t size = plain.size();
  if (size > 2 && plain[size - 2] == 'v' && absl::ascii_isdigit(plain.back())) plain.resize(size - 2);
  return plain;
}

// ATen's overloads follow a dot. In an op that the catalog lacks, a dot may mean anything.
string_view WithoutOverload(const OpSchema* entry, string_view op) { return entry ? op.substr(0, op.find('.')) : op; }

const std::vector<uint64_t>* PiecesOf(string_view operation) {
  static const auto* const table = [] {
    auto* pieces = new absl::flat_hash_map<std::string, std::vector<uint64_t>>;
    for (const auto& item : Conversions().at("decompositions").items()) {
      std::vector<uint64_t>& groups = (*pieces)[item.key()];
      for (const nlohmann::json& piece : item.value()) groups.push_back(StableHash(OpGroupOf(Text(piece))));
    }
    return pieces;
  }();
  auto found = table->find(operation);
  if (found == table->end()) found = table->find(OpGroupOf(operation));
  return found == table->end() ? nullptr : &found->second;
}

Family FamilyOf(const OpSchema* schema) {
  for (const auto& [name, family] : kFamilies) {
    if (schema && schema->HasClass(name)) return family;
  }
  return Family::kOther;
}

}  // namespace

OpKind KindOf(const Model& model, const Op& op) {
  const OpSchema* entry = EntryOf(model, op);
  const Family family = FamilyOf(entry);
  if (family == Family::kInput) return PortKind(family);
  const nlohmann::json* same_as = entry ? entry->Section("same_as") : nullptr;
  const std::string operation =
      same_as ? same_as->get<std::string>()
              : PlainSpelling(WithoutOverload(entry, entry == op.schema ? model[op.name] : entry->name));
  OpKind kind{
      .operation = StableHash(operation),
      .group = StableHash(OpGroupOf(operation)),
      .family = family,
      .folds_into_producer = IsListed("folds_into_producer", operation),
      .fuses_as_activation = IsListed("fuses_as_activation", operation),
      .splits_off_consumer = IsListed("splits_off_consumer", operation),
      .only_reshapes = IsListed("only_reshapes", operation),
      .rescales = IsListed("rescales", operation),
      .repacks_weights = IsListed("repacks_weights", operation) || IsListed("repacks_weights", model[op.domain])};
  if (kind.is_anchor()) kind.group = StableHash(family);
  kind.wraps_any_op = IsListed("wraps_any_op", operation) || family == Family::kIdentity;
  kind.idles_on_same_type = IsListed("idles_on_same_type", operation);
  kind.is_quantizer = IsListed("quantizers", operation);
  kind.pieces = PiecesOf(operation);
  return kind;
}

OpKind PortKind(Family input_or_output) {
  const uint64_t hash = StableHash(input_or_output);
  return {.operation = hash, .group = hash, .family = input_or_output};
}

bool IsBookkeeping(string_view option) {
  static const auto options = Conversions().at("bookkeeping_options").get<std::vector<std::string>>();
  return std::ranges::any_of(options, [&](string_view listed) { return listed == option; });
}

string_view WithoutAddedPrefix(string_view name) {
  static const auto prefixes = Conversions().at("name_prefixes").get<std::vector<std::string>>();
  for (const std::string& prefix : prefixes) name = absl::StripPrefix(name, prefix);
  return name;
}

bool IsDecomposedByConverters(const Dialect& dialect) { return IsListed("decomposed_dialects", dialect.name()); }

bool NumbersRepeatedNames(const Dialect& dialect) { return IsListed("numbers_repeated_names", dialect.name()); }

}  // namespace oplens::matching
