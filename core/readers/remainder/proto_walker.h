#pragma once

#include <absl/container/node_hash_map.h>

#include "core/readers/proto_reader.h"
#include "core/readers/remainder/collector.h"

namespace oplens::remainder {

// What becomes of a field of a protobuf message. One without a rule is compared by its bytes.
enum class Use : uint8_t {
  kDecoded,  // The IR holds it. A message is searched for other fields.
  kIgnored,
  kCompared,
  kFormat,    // Compared, as a part of the format.
  kMetadata,  // Compared, as metadata.
  kOpaque,    // Compared, but not read from text.
  kSpecial,   // The format's own walk decides.
};

struct FieldRule {
  string_view message;
  string_view name;
  uint32_t number;
  string_view type;  // A scalar or a message; `T[]` is repeated, and `K:V` is a map.
  Use use;
};

class ProtoSchema {
 public:
  struct Message;
  struct Field {
    const FieldRule* rule = nullptr;   // Null for a number that has none.
    const Message* message = nullptr;  // Of the field, or of a map's values. Null for a scalar.
    Use use = Use::kCompared;
    bool is_list = false;
    bool is_map = false;
  };
  struct Message {
    const Field& operator[](uint32_t number) const { return number < fields.size() ? fields[number] : fields[0]; }
    std::vector<Field> fields{1};  // By number.
  };

  // Of two rules for one field, the later holds.
  explicit ProtoSchema(std::vector<FieldRule> rules);
  ProtoSchema(const ProtoSchema&) = delete;

  const Message& operator[](string_view name) const { return messages_.at(name); }

 private:
  std::vector<FieldRule> rules_;
  absl::node_hash_map<string_view, Message> messages_;
};

// The last occurrence of a field.
std::optional<ProtoReader> Find(ProtoReader message, uint32_t number);
string_view TextIn(const ProtoReader& message, uint32_t number);

// Turns the fields of messages into items, as their rules say. It recurses no deeper than a limit.
class ProtoWalker {
 public:
  using Field = ProtoSchema::Field;
  using Message = ProtoSchema::Message;

  ProtoWalker(FileImage& image, Collector& collector) : image_(image), collector_(collector), model_(collector.model) {}
  ProtoWalker(const ProtoWalker&) = delete;
  virtual ~ProtoWalker() = default;

  void Walk(ProtoReader message, const Message& schema, const Site& site);

 protected:
  // One field, at which `part` stands. `site` is its message's, and `index` counts the field's occurrences there.
  void WalkField(const ProtoReader& part, const Field& field, const Site& site, int64_t index = -1) {
    const bool is_skipped =
        field.use == Use::kIgnored || (field.use == Use::kDecoded && !field.message && !field.is_map && !site.sort);
    if (!is_skipped) Visit(part, field, site, index);
  }
  // As if the field had this use.
  void WalkAs(Use use, const ProtoReader& part, Field field, const Site& site, int64_t index = -1) {
    field.use = use;
    WalkField(part, field, site, index);
  }

  virtual void WalkSpecial(const ProtoReader& part, const Field& field, const Site& site, int64_t index) = 0;
  virtual bool IsIgnoredKey(string_view key) const = 0;

  // Where a list of strings is cut, which the IR's bytes of a constant do not tell.
  void AddStringLengths(ProtoReader message, uint32_t number, const Site& site);

  FileImage& image_;
  Collector& collector_;
  const Model& model_;

 private:
  void Visit(const ProtoReader& part, const Field& field, const Site& site, int64_t index);
  void WalkEntry(const ProtoReader& part, const Field& field, Site site);
  void AddScalar(const ProtoReader& part, string_view type, const Site& site);
  void AddUnknown(const ProtoReader& part, const Site& site);

  uint32_t depth_ = 0;
};

}  // namespace oplens::remainder
