// Sorts the arguments of a call into the IR's operands and attributes.

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "core/readers/pt2/graph_reader.h"

namespace oplens::pt2 {
namespace {

// Infinity and NaN are written as text.
double ReadFloat(const Json& value) {
  double number = 0;
  return value.is_string() && absl::SimpleAtod(Text(value), &number) ? number : value.get<double>();
}

std::optional<AttributeKind> KindOfLiteral(string_view kind) {
  if (kind == "as_int") return AttributeKind::kInt;
  if (kind == "as_bool") return AttributeKind::kBool;
  if (kind == "as_float") return AttributeKind::kDouble;
  if (kind == "as_string" || kind == "as_operator") return AttributeKind::kString;
  return std::nullopt;
}

Word ReadLiteral(ModelBuilder& builder, AttributeKind kind, const Json& value) {
  if (kind == AttributeKind::kInt) return Integer(value);
  if (kind == AttributeKind::kBool) return value.get<bool>();
  return kind == AttributeKind::kDouble ? ToWord(ReadFloat(value)) : ToWord(builder.Intern(Text(value)));
}

}  // namespace

// ATen's arguments have their schema's names. Those of higher-order ops have none, and take the catalog's attributes in
// order; what is left over are their operands.
void GraphReader::ReadArguments(const Json& arguments, const OpSchema* schema, Call& call) {
  const std::span<const OperandSchema> declared = schema ? schema->inputs : std::span<const OperandSchema>();
  call.operands.resize(declared.size() + 1);
  std::vector<ValueId>& others = call.operands.back();
  bool is_positional = false;
  size_t next_attribute = 0;
  for (const Json& item : Items(arguments)) {
    const string_view name = Text(item.at("name"));
    const Json& argument = item.at("arg");
    const Choice choice(argument);
    const auto operand = std::ranges::find(declared, name, &OperandSchema::name);
    if (operand != declared.end()) {
      if (!AppendOperands(argument, call.operands[operand - declared.begin()])) AddAttribute(name, choice, call);
    } else if (schema && schema->FindAttribute(name)) {
      AddAttribute(name, choice, call);
    } else if (name.empty() && schema && next_attribute < schema->attributes.size() &&
               (choice.kind == "as_graph" || schema->attributes[next_attribute].kind != AttributeKind::kGraph)) {
      AddAttribute(schema->attributes[next_attribute++].name, choice, call);
    } else if (schema ? AppendOperands(argument, others) : AppendValues(argument, false, others)) {
      is_positional = true;
    } else {
      AddAttribute(name.empty() ? absl::StrCat("arg", &item - Items(arguments).data()) : name, choice, call);
    }
  }
  // An operand that is left out keeps its position, unless none follows it.
  size_t given = declared.size();
  while (given > 0 && call.operands[given - 1].empty() && declared[given - 1].arity != Arity::kVariadic) --given;
  for (size_t i = 0; i < given; ++i) {
    std::vector<ValueId>& group = call.operands[i];
    if (group.empty() && declared[i].arity != Arity::kVariadic && !is_positional) group.push_back(kNoValue);
    if (!declared[i].count.empty())
      call.attributes.push_back({builder_.Intern(declared[i].count), AttributeKind::kInt, false, std::ssize(group)});
  }
}

// As AppendValues, but a number may stand where a tensor does, as in `x * 0.5`.
bool GraphReader::AppendOperands(const Json& argument, std::vector<ValueId>& values) {
  if (AppendValues(argument, false, values)) return true;
  const Choice choice(argument);
  if (choice.value.is_array() && choice.value.empty()) return true;  // An empty list has no type of its own.
  if (absl::StartsWith(choice.kind, "as_sym_") && choice.value.is_array()) {
    for (const Json& item : choice.value) {
      const Choice size(item);
      values.push_back(size.kind == "as_name" ? Use(Text(size.value)) : AddScalar(size));
    }
    return true;
  }
  const ValueId scalar = AddScalar(absl::StartsWith(choice.kind, "as_sym_") ? Choice(choice.value) : choice);
  if (scalar != kNoValue) values.push_back(scalar);
  return scalar != kNoValue;
}

// A constant that is named by its value. kNoValue if the literal is no number.
ValueId GraphReader::AddScalar(const Choice& literal) {
  const std::optional<AttributeKind> kind = KindOfLiteral(literal.kind);
  if (!kind || kind == AttributeKind::kString) return kNoValue;
  const Word word = ReadLiteral(builder_, *kind, literal.value);
  const std::string name = literal.value.is_string() ? std::string(Text(literal.value)) : literal.value.dump();
  if (const auto known = scalars_.find(name); known != scalars_.end()) return known->second;
  const ElementType element = kind == AttributeKind::kInt    ? ElementType::kInt64
                              : kind == AttributeKind::kBool ? ElementType::kBool
                                                             : ElementType::kFloat64;
  const TypeId type = builder_.TensorType(element, {});
  const auto bytes = std::bit_cast<std::array<char, sizeof word>>(word);
  const ConstantId constant = builder_.AddConstant(
      {.bytes = builder_.AddBytes(std::span(bytes).first(Info(element).bits / 8)), .type = type, .file = kInModel});
  return scalars_[name] = builder_.AddValue(
             {.name = builder_.AddString(name), .type = type, .graph = current_.id, .constant = constant});
}

// Sizes that are computed at run time, as in `x.view(n, 4)`, are shown by name. The nodes that compute them become
// control inputs.
Attribute GraphReader::ReadSymbolic(StringId name, const Json& argument, Call& call) {
  const auto read = [&](const Json& item) {
    const Choice size(item);
    const NodeId producer = size.kind == "as_name" ? builder_[Use(Text(size.value))].producer : kNoNode;
    if (producer != kNoNode && std::ranges::count(call.size_producers, producer) == 0)
      call.size_producers.push_back(producer);
    return size.value;
  };
  Json sizes = argument.is_array() ? Json::array() : read(argument);
  if (argument.is_array()) {
    if (argument.size() > builder_.limits().rank)
      ThrowMalformed("a list has more than ", builder_.limits().rank, " sizes");
    for (const Json& item : argument) sizes.push_back(read(item));
  }
  return {name, AttributeKind::kJson, false, ToWord(builder_.Intern(sizes.dump()))};
}

void GraphReader::AddAttribute(string_view text, const Choice& argument, Call& call) {
  const auto& [kind, value] = argument;
  if (kind == "as_none") return;
  const StringId name = builder_.Intern(text);
  const Dialect& dialect = builder_.model().dialect();
  const auto add = [&](AttributeKind its_kind, Word word) { call.attributes.push_back({name, its_kind, false, word}); };
  const auto add_enum = [&](const char* setting) {
    const string_view member = EnumName(dialect, setting, argument.value);
    add(AttributeKind::kString, ToWord(builder_.Intern(member.empty() ? argument.value.dump() : member)));
  };
  if (const std::optional<AttributeKind> literal = KindOfLiteral(kind)) {
    add(*literal, ReadLiteral(builder_, *literal, value));
  } else if (const std::optional<AttributeKind> listed = KindOfLiteral(absl::StripSuffix(kind, "s"))) {
    std::vector<Word> items;
    for (const Json& item : Items(value)) items.push_back(ReadLiteral(builder_, *listed, item));
    call.attributes.push_back(builder_.ListAttribute(name, *listed, items));
  } else if (absl::StartsWith(kind, "as_sym_")) {
    call.attributes.push_back(ReadSymbolic(name, value, call));
  } else if (kind == "as_scalar_type") {
    add(AttributeKind::kType, ToWord(builder_.TensorType(ReadElementType(dialect, value))));
  } else if (kind == "as_layout") {
    add_enum("layouts");
  } else if (kind == "as_memory_format") {
    add_enum("memory_formats");
  } else if (kind == "as_device") {
    const Json index = value.value("index", Json());
    add(AttributeKind::kString,
        ToWord(builder_.Intern(absl::StrCat(Text(value.at("type")), index.is_null() ? "" : ":" + index.dump()))));
  } else if (kind == "as_graph") {
    add(AttributeKind::kGraph,
        ToWord(Declare(value.at("graph"), Text(value.at("name")), GraphKind::kFunction, current_.depth + 1)));
  } else {
    add(AttributeKind::kJson, ToWord(builder_.Intern(value.dump())));
    // It may name tensors, which then look unused.
    if (kind != "as_complex" && !absl::EndsWith(kind, "_lists"))
      call.gap = absl::StrCat("its argument \"", text, "\" is not decoded");
  }
}

}  // namespace oplens::pt2
