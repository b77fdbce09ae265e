#include "tests/support/recipe.h"

#include <absl/strings/str_join.h>

#include <numeric>

#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

void Redirect(std::vector<Recipe::Layer>& layers, int from, int to) {
  for (Recipe::Layer& layer : layers) std::ranges::replace(layer.inputs, from, to);
}

void ShuffleTopologically(std::vector<Recipe::Layer>& layers, std::mt19937& random) {
  for (size_t swaps = 0; layers.size() > 1 && swaps < 8 * layers.size(); ++swaps) {
    const size_t at = random() % (layers.size() - 1);
    if (std::ranges::count(layers[at + 1].inputs, layers[at].id) == 0) std::swap(layers[at], layers[at + 1]);
  }
}

std::string AddWeights(Sketch& sketch, const Recipe::Layer& layer, size_t position) {
  const bool is_filter = layer.op == "CONV_2D";
  std::mt19937 random(layer.weights);
  std::vector<double> elements(is_filter ? 16 : 4);
  for (double& element : elements) element = static_cast<double>(random() % 1000) / 1000;
  const std::string name = absl::StrCat("constant", position);
  sketch.Constant(name + (is_filter ? ":float32[4,1,1,4]" : ":float32[4]"), elements);
  return name;
}

}  // namespace

Recipe Recipe::Random(std::mt19937& random, int size) {
  constexpr const char* kUnary[] = {"RELU", "TANH", "LOGISTIC", "MAX_POOL_2D", "SOFTMAX", "ABS"};
  Recipe recipe;
  std::vector<int> unread;
  const auto earlier = [&] { return std::max<int>(kInput, recipe.next_id - 2 - static_cast<int>(random() % 4)); };
  const auto add = [&](std::string op, std::vector<int> inputs, bool has_weights) {
    for (const int input : inputs) std::erase(unread, input);
    const int id = unread.emplace_back(recipe.next_id++);
    recipe.layers.push_back(
        {id, std::move(op), std::move(inputs), has_weights ? static_cast<int>(random() >> 2) + 1 : 0});
  };
  while (recipe.next_id < size || unread.size() > 1) {
    const int last = recipe.next_id - 1;
    const unsigned choice = random() % 10;
    if (unread.size() > 1 && (choice < 5 || recipe.next_id >= size)) {
      add("SUB", {unread[0], unread[1]}, false);
    } else if (choice < 4) {
      add("CONV_2D", {choice == 0 ? earlier() : last}, true);
    } else if (choice < 8) {
      add(kUnary[random() % std::size(kUnary)], {last}, false);
    } else {
      choice == 8 ? add("ADD", {last, earlier()}, false) : add("MUL", {last}, true);
    }
  }
  return recipe;
}

int Recipe::InsertAfter(size_t position, std::string op, int weights) {
  const int after = layers[position].id;
  Redirect(layers, after, next_id);
  layers.insert(layers.begin() + position + 1, {next_id, std::move(op), {after}, weights});
  return next_id++;
}

void Recipe::Remove(size_t position) {
  const Layer removed = layers[position];
  layers.erase(layers.begin() + position);
  Redirect(layers, removed.id, removed.inputs[0]);
}

int Recipe::CountConsumers(int id) const {
  int count = 0;
  for (const Layer& layer : layers) count += std::ranges::count(layer.inputs, id);
  return count;
}

std::string Recipe::Text() const {
  return absl::StrJoin(layers, " ", [](std::string* out, const Layer& layer) {
    absl::StrAppend(out, layer.id, "=", layer.op, "(", absl::StrJoin(layer.inputs, ","), ")");
  });
}

Recipe::Built Recipe::Build(Names names, std::mt19937* shuffle) const {
  std::vector<Layer> order = layers;
  if (shuffle) ShuffleTopologically(order, *shuffle);
  std::vector<int> dealt(next_id);
  std::iota(dealt.begin(), dealt.end(), 0);
  if (names == Names::kScrambled) std::ranges::shuffle(dealt, std::mt19937(next_id));

  Sketch sketch("tflite");
  Built built;
  absl::flat_hash_map<int, std::string> values = {{kInput, "input"}};
  absl::flat_hash_map<std::string, int> counts;
  sketch.Input("input:float32[1,8,8,4]");
  for (const Layer& layer : order) {
    std::vector<std::string> inputs;
    inputs.reserve(layer.inputs.size() + 1);
    for (const int input : layer.inputs) inputs.push_back(values.at(input));
    if (layer.weights != 0) inputs.push_back(AddWeights(sketch, layer, built.ids.size()));
    const std::string& name = values[layer.id] = names == Names::kCounted
                                                     ? absl::StrCat(layer.op, "_", counts[layer.op]++)
                                                     : absl::StrCat("layer_", dealt[layer.id], "/out");
    const NodeId node = sketch.Node(layer.op, inputs, {name + ":float32[1,8,8,4]"}, layer.options);
    if (names == Names::kNone) sketch.builder()[node].name = sketch.builder()[sketch.Value(name)].name = kEmptyString;
    built.ids.push_back(layer.id);
  }
  built.model = sketch.Finish({values.at(layers.back().id)});
  return built;
}

}  // namespace oplens::test
