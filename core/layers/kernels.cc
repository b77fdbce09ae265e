#include "core/layers/kernels.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <nlohmann/json.hpp>

#include "core/base/json_fields.h"
#include "core/ir/bodies.h"
#include "core/ir/operands.h"
#include "core/ir/topology.h"

namespace oplens {

std::span<const EmbeddedFile> LayerFiles();

namespace {

constexpr size_t kMostFused = 32;  // Bounds each search for the other nodes of a fusion.

// What runtimes call the kernels that they make themselves.
const nlohmann::json& RuntimeKernels() {
  static const auto* const data = new nlohmann::json(nlohmann::json::parse(LayerFiles().front().contents));
  return *data;
}

class Placer {
 public:
  Placer(const Model& model, std::span<const TimedKernel> kernels)
      : model_(model), kernels_(kernels), places_(kernels.size()), is_taken_(model.node_count()) {
    for (const NodeId node : model.nodes()) {
      Name(nodes_, model[model[node].name], node);
      for (const ValueId output : model.outputs(node)) {
        if (output != kNoValue) Name(results_, model[model[output].name], node);
      }
      if (model[node].graph == kMainGraph && !IsInClass(model, node, "constant")) computing_.push_back(node);
    }
  }

  std::vector<KernelPlace> Place() && {
    for (size_t i = 0; i < kernels_.size(); ++i) Take(i, ByName(kernels_[i]));
    for (size_t i = 0; i < kernels_.size(); ++i) {
      if (places_[i].node != kNoNode) Take(i, AnchorBefore(places_[i].node, kernels_[i].op));
    }
    for (size_t i = 1; i < kernels_.size(); ++i) {
      if (places_[i].node != kNoNode || IsListedIn("serve_next", kernels_[i])) continue;
      TakeByOrder(i, IsListedIn("serve_previous", kernels_[i]) ? places_[i - 1].node : FusedAfter(i));
    }
    // A runtime converts a layout just before the kernel that needs it.
    for (size_t i = kernels_.size(); i-- > 1;) {
      if (places_[i - 1].node == kNoNode && IsListedIn("serve_next", kernels_[i - 1]))
        TakeByOrder(i - 1, places_[i].node);
    }
    MarkRepeats();
    return std::move(places_);
  }

 private:
  using Names = absl::flat_hash_map<string_view, NodeId>;

  // A name that two nodes share tells nothing.
  static void Name(Names& names, string_view name, NodeId node) {
    if (const auto [entry, is_new] = names.try_emplace(name, node); !is_new && entry->second != node)
      entry->second = kNoNode;
  }

  static NodeId Find(const Names& names, string_view name) {
    const auto found = names.find(name);
    return found == names.end() ? kNoNode : found->second;
  }

  // ONNX Runtime numbers a name that is taken.
  static string_view Unnumbered(string_view name) { return name.substr(0, name.rfind("_token_")); }

  static bool IsListedIn(const char* list, const TimedKernel& kernel) {
    return std::ranges::count(ArrayAt(RuntimeKernels(), list), nlohmann::json(std::string(Unnumbered(kernel.name)))) >
           0;
  }

  string_view OpOf(NodeId node) const { return model_[model_.op(node).name]; }

  void Take(size_t kernel, NodeId node) {
    places_[kernel].node = node;
    if (node != kNoNode) is_taken_[Index(node)] = true;
  }

  void TakeByOrder(size_t kernel, NodeId node) {
    Take(kernel, node);
    places_[kernel].is_by_order = node != kNoNode;
  }

  NodeId ByName(const TimedKernel& kernel) const {
    if (!kernel.node.empty()) {
      const NodeId node = model_.FindNode(kernel.node).value_or(kNoNode);
      return node != kNoNode && (kernel.name.empty() || absl::StrContains(kernel.name, model_[model_[node].name]))
                 ? node
                 : kNoNode;
    }
    string_view name = absl::StripPrefix(kernel.name, "fused ");
    if (const NodeId node = Find(nodes_, name); node != kNoNode) return node;
    name = Unnumbered(name);
    // ONNX Runtime calls a node that has no name by its op and position.
    if (string_view rest = name; !kernel.op.empty() && absl::ConsumePrefix(&rest, kernel.op)) {
      size_t position = 0;
      if (rest.empty()) return kNoNode;
      if (absl::ConsumePrefix(&rest, "_") && absl::SimpleAtoi(rest, &position)) {
        return position < computing_.size() && absl::StrContains(kernel.op, OpOf(computing_[position]))
                   ? computing_[position]
                   : kNoNode;
      }
    }
    // A fused kernel is called after one of its nodes or results, with a word added: "relu_3_nchwc".
    for (size_t end = name.size(); end != string_view::npos && end > 0; end = name.find_last_of("/_", end - 1)) {
      const bool cuts_a_number = end + 1 < name.size() && absl::ascii_isdigit(name[end + 1]);
      if (cuts_a_number || (kernel.op.empty() && end < name.size())) break;
      for (const Names* names : {&results_, &nodes_}) {
        if (const NodeId node = Find(*names, name.substr(0, end)); node != kNoNode) return node;
      }
    }
    return kNoNode;
  }

  bool GivesItsName(NodeId node, string_view kernel_op) const {
    if (absl::StrContains(kernel_op, OpOf(node)) && !IsInClass(model_, node, "elementwise")) return true;
    for (const auto& item : RuntimeKernels().at("made_from").items()) {
      if (absl::StrContains(kernel_op, item.key()) && std::ranges::count(item.value(), nlohmann::json(OpOf(node))) > 0)
        return true;
    }
    return kernel_op == OpOf(node);
  }

  // The nearest of the nodes that no kernel has taken, going up or down from `start`, that the kernel's op is named
  // for.
  NodeId Search(NodeId start, bool upwards, string_view kernel_op) const {
    std::vector<NodeId> queue = {start};
    const auto reach = [&](NodeId node) {
      if (node != kNoNode && !is_taken_[Index(node)] && queue.size() < kMostFused &&
          std::ranges::count(queue, node) == 0) {
        queue.push_back(node);
      }
    };
    for (size_t next = 0; next < queue.size(); ++next) {
      const NodeId node = queue[next];
      if (next > 0 && GivesItsName(node, kernel_op)) return node;
      for (const ValueId value : upwards ? model_.inputs(node) : model_.outputs(node)) {
        if (value == kNoValue) continue;
        if (upwards) reach(model_[value].producer);
        if (!upwards) std::ranges::for_each(model_.topology().consumers(value), reach);
      }
    }
    return kNoNode;
  }

  // A Conv that took in its Relu bears the Relu's name, but its time is the Conv's.
  NodeId AnchorBefore(NodeId named, string_view kernel_op) const {
    if (kernel_op.empty() || GivesItsName(named, kernel_op)) return named;
    const NodeId anchor = Search(named, true, kernel_op);
    return anchor == kNoNode ? named : anchor;
  }

  // The nodes that were fused into a kernel have no kernels of their own, and follow one that ran just before it.
  NodeId FusedAfter(size_t kernel) const {
    constexpr size_t kMostBack = 4;
    if (kernels_[kernel].op.empty() || !kernels_[kernel].node.empty()) return kNoNode;
    for (size_t back = 1; back <= std::min(kernel, kMostBack); ++back) {
      const NodeId earlier = places_[kernel - back].node;
      const NodeId found = earlier == kNoNode ? kNoNode : Search(earlier, false, kernels_[kernel].op);
      if (found != kNoNode) return found;
    }
    return kNoNode;
  }

  void MarkRepeats() {
    absl::flat_hash_set<GraphId> timed;
    for (const KernelPlace& place : places_) {
      if (place.node != kNoNode) timed.insert(model_[place.node].graph);
    }
    for (KernelPlace& place : places_) {
      place.is_repeated =
          place.node != kNoNode && !place.is_by_order &&
          std::ranges::any_of(BodiesOf(model_, place.node), [&](GraphId it) { return timed.contains(it); });
    }
  }

  const Model& model_;
  std::span<const TimedKernel> kernels_;
  std::vector<KernelPlace> places_;
  std::vector<bool> is_taken_;  // By node.
  Names nodes_;
  Names results_;
  std::vector<NodeId> computing_;  // The main graph without its constants.
};

}  // namespace

std::vector<KernelPlace> PlaceKernels(const Model& model, std::span<const TimedKernel> kernels) {
  return kernels.empty() ? std::vector<KernelPlace>() : Placer(model, kernels).Place();
}

}  // namespace oplens
