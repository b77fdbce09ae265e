#include "core/arena/interpreter.h"

#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <map>

#include "core/base/embedded_file.h"
#include "core/base/json_fields.h"
#include "core/catalog/name_lookup.h"
#include "core/ir/ir_text.h"

namespace oplens {

std::span<const EmbeddedFile> InterpreterFiles();

namespace {

using nlohmann::json;

std::optional<Quantity> QuantityAt(const json& object, const char* key) {
  return Member(object, key) ? std::optional(Quantity(TextAt(object, key))) : std::nullopt;
}

std::vector<Quantity> QuantitiesAt(const json& object, const char* key) {
  std::vector<Quantity> quantities;
  for (const std::string& text : TextsAt(object, key)) quantities.emplace_back(text);
  return quantities;
}

KernelMemory::Step ReadStep(const json& entry) {
  KernelMemory::Step step{.if_positive = QuantityAt(entry, "if"),
                          .keep = QuantitiesAt(entry, "keep"),
                          .times = QuantityAt(entry, "times"),
                          .scratch = QuantitiesAt(entry, "scratch"),
                          .resize = QuantityAt(entry, "resize")};
  for (const std::string& name : TextsAt(entry, "borrow")) {
    const std::optional<OperandName> operand = OperandName::Parse(name);
    if (!operand) ThrowMalformed("\"", name, "\" is no operand");
    step.borrow.push_back(*operand);
  }
  if (const json* when = Member(entry, "when")) {
    for (const auto& item : when->items()) {
      step.when.push_back({OperandName::Parse(item.key()), item.key(), TextsAt(*when, item.key().c_str())});
    }
  }
  return step;
}

KernelMemory ReadMemory(const json& entry) {
  ExpectKeys(entry, {"ops", "options", "options_alignment", "state", "borrow", "keep", "scratch", "resize", "then",
                     "graphs", "variable", "assigns_variable"});
  KernelMemory memory{.options = QuantityAt(entry, "options"),
                      .state = QuantitiesAt(entry, "state"),
                      .steps = {ReadStep(entry)},
                      .graphs = TextsAt(entry, "graphs"),
                      .variable = TextsAt(entry, "variable"),
                      .assigns_variable = FlagAt(entry, "assigns_variable").value_or(false)};
  if (auto alignment = QuantityAt(entry, "options_alignment")) memory.options_alignment = *std::move(alignment);
  for (const json& step : ArrayAt(entry, "then")) {
    ExpectKeys(step, {"when", "if", "borrow", "keep", "times", "scratch", "resize"});
    memory.steps.push_back(ReadStep(step));
  }
  return memory;
}

InterpreterRecords ReadRecords(const json& records) {
  const auto at = [&](const char* key) { return Quantity(TextAt(records, key)); };
  return {at("allocator"),
          at("variable_table"),
          at("variable"),
          at("options_allocator"),
          at("graph"),
          at("tensor"),
          at("node"),
          at("description"),
          at("quantization"),
          at("scratch_request"),
          at("spare_scratch_requests"),
          at("planned_tensor"),
          at("planner_entry"),
          at("pointer")};
}

absl::StatusOr<Interpreter> ReadInterpreter(const json& document) {
  ExpectKeys(document, {"source", "describes", "alignment", "plan_property", "unsized_properties", "widths", "records",
                        "resolver", "kernels"});
  const auto lines = [&](const char* key) { return absl::StrJoin(TextsAt(document.at("resolver"), key), "\n") + "\n"; };
  Interpreter interpreter{
      .kernels_described = TextAt(document, "describes"),
      .alignment = document.at("alignment"),
      .plan_property = TextAt(document, "plan_property"),
      .unsized_properties = TextsAt(document, "unsized_properties"),
      .records = ReadRecords(document.at("records")),
      .resolver = {lines("file"), lines("call"), lines("custom_declaration"), lines("custom_call")}};
  for (const auto& item : document.at("widths").items()) {
    OPLENS_TRY(element, FindElementType(item.key()));
    interpreter.widths[element] = item.value();
  }
  const json::array_t& entries = ArrayAt(document, "kernels");
  interpreter.memories.reserve(entries.size());  // The kernels point into it.
  for (const json& entry : entries) {
    const KernelMemory& memory = interpreter.memories.emplace_back(ReadMemory(entry));
    for (const auto& item : entry.at("ops").items()) interpreter.kernels[item.key()] = {item.value(), &memory};
  }
  return interpreter;
}

}  // namespace

bool KernelMemory::Step::AppliesTo(const StoredSizes& sizes, NodeId node) const {
  const Model& model = sizes.model();
  const auto holds = [&](const Condition& condition) {
    if (!condition.operand) {
      const Attribute* attribute = model.FindAttribute(node, condition.attribute);
      return attribute && std::ranges::count(condition.values, AttributeText(model, *attribute)) > 0;
    }
    const std::span<const ValueId> values = condition.operand->Of(model, node);
    return !values.empty() && values[0] != kNoValue &&
           std::ranges::count(condition.values, Info(model.type(values[0]).element).name) > 0;
  };
  return std::ranges::all_of(when, holds) && (!if_positive || if_positive->Of(sizes, node, Target::k32) > 0);
}

const Interpreter::Kernel* Interpreter::Find(const Model& model, const Op& op) const {
  const auto found = kernels.find(absl::StrCat(model[op.domain], op.domain == kEmptyString ? "" : ".", model[op.name]));
  return found == kernels.end() ? nullptr : &found->second;
}

absl::StatusOr<const Interpreter*> FindInterpreter(string_view name) {
  static const auto* const all = [] {
    auto* parsed = new std::map<string_view, absl::StatusOr<Interpreter>>;
    for (const EmbeddedFile& file : InterpreterFiles()) {
      parsed->emplace(absl::StripSuffix(file.name, ".json"),
                      CatchStatus([&] { return ReadInterpreter(json::parse(file.contents)); }));
    }
    return parsed;
  }();
  const auto found = all->find(name);
  if (found == all->end()) return absl::NotFoundError(absl::StrCat("no interpreter is named \"", name, "\""));
  OPLENS_RETURN_IF_ERROR(About(name, found->second.status()));
  return &*found->second;
}

}  // namespace oplens
