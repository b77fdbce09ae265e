#pragma once

#include "core/base/json_fields.h"
#include "core/base/suggestion.h"
#include "core/catalog/name_lookup.h"
#include "core/support/profile.h"

// The steps from JSON to a Profile. All throw StatusError.
namespace oplens {

using nlohmann::json;

// Lays a profile over all that it extends, and fills in each entry that is `like` another profile's.
json ResolveProfile(json document, int depth = 0);
// Demands an object with no other keys than profile.schema.json gives this part, or for "" the whole.
void ExpectKeysOf(const json& object, const std::string& part);
Literal ParseLiteral(const json& value);
// kUnknown if the object lacks the key.
ElementType ElementAt(const json& object, const char* key);

// Reads the tests of one rule or rewrite. A test of a name or a value that cannot occur would refuse every node, or
// none, without a word, so each is checked against the ops that the selector names.
class TestReader {
 public:
  // With `has_each`, a measure may leave out `of`.
  TestReader(const Profile& profile, const Selector& selector, bool has_each = false);

  OperandRef ReadOperand(std::string text);
  std::vector<OperandRef> OperandsAt(const json& object, const char* key);
  Measure ReadMeasure(const json& object, int depth = 1, const char* part = "measure");
  Tests ReadTests(const json& list);
  Tests TestsAt(const json& object, const char* key) { return Member(object, key) ? ReadTests(object[key]) : Tests(); }

 private:
  Test ReadTest(const json& object);

  // check_tests.cc
  std::span<const NamedOp> ops();
  void CheckPart(OpPart part, string_view name);
  void CheckName(const Measure& measure);
  void CheckFits(const Measure& measure);
  void CheckValue(const Measure& measure, Relation relation, const Literal::Item& value);

  const Profile& profile_;
  bool is_for_all_;  // Then a name has to fit only one listed op, and the others skip its test.
  bool has_each_;
  std::vector<NamedOp> ops_;
};

// The attribute of one of `ops`, in one of its versions, must be able to have the value.
void CheckAttributeValue(std::span<const NamedOp> ops, string_view attribute, const Literal::Item& value);

// One profile's resolved JSON, and what has been read of it.
struct ProfileReader {
  // "tflite.ADD" for "ADD", which must be an op of the catalog.
  std::string Qualify(const std::string& op);
  std::vector<std::string> OpsAt(const json& object, const char* key);
  // Reads `ops`, `except` and `when`, and gives the reader for the entry's other tests.
  TestReader ReadSelector(const json& object, Selector& selector, bool needs_ops = true);
  // A source takes what it leaves out from the profile's, unless it names another repository.
  UpstreamSource ReadSource(const json& owner) const;
  // Reads each entry under `key`, and says its errors of the entry's id.
  void ForEachById(const char* key, string_view what, absl::FunctionRef<void(const json&)> read) const;

  const json& document;
  Profile profile;
  UpstreamSource source;
  size_t op_names = 0;
};

void ReadRules(ProfileReader& reader);

}  // namespace oplens
