#pragma once

#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/catalog/element_type.h"

// A tiny model as a line of text, for any format. docs/maintainers/rule-examples.md gives the syntax:
//
//   ADD(x:int8[4] scale=0.5, x) fused_activation_function=RELU -> int8[4] scale=1
//
// Everything here throws std::invalid_argument or std::out_of_range on text that is wrong.
namespace oplens::test {

// The value of a `key=value`: one item, or a list of them.
struct Property {
  enum class Kind : uint8_t { kInt, kFloat, kBool, kText };

  std::vector<std::string> items;  // Without quotes.
  Kind kind = Kind::kInt;
  bool is_list = false;

  const std::string& text() const { return items.at(0); }
  int64_t integer() const { return std::stoll(text()); }

  template <typename Number>
  std::vector<Number> numbers() const {
    std::vector<Number> result;
    result.reserve(items.size());
    // A long double holds every int64 exactly.
    for (const std::string& item : items) result.push_back(static_cast<Number>(std::stold(item)));
    return result;
  }
};

// Remembers what was asked for, so that a misspelt key is an error and not a different model.
class Properties {
 public:
  void Add(std::string key, Property value) { entries_.emplace_back(std::move(key), std::move(value)); }
  // Removes it.
  std::optional<Property> Take(string_view key);
  std::vector<std::pair<std::string, Property>> TakeAll() { return std::exchange(entries_, {}); }
  void RequireAllTaken() const;

  bool Has(string_view key) const;

 private:
  std::vector<std::pair<std::string, Property>> entries_;
};

struct TextValue {
  std::string name;
  std::string type;  // As oplens prints it; empty if the file is to record none.
  Properties properties;

  ElementType element() const;
  std::vector<std::string> dims() const;
  // The elements, repeated to fill the shape and packed as every format does.
  std::string Pack(const Property& elements) const;
};

using TextValues = std::vector<TextValue*>;  // Null for an omitted operand.

// A node, or a directive such as "@graph".
struct Statement {
  std::string op;
  std::optional<int> version;
  TextValues inputs;
  TextValues outputs;
  Properties properties;
};

struct TextGraph {
  Properties properties;
  TextValues values;  // Those that it is the first to give a type, or a "?".
  TextValues inputs;
  TextValues outputs;
  std::vector<Statement> statements;  // Its nodes, and the directives that only one format has.
};

struct TextModel {
  Properties properties;
  std::deque<TextValue> values;
  std::vector<TextGraph> graphs;
};

TextModel ParseModelText(string_view text);

// The model's file.
std::string TfliteBytes(TextModel model);
std::string OnnxBytes(TextModel model);

}  // namespace oplens::test
