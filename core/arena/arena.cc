#include "core/arena/arena.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "core/arena/lifetimes.h"
#include "core/arena/planner.h"
#include "core/base/alongside.h"
#include "core/ir/ir_text.h"

namespace oplens {
namespace {

constexpr uint64_t kIntBytes = 4;
constexpr int64_t kNotPlannedOffline = -1;

uint64_t RoundUp(uint64_t bytes, uint64_t multiple) { return (bytes + multiple - 1) / multiple * multiple; }

// By OpId; null for an op that no node has.
std::vector<const KernelMemory*> KernelsOf(const Model& model, const Interpreter& interpreter) {
  std::vector<const KernelMemory*> kernels(model.op_count());
  for (const NodeId node : model.nodes()) {
    const KernelMemory*& memory = kernels[Index(model[node].op)];
    if (memory) continue;
    const Interpreter::Kernel* kernel = interpreter.Find(model, model.op(node));
    if (!kernel) {
      ThrowUnknownArena("what the kernel of ", model[model.op(node).name], " (", model.Address(node),
                        ") needs is not described");
    }
    memory = kernel->memory;
  }
  return kernels;
}

// By ValueId; empty if the model has no plan. A plan is a version, a subgraph, a count, and that many offsets.
std::vector<int64_t> OfflineOffsets(const Model& model, const Interpreter& interpreter) {
  constexpr ptrdiff_t kHeader = 3;
  std::vector<int64_t> words;
  for (const Metadata::Property& property : model.metadata().properties) {
    if (property.name != interpreter.plan_property) continue;
    words.clear();
    for (const string_view word : absl::StrSplit(property.text, ' ')) {
      if (!absl::SimpleAtoi(word, &words.emplace_back())) ThrowUnknownArena("its offline plan cannot be read");
    }
    if (std::ssize(words) < kHeader + model.value_count() || words[kHeader - 1] != model.value_count()) {
      ThrowUnknownArena("its offline plan is not for its ", model.value_count(), " tensors");
    }
    words.erase(words.begin(), words.begin() + kHeader);
    if (std::ranges::count_if(words, [](int64_t offset) { return offset < kNotPlannedOffline; }) > 0) {
      ThrowUnknownArena("its offline plan has a negative offset");
    }
  }
  return words;
}

// Follows the interpreter's allocations, in its order. Planned and temporary memory is at the start of the arena, and
// what is kept grows down from its end. The arena must hold the greatest sum of the two.
class Allocation {
 public:
  Allocation(const Model& model, const Interpreter& interpreter, std::span<const KernelMemory* const> kernels,
             std::span<const int64_t> offline, Target target)
      : model_(model),
        interpreter_(interpreter),
        records_(interpreter.records),
        kernels_(kernels),
        offline_(offline),
        target_(target),
        sizes_(model, interpreter.widths),
        pointer_(Size(records_.pointer)),
        description_(Size(records_.description)),
        quantization_(Size(records_.quantization)),
        scratch_request_(Size(records_.scratch_request)),
        spare_requests_(Size(records_.spare_scratch_requests)) {}

  // All that comes before the plan.
  void Start() {
    KeepRecords();
    for (const NodeId node : model_.nodes()) {
      const KernelMemory& kernel = KernelOf(node);
      if (kernel.options) Keep(Size(*kernel.options, node), Size(kernel.options_alignment, node));
    }
    for (const NodeId node : model_.nodes()) {
      for (const Quantity& state : KernelOf(node).state) KeepAligned(Size(state, node));
    }
    for (const NodeId node : model_.nodes()) Prepare(node);
    Keep(pointer_ * scratch_.size(), pointer_);
    KeepVariableTensors();
  }

  // Tensors, then scratch memory. Their offsets are those of the offline plan.
  std::vector<TensorArena::Buffer> Buffers() const {
    std::vector<TensorArena::Buffer> buffers;
    buffers.reserve(model_.value_count() + scratch_.size());
    for (const ValueId value : model_.values()) {
      const uint64_t bytes = sizes_.Bytes(value);
      const bool is_planned = model_[value].is_variable ? OffsetOf(Index(value)).has_value()
                                                        : bytes > 0 && !IsInFile(value) && !handles_.contains(value);
      if (is_planned) buffers.push_back({value, model_[value].producer, RoundUp(bytes, interpreter_.alignment)});
    }
    buffers.insert(buffers.end(), scratch_.begin(), scratch_.end());
    return buffers;
  }

  std::optional<uint64_t> OffsetOf(uint32_t tensor) const {
    if (tensor >= offline_.size() || offline_[tensor] == kNotPlannedOffline) return std::nullopt;
    return offline_[tensor];
  }

  // Returns the size of the arena.
  uint64_t Finish(size_t buffer_count, uint64_t planned_bytes) {
    // The planner works in the arena too, and for a small model that can take more than its plan.
    uint64_t start = RoundUp(RequestBytes(), pointer_) + pointer_ * model_.graph_count();
    start += Size(records_.planned_tensor) * (model_.value_count() + scratch_.size());
    Reach(RoundUp(start, interpreter_.alignment) +
          RoundUp(Size(records_.planner_entry) * buffer_count, interpreter_.alignment));
    for (const Slice<ValueId> side : {model_[kMainGraph].inputs, model_[kMainGraph].outputs}) {
      KeepAligned(pointer_ * side.count);
      for (const ValueId value : model_[side]) Describe(value, kept_);
    }
    Reach(planned_bytes);
    return RoundUp(most_, interpreter_.alignment);
  }

  uint64_t kept() const { return kept_; }

 private:
  const KernelMemory& KernelOf(NodeId node) const { return *kernels_[Index(model_[node].op)]; }
  uint64_t Size(const Quantity& quantity, NodeId node = kNoNode) const {
    return quantity.SizeOf(sizes_, node, target_);
  }
  uint64_t RequestBytes() const { return scratch_request_ * (scratch_.size() + spare_requests_); }
  void Keep(uint64_t bytes, uint64_t alignment) { kept_ = RoundUp(kept_ + bytes, alignment); }
  void KeepAligned(uint64_t bytes) { Keep(bytes, interpreter_.alignment); }
  void Reach(uint64_t start_bytes) { most_ = std::max(most_, start_bytes + kept_); }

  bool IsInFile(ValueId value) const {
    if (model_[value].constant == kNoConstant) return false;
    const Constant& constant = model_[model_[value].constant];
    return constant.file == kMainFile && !constant.is_appended && constant.bytes.size > 0;
  }

  std::string VariableOf(NodeId node) const {
    std::string key;
    for (const std::string& name : KernelOf(node).variable) {
      if (const Attribute* part = model_.FindAttribute(node, name)) key += AttributeText(model_, *part);
      key += '\0';
    }
    return key;
  }

  // Adds a tensor's full description to `bytes`, which count from either end of the arena.
  void Describe(ValueId value, uint64_t& bytes) const {
    if (value == kNoValue) return;
    bytes = RoundUp(bytes, pointer_) + description_;
    if (const uint32_t scales = sizes_.Scales(value)) bytes += quantization_ + kIntBytes * (1 + scales);
  }

  void KeepRecords() {
    Keep(Size(records_.allocator), pointer_);
    absl::flat_hash_set<std::string> variables;
    for (const NodeId node : model_.nodes()) {
      if (!KernelOf(node).variable.empty()) variables.insert(VariableOf(node));
    }
    if (!variables.empty()) {
      KeepAligned(Size(records_.variable_table));
      KeepAligned(Size(records_.variable) * variables.size());
    }
    Keep(Size(records_.options_allocator) + Size(records_.graph) * model_.graph_count() +
             Size(records_.tensor) * model_.value_count() + Size(records_.node) * model_.node_count(),
         pointer_);
  }

  void Prepare(NodeId node) {
    const KernelMemory& kernel = KernelOf(node);
    uint64_t borrowed = RequestBytes();
    for (const KernelMemory::Step& step : kernel.steps) {
      if (!step.AppliesTo(sizes_, node)) continue;
      for (const OperandName& operand : step.borrow) {
        for (const ValueId value : operand.Of(model_, node)) Describe(value, borrowed);
      }
      for (const Quantity& kept : step.keep) {
        const uint64_t times = step.times ? Size(*step.times, node) : 1;
        if (times > 0) KeepAligned(Size(kept, node) + (times - 1) * RoundUp(Size(kept, node), interpreter_.alignment));
        if (kept_ > INT32_MAX) ThrowUnknownArena("it is larger than the interpreter can count");
      }
      for (const Quantity& scratch : step.scratch) {
        scratch_.push_back({kNoValue, node, RoundUp(Size(scratch, node), interpreter_.alignment)});
      }
      if (step.resize && !model_.outputs(node).empty() && model_.outputs(node)[0] != kNoValue) {
        sizes_.Resize(model_.outputs(node)[0], Size(*step.resize, node));
      }
    }
    if (!kernel.variable.empty() && !model_.outputs(node).empty()) handles_[model_.outputs(node)[0]] = VariableOf(node);
    if (kernel.assigns_variable) KeepVariable(model_.inputs(node));
    Reach(std::max(borrowed, RequestBytes()));
  }

  // The first assignment whose handle is known by then gives a variable its memory.
  void KeepVariable(std::span<const ValueId> inputs) {
    if (inputs.size() < 2 || inputs[0] == kNoValue || inputs[1] == kNoValue) return;
    if (IsInFile(inputs[0])) ThrowUnknownArena("a variable is assigned through a constant handle");
    const auto handle = handles_.find(inputs[0]);
    if (handle != handles_.end() && assigned_.insert(handle->second).second) KeepAligned(sizes_.Bytes(inputs[1]));
  }

  void KeepVariableTensors() {
    // Here the interpreter looks a tensor up in the offline plan by its position in its own graph.
    std::vector<uint32_t> positions(model_.graph_count());
    for (const ValueId value : model_.values()) {
      const uint32_t position = positions[Index(model_[value].graph)]++;
      if (model_[value].is_variable && !OffsetOf(position)) KeepAligned(sizes_.Bytes(value));
    }
  }

  const Model& model_;
  const Interpreter& interpreter_;
  const InterpreterRecords& records_;
  std::span<const KernelMemory* const> kernels_;
  std::span<const int64_t> offline_;
  Target target_;
  StoredSizes sizes_;
  uint64_t pointer_, description_, quantization_, scratch_request_, spare_requests_;

  uint64_t kept_ = 0;
  uint64_t most_ = 0;
  std::vector<TensorArena::Buffer> scratch_;
  absl::flat_hash_map<ValueId, std::string> handles_;
  absl::flat_hash_set<std::string> assigned_;
};

struct Plan {
  std::vector<PlannedBuffer> buffers;
  uint64_t bytes = 0;
};

Plan MakePlan(std::span<const TensorArena::Buffer> buffers, const Allocation& allocation, const Lifetimes& lifetimes) {
  Plan plan;
  plan.buffers.reserve(buffers.size());
  for (const TensorArena::Buffer& buffer : buffers) {
    const Lifetimes::Range range = buffer.value == kNoValue ? lifetimes[buffer.node] : lifetimes[buffer.value];
    plan.buffers.push_back({buffer.bytes, range.first, range.last, allocation.OffsetOf(Index(buffer.value))});
  }
  plan.bytes = PlaceGreedily(plan.buffers);
  if (plan.bytes > INT32_MAX) ThrowUnknownArena("it is larger than the interpreter can count");
  return plan;
}

void FindPeak(std::span<const TensorArena::Buffer> buffers, std::span<const PlannedBuffer> plan,
              const Lifetimes& lifetimes, TensorArena& arena) {
  const int64_t step = BusiestStep(plan);
  arena.peak_node = lifetimes.NodeAt(step);
  for (size_t i = 0; i < plan.size(); ++i) {
    if (plan[i].first > step || plan[i].last < step || plan[i].bytes == 0) continue;
    arena.peak.emplace_back(buffers[i]).offset = plan[i].offset.value_or(0);
  }
  std::ranges::stable_sort(arena.peak, std::greater(), &TensorArena::Buffer::bytes);
}

// A custom op that the profile lacks does not count, since the firmware may register it.
bool FailsInAnyFirmware(const SupportReport& report) {
  const Model& model = report.model();
  const auto stops = [&](NodeId node) {
    return report.judgement(node).effect == Outcome::kFails && model.op(node).domain == kEmptyString;
  };
  const auto is_fatal = [](const Reason& reason) { return reason.finding.effect == Outcome::kFails; };
  return report.outcome() == Outcome::kFails &&
         (std::ranges::any_of(model.nodes(), stops) || std::ranges::any_of(report.model_reasons(), is_fatal));
}

}  // namespace

absl::StatusOr<TensorArena> SizeArena(const Model& model, const Interpreter& interpreter) {
  return CatchStatus([&]() -> absl::StatusOr<TensorArena> {
    if (model.metadata().has_given_shapes)
      ThrowUnknownArena("the interpreter takes only the shapes that the file stores");
    for (const Metadata::Property& property : model.metadata().properties) {
      if (std::ranges::count(interpreter.unsized_properties, property.name) == 0) continue;
      ThrowUnknownArena("what the kernels need for its ", property.name, " is not described");
    }
    const std::vector<const KernelMemory*> kernels = KernelsOf(model, interpreter);
    const std::vector<int64_t> offline = OfflineOffsets(model, interpreter);
    TensorArena arena{.interpreter = &interpreter, .has_offline_plan = !offline.empty()};
    const auto start = [&](Target target) {
      Allocation allocation(model, interpreter, kernels, offline, target);
      allocation.Start();
      return allocation;
    };
    auto lifetimes_ahead = Alongside(model.node_count(), [&] { return Lifetimes(model, kernels); });
    Allocation narrow = start(Target::k32);
    auto wide_ahead = Alongside(model.node_count(), [&] {
      Allocation wide = start(Target::k64);
      std::vector<TensorArena::Buffer> buffers = wide.Buffers();
      return std::pair(std::move(buffers), std::move(wide));
    });
    const std::vector<TensorArena::Buffer> buffers = narrow.Buffers();
    const Lifetimes lifetimes = lifetimes_ahead.get();
    const Plan plan = MakePlan(buffers, narrow, lifetimes);
    arena.bytes[Index(Target::k32)] = narrow.Finish(buffers.size(), plan.bytes);
    arena.planned_bytes = plan.bytes;
    arena.persistent_bytes = narrow.kept();
    FindPeak(buffers, plan.buffers, lifetimes, arena);

    auto [wide_buffers, wide] = wide_ahead.get();
    // Few kernels' scratch memory depends on the target, so one plan mostly serves both.
    const bool is_alike =
        std::ranges::equal(buffers, wide_buffers, {}, &TensorArena::Buffer::bytes, &TensorArena::Buffer::bytes);
    const uint64_t wide_bytes = is_alike ? plan.bytes : MakePlan(wide_buffers, wide, lifetimes).bytes;
    arena.bytes[Index(Target::k64)] = wide.Finish(wide_buffers.size(), wide_bytes);
    return arena;
  });
}

bool HasArena(const Stack& stack) {
  return std::ranges::any_of(stack.backends, [](const Stack::Backend& it) { return !it.profile->interpreter.empty(); });
}

absl::StatusOr<TensorArena> SizeArena(const SupportReport& report) {
  if (report.profile().interpreter.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("it depends on what ", report.profile().name, " makes of the model; ask about the compiled file"));
  }
  OPLENS_TRY(interpreter, FindInterpreter(report.profile().interpreter));
  if (FailsInAnyFirmware(report)) return absl::FailedPreconditionError("the model does not run");
  return SizeArena(report.model(), *interpreter);
}

}  // namespace oplens
