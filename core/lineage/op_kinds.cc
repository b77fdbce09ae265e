#include "core/lineage/op_kinds.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <nlohmann/json.hpp>

#include "core/ir/ir_text.h"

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
                                                        {"quantization", Family::kConversion},
                                                        {"cast", Family::kConversion},
                                                        {"activation", Family::kActivation},
                                                        {"elementwise", Family::kElementwise},
                                                        {"data_movement", Family::kMovement},
                                                        {"state", Family::kState}};

using Names = absl::flat_hash_set<std::string>;

// Maps each name of a group to the group's first.
class Groups {
 public:
  explicit Groups(const nlohmann::json& groups) {
    for (const nlohmann::json& group : groups) {
      for (const nlohmann::json& name : group) firsts_[name.get<std::string>()] = group.front().get<std::string>();
    }
  }

  bool Has(const std::string& name) const { return firsts_.contains(name); }
  std::string First(const std::string& name) const { return Has(name) ? firsts_.at(name) : name; }

 private:
  absl::flat_hash_map<std::string, std::string> firsts_;
};

struct Conversions {
  explicit Conversions(const nlohmann::json& data)
      : synonyms(data.at("synonyms")),
        kin(data.at("kin")),
        folds_into_producer(NamesAt(data, "folds_into_producer")),
        only_reshapes(NamesAt(data, "only_reshapes")),
        repacks_weights(NamesAt(data, "repacks_weights")),
        op_prefixes(NamesAt(data, "op_prefixes")),
        numbers_repeated_names(NamesAt(data, "numbers_repeated_names")) {}

  static Names NamesAt(const nlohmann::json& data, const char* key) {
    Names names;
    for (const nlohmann::json& name : data.at(key)) names.insert(name.get<std::string>());
    return names;
  }

  Groups synonyms, kin;
  Names folds_into_producer, only_reshapes, repacks_weights, op_prefixes, numbers_repeated_names;
};

const Conversions& Known() {
  static const Conversions known(nlohmann::json::parse(LineageFiles().front().contents));
  return known;
}

// "FlexConcatV2" and "CONCAT" both become "concat".
std::string PlainSpelling(string_view op) {
  std::string plain;
  for (const char letter : op) {
    if (letter != '_') plain += absl::ascii_tolower(letter);
  }
  for (const std::string& prefix : Known().op_prefixes) {
    if (absl::StartsWith(plain, prefix)) plain.erase(0, prefix.size());
  }
  const size_t size = plain.size();
  if (size > 2 && plain[size - 2] == 'v' && absl::ascii_isdigit(plain.back())) plain.resize(size - 2);
  return plain;
}

Family FamilyOf(const OpSchema* schema) {
  for (const auto& [name, family] : kFamilies) {
    if (schema && schema->HasClass(name)) return family;
  }
  return Family::kOther;
}

}  // namespace

OpKind KindOf(const Model& model, const Op& op) {
  const Family family = FamilyOf(op.schema);
  if (family == Family::kInput) return PortKind(family);
  const Conversions& known = Known();
  const std::string qualified = QualifiedName(model, op);
  const std::string operation =
      known.synonyms.First(known.synonyms.Has(qualified) ? qualified : PlainSpelling(model[op.name]));
  OpKind kind{
      .operation = absl::HashOf(operation),
      .kin = absl::HashOf(known.kin.First(operation)),
      .family = family,
      .folds_into_producer = known.folds_into_producer.contains(operation),
      .only_reshapes = known.only_reshapes.contains(operation),
      .repacks_weights = known.repacks_weights.contains(operation) || known.repacks_weights.contains(model[op.domain])};
  if (kind.is_landmark()) kind.kin = absl::HashOf(family);
  return kind;
}

OpKind PortKind(Family input_or_output) {
  const uint64_t hash = absl::HashOf(input_or_output);
  return {.operation = hash, .kin = hash, .family = input_or_output};
}

bool NumbersRepeatedNames(const Dialect& dialect) { return Known().numbers_repeated_names.contains(dialect.name()); }

}  // namespace oplens::matching
