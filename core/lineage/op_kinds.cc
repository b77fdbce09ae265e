#include "core/lineage/op_kinds.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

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
                                                        {"normalization", Family::kNormalization},
                                                        {"quantization", Family::kConversion},
                                                        {"cast", Family::kConversion},
                                                        {"activation", Family::kActivation},
                                                        {"elementwise", Family::kElementwise},
                                                        {"data_movement", Family::kMovement},
                                                        {"state", Family::kState}};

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

const nlohmann::json& Conversions() {
  static const nlohmann::json conversions = nlohmann::json::parse(LineageFiles().front().contents);
  return conversions;
}

bool IsListed(const char* list, string_view name) {
  return std::ranges::any_of(Conversions().at(list),
                             [&](const nlohmann::json& item) { return item.get_ref<const std::string&>() == name; });
}

// "FlexConcatV2" and "CONCAT" both become "concat".
std::string PlainSpelling(string_view op) {
  std::string plain;
  for (const char letter : op) {
    if (letter != '_') plain += absl::ascii_tolower(letter);
  }
  for (const nlohmann::json& item : Conversions().at("op_prefixes")) {
    const auto& prefix = item.get_ref<const std::string&>();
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
  static const Groups synonyms(Conversions().at("synonyms")), kin(Conversions().at("kin"));
  const std::string qualified = QualifiedName(model, op);
  const std::string operation = synonyms.First(synonyms.Has(qualified) ? qualified : PlainSpelling(model[op.name]));
  OpKind kind{
      .operation = StableHash(operation),
      .kin = StableHash(kin.First(operation)),
      .family = family,
      .folds_into_producer = IsListed("folds_into_producer", operation),
      .fuses_as_activation = IsListed("fuses_as_activation", operation),
      .splits_off_consumer = IsListed("splits_off_consumer", operation),
      .only_reshapes = IsListed("only_reshapes", operation),
      .rescales = IsListed("rescales", operation),
      .repacks_weights = IsListed("repacks_weights", operation) || IsListed("repacks_weights", model[op.domain])};
  if (kind.is_landmark()) kind.kin = StableHash(family);
  return kind;
}

OpKind PortKind(Family input_or_output) {
  const uint64_t hash = StableHash(input_or_output);
  return {.operation = hash, .kin = hash, .family = input_or_output};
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

bool NumbersRepeatedNames(const Dialect& dialect) { return IsListed("numbers_repeated_names", dialect.name()); }

}  // namespace oplens::matching
