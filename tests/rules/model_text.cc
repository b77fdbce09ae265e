#include "tests/rules/model_text.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "core/ir/number_formats.h"

namespace oplens::test {
namespace {

using Halves = std::pair<std::string, std::string>;

// Punctuation, and words. A word takes in quoted text and brackets whole.
std::deque<std::string> Tokens(string_view text) {
  static const RE2 kToken(R"re(\s*(->|[(),;]|(?:"[^"]*"|\[[^\]]*\]|[^\s(),;\["])+))re");
  std::deque<std::string> tokens;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string token; RE2::Consume(&rest, kToken, &token);) tokens.push_back(token);
  if (!RE2::FullMatch(rest, " *")) throw std::invalid_argument("cannot read " + std::string(rest.data(), rest.size()));
  return tokens;
}

Property::Kind KindOf(const std::string& item) {
  if (int64_t integer = 0; absl::SimpleAtoi(item, &integer)) return Property::Kind::kInt;
  if (double number = 0; absl::SimpleAtod(item, &number)) return Property::Kind::kFloat;
  return item == "true" || item == "false" ? Property::Kind::kBool : Property::Kind::kText;
}

Property ParseProperty(const std::string& text) {
  Property property{.items = {text}, .is_list = text.starts_with('[')};
  if (property.is_list) property.items = absl::StrSplit(text.substr(1, text.size() - 2), ',', absl::SkipEmpty());
  for (std::string& item : property.items) {
    property.kind = std::max(property.kind, KindOf(item));
    if (item.starts_with('"')) absl::CUnescape(item.substr(1, item.size() - 2), &item);
  }
  return property;
}

// The bits of the least element that is no less than `number` in size.
uint64_t NarrowFloatBits(ElementType element, double number) {
  const uint64_t sign = uint64_t{1} << (Info(element).bits - 1);
  uint64_t low = 0;
  for (uint64_t high = sign - 1; low < high;) {
    const uint64_t middle = (low + high) / 2;
    ToNumber(element, middle) < std::abs(number) ? low = middle + 1 : high = middle;
  }
  return number < 0 ? low | sign : low;
}

uint64_t Bits(ElementType element, long double number) {
  if (element == ElementType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (element == ElementType::kFloat64) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (Info(element).family == ElementFamily::kFloat) return NarrowFloatBits(element, static_cast<double>(number));
  return number < 0 ? static_cast<int64_t>(number) : static_cast<uint64_t>(number);
}

class Parser {
 public:
  explicit Parser(string_view text) : tokens_(Tokens(text)) { StartGraph(); }

  TextModel Parse() && {
    do {
      Add(ReadStatement());
    } while (Accept(";"));
    if (!tokens_.empty()) throw std::invalid_argument("unexpected " + tokens_.front());
    for (size_t i = 0; i < model_.graphs.size(); ++i) FillPorts(model_.graphs[i], ports_[i]);
    return std::move(model_);
  }

 private:
  // Those that "@inputs" and "@outputs" state.
  struct StatedPorts {
    std::optional<TextValues> inputs, outputs;
  };

  bool Accept(string_view token) {
    const bool is_next = !tokens_.empty() && tokens_.front() == token;
    if (is_next) tokens_.pop_front();
    return is_next;
  }

  std::string Next() {
    std::string token = tokens_.at(0);
    tokens_.pop_front();
    return token;
  }

  void ReadProperties(Properties& properties) {
    while (!tokens_.empty() && tokens_.front().find('=') != std::string::npos) {
      const Halves parts = absl::StrSplit(Next(), absl::MaxSplits('=', 1));
      properties.Add(parts.first, ParseProperty(parts.second));
    }
  }

  // "_", "NAME", "TYPE" or "NAME:TYPE".
  TextValue* ReadValue() {
    static const RE2 kName(R"([a-zA-Z]\d*|_\w+)");
    const std::string word = Next();
    if (word == "_") return nullptr;
    auto [name, type] = Halves(absl::StrSplit(word, absl::MaxSplits(':', 1)));
    if (!RE2::FullMatch(name, kName)) std::tie(name, type) = Halves(absl::StrCat("value", model_.values.size()), word);
    TextValue*& value = named_[name];
    if (!value) value = &model_.values.emplace_back(TextValue{name});
    if (!type.empty()) {
      value->type = type == "?" ? "" : type;
      model_.graphs.back().values.push_back(value);
      ReadProperties(value->properties);
    }
    return value;
  }

  TextValues ReadValues() {
    TextValues values = {ReadValue()};
    while (Accept(",")) values.push_back(ReadValue());
    return values;
  }

  Statement ReadStatement() {
    const Halves head = absl::StrSplit(Next(), '/');
    Statement statement{.op = head.first};
    if (!head.second.empty()) statement.version = std::stoi(head.second);
    if (Accept("(") && !Accept(")")) {
      statement.inputs = ReadValues();
      if (!Accept(")")) throw std::invalid_argument("no ) after the operands of " + statement.op);
    }
    ReadProperties(statement.properties);
    if (Accept("->")) statement.outputs = ReadValues();
    return statement;
  }

  void StartGraph() {
    model_.graphs.emplace_back();
    ports_.emplace_back();
  }

  void Add(Statement statement) {
    if (statement.op == "@model") {
      model_.properties = std::move(statement.properties);
    } else if (statement.op == "@graph") {
      StartGraph();
      model_.graphs.back().properties = std::move(statement.properties);
    } else if (statement.op == "@inputs") {
      ports_.back().inputs = statement.inputs;
    } else if (statement.op == "@outputs") {
      ports_.back().outputs = statement.inputs;
    } else {
      if (!statement.op.starts_with('@')) {
        read_.insert(statement.inputs.begin(), statement.inputs.end());
        written_.insert(statement.outputs.begin(), statement.outputs.end());
      }
      model_.graphs.back().statements.push_back(std::move(statement));
    }
  }

  void FillPorts(TextGraph& graph, const StatedPorts& stated) const {
    for (TextValue* value : graph.values) {
      const bool is_stored = value->properties.Has("data") || value->properties.Has("variable");
      if (read_.contains(value) && !written_.contains(value) && !is_stored) graph.inputs.push_back(value);
      if (written_.contains(value) && !read_.contains(value)) graph.outputs.push_back(value);
    }
    graph.inputs = stated.inputs.value_or(graph.inputs);
    graph.outputs = stated.outputs.value_or(graph.outputs);
  }

  std::deque<std::string> tokens_;
  TextModel model_;
  std::vector<StatedPorts> ports_;  // By graph.
  std::map<std::string, TextValue*> named_;
  absl::flat_hash_set<const TextValue*> read_, written_;
};

}  // namespace

std::optional<Property> Properties::Take(string_view key) {
  const auto entry = std::ranges::find(entries_, key, &decltype(entries_)::value_type::first);
  if (entry == entries_.end()) return std::nullopt;
  Property property = std::move(entry->second);
  entries_.erase(entry);
  return property;
}

bool Properties::Has(string_view key) const {
  return std::ranges::count(entries_, key, &decltype(entries_)::value_type::first) > 0;
}

void Properties::RequireAllTaken() const {
  if (!entries_.empty()) throw std::invalid_argument("unexpected " + entries_[0].first + "=");
}

ElementType TextValue::element() const {
  const std::optional<ElementType> element = ParseElementType(type.substr(0, type.find('[')));
  if (!element) throw std::invalid_argument("no tensor type: \"" + type + "\"");
  return *element;
}

std::vector<std::string> TextValue::dims() const {
  const Halves parts = absl::StrSplit(type, '[');
  return absl::StrSplit(absl::StripSuffix(parts.second, "]"), ',', absl::SkipEmpty());
}

std::string TextValue::Pack(const Property& elements) const {
  const size_t width = Info(element()).bits;
  size_t count = 1;
  for (const std::string& dim : dims()) count *= dim == "?" ? 1 : std::stoull(dim.substr(dim.starts_with('?')));
  std::vector<uint64_t> pattern;
  for (const long double number : elements.numbers<long double>()) pattern.push_back(Bits(element(), number));
  std::string bytes((count * width + 7) / 8, '\0');
  for (size_t i = 0; i < count && !pattern.empty(); ++i) {
    const uint64_t bits = pattern[i % pattern.size()];
    std::memcpy(&bytes[i * width / 8], &bits, std::min(width / 8, sizeof bits));
    if (width < 8) bytes[i * width / 8] |= static_cast<char>((bits & ((1 << width) - 1)) << (i * width % 8));
  }
  return bytes;
}

TextModel ParseModelText(string_view text) { return Parser(text).Parse(); }

}  // namespace oplens::test
