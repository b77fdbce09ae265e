#include "core/readers/remainder/unknown_text.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

namespace oplens::remainder {
namespace {

using google::protobuf::io::Tokenizer;

class NoComplaints : public google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int, int, string_view) override {}
#else
  void AddError(int, int, const std::string&) override {}
#endif
};

class TextWalker {
 public:
  TextWalker(string_view text, Collector& collector)
      : stream_(text.data(), static_cast<int>(text.size())), collector_(collector) {
    tokens_.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
    tokens_.set_allow_f_after_float(true);
    tokens_.Next();
  }

  // Up to the end of the message. The parser has bounded the depth.
  void WalkFields(const ProtoSchema::Message& schema, const Site& site) {
    std::vector<int64_t> counts(schema.fields.size());
    while (!AtEnd() && !Take("}") && !Take(">")) {
      collector_.Poll();
      const std::string name = TakeValue();  // That of an extension is in brackets.
      Take(":");
      const auto field = std::ranges::find_if(
          schema.fields, [&](const ProtoSchema::Field& known) { return known.rule && known.rule->name == name; });
      if (field == schema.fields.end() || field->use == Use::kOpaque) {
        collector_.Add(site.In(name), Sort::kUnknown, TakeValue());
      } else if (field->use == Use::kIgnored || !field->message) {
        TakeValue();
      } else {
        WalkMessages(*field, site, counts[field - schema.fields.begin()]);
      }
      if (!Take(",")) Take(";");
    }
  }

 private:
  // One, or a list in brackets.
  void WalkMessages(const ProtoSchema::Field& field, const Site& site, int64_t& count) {
    static constexpr FieldRule kKey{.name = "key"}, kValue{.name = "value"};
    const ProtoSchema::Message entry{{{.rule = &kKey}, {.rule = &kValue, .message = field.message}}};
    const bool is_list = Take("[");
    while (Take("{") || Take("<")) {
      WalkFields(field.is_map ? entry : *field.message, site.In(field.rule->name, count++));
      if (!is_list || !Take(",")) break;
    }
    if (is_list) Take("]");
  }

  // A scalar, or all up to the matching bracket, without the spacing and the punctuation that is optional.
  std::string TakeValue() {
    std::string value;
    for (int depth = 0; !AtEnd();) {
      const Tokenizer::Token token = tokens_.current();
      tokens_.Next();
      const bool is_symbol = token.type == Tokenizer::TYPE_SYMBOL;
      if (is_symbol && token.text.find_first_of(":,;") == 0) continue;
      if (is_symbol && token.text.find_first_of("{<[") == 0) ++depth;
      if (is_symbol && token.text.find_first_of("}>]") == 0) --depth;
      absl::StrAppend(&value, value.empty() ? "" : " ", token.text);
      const bool goes_on =
          token.text == "-" || (token.type == Tokenizer::TYPE_STRING && tokens_.current().type == token.type);
      if (depth <= 0 && !goes_on) break;
    }
    return value;
  }

  bool AtEnd() { return tokens_.current().type == Tokenizer::TYPE_END; }
  bool Take(string_view symbol) {
    if (tokens_.current().text != symbol) return false;
    tokens_.Next();
    return true;
  }

  google::protobuf::io::ArrayInputStream stream_;
  NoComplaints complaints_;
  Tokenizer tokens_{&stream_, &complaints_};
  Collector& collector_;
};

}  // namespace

void AddUnknownText(string_view text, const ProtoSchema::Message& schema, Collector& collector) {
  TextWalker(text, collector).WalkFields(schema, {});
}

}  // namespace oplens::remainder
