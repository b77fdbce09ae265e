#include "tests/support/program_files.h"

#include "tests/support/scratch.h"

namespace oplens::test {

int PteFile::Any(uint8_t kind, const FlatTable& contents) {
  values_.push_back(FlatTable().Union(0, kind, contents));
  return static_cast<int>(values_.size()) - 1;
}

int PteFile::Tensor(const std::vector<int32_t>& sizes, const std::string& data) {
  FlatTable tensor = FlatTable().Set<int8_t>(0, 6).Vector(2, sizes);
  if (data.empty()) return Any(5, tensor.Child(6, FlatTable().Set<uint32_t>(0, 1)));
  buffers_.push_back(FlatTable().Text(0, data));
  return Any(5, tensor.Set<uint32_t>(5, buffers_.size() - 1));
}

int PteFile::Null() { return Any(1, {}); }
int PteFile::Int(int64_t number) { return Any(2, FlatTable().Set(0, number)); }
int PteFile::IntList(const std::vector<int64_t>& slots) { return Any(7, FlatTable().Vector(0, slots)); }
int PteFile::TensorList(const std::vector<int32_t>& slots) { return Any(10, FlatTable().Vector(0, slots)); }

void PteFile::Kernel(const std::string& op, const std::string& overload, const std::vector<int32_t>& arguments) {
  Instruction(1, FlatTable().Set<uint32_t>(0, operators_.size()).Vector(1, arguments));
  operators_.push_back(FlatTable().Text(0, op).Text(1, overload));
}

void PteFile::Delegate(const std::string& backend, const std::vector<int32_t>& arguments, const std::string& compiled) {
  Instruction(2, FlatTable().Set<uint32_t>(0, delegates_.size()).Vector(1, arguments));
  delegates_.push_back(FlatTable()
                           .Text(0, backend)
                           .Child(1, FlatTable().Set<uint32_t>(1, compiled_.size()))
                           .Children(2, {FlatTable().Text(0, "level").Text(1, "3")}));
  compiled_.push_back(FlatTable().Text(0, compiled));
}

std::string PteFile::Bytes(const std::vector<int32_t>& inputs, const std::vector<int32_t>& outputs) const {
  const FlatTable method = FlatTable()
                               .Text(0, "forward")
                               .Children(2, values_)
                               .Vector(3, inputs)
                               .Vector(4, outputs)
                               .Children(5, {FlatTable().Children(2, instructions_)})
                               .Children(6, operators_)
                               .Children(7, delegates_);
  return FlatTable().Children(1, {method}).Children(2, buffers_).Children(3, compiled_).Finish("ET12");
}

std::vector<std::string> PteSeeds() {
  PteFile file;
  const int x = file.Tensor({2, 2}), a = file.Tensor({2, 2}), b = file.Tensor({2, 2}), y = file.Tensor({4, 2});
  const int weights = file.Tensor({2}, Pack<float>({1, 2})), mean = file.Tensor({2, 1}), spread = file.Tensor({2, 1});
  file.Delegate("XnnpackBackend", {x, a});
  file.Kernel("aten::native_layer_norm", "out",
              {a, file.IntList({file.Int(2)}), weights, file.Null(), file.Any(4, FlatTable().Set(0, 0.5)), b, mean,
               spread, file.TensorList({b, mean, spread})});
  file.Kernel("aten::cat", "out", {file.TensorList({a, b}), file.Int(0), y, y});

  PteFile branches;
  const int flag = branches.Any(3, {}), in = branches.Tensor({2}), out = branches.Tensor({2}), size = branches.Int(0);
  const int view = branches.Tensor({1, 2});
  branches.Instruction(4, FlatTable().Set(0, flag).Set(1, 2));
  branches.Instruction(3, FlatTable().Set(0, in).Set(1, out));
  branches.Kernel("aten::sym_size", "int", {in, branches.Int(0), size});
  branches.Kernel("aten::view_copy", "out", {out, branches.IntList({branches.Int(1), size}), view, view});
  return {file.Bytes({x}, {y}), branches.Bytes({flag, in}, {view}), ReadFile("tests/unit/containers/data/state.pte")};
}

std::vector<std::string> OrtSeeds() {
  const auto info = [](const char* name, int32_t element) {
    const FlatTable batch = FlatTable().Child(0, FlatTable().Set<int8_t>(0, 2).Text(2, "n"));
    const FlatTable two = FlatTable().Child(0, FlatTable().Set<int8_t>(0, 1).Set<int64_t>(1, 2));
    const FlatTable shape = element == 1 ? FlatTable().Children(0, {batch, two}) : FlatTable();
    return FlatTable().Text(0, name).Child(2, FlatTable().Union(1, 1, FlatTable().Set(0, element).Child(1, shape)));
  };
  const auto node = [](const char* op, const std::vector<std::string>& inputs, const char* output,
                       std::vector<FlatTable> attributes = {}) {
    return FlatTable().Text(5, op).Texts(8, inputs).Texts(9, {output}).Children(10, std::move(attributes));
  };
  const auto branch = [&](const char* name, const char* op, const char* output) {
    return FlatTable().Text(0, name).Set<int32_t>(2, 5).Child(
        7, FlatTable().Children(2, {node(op, {"b"}, output)}).Texts(6, {output}));
  };
  const FlatTable weights =
      FlatTable().Text(0, "w").Vector<int64_t>(2, {2}).Set<int32_t>(3, 1).Text(4, Pack<float>({1, 2}));
  const FlatTable graph =
      FlatTable()
          .Children(0, {weights})
          .Children(1, {info("x", 1), info("flag", 9)})
          .Children(2,
                    {node("LeakyRelu", {"a"}, "b", {FlatTable().Text(0, "alpha").Set<int32_t>(2, 1).Set(3, 0.5F)}),
                     node("Add", {"x", "w"}, "a"),
                     node("If", {"flag"}, "y", {branch("then_branch", "Neg", "t"), branch("else_branch", "Abs", "e")})})
          .Texts(5, {"x", "flag"})
          .Texts(6, {"y"});
  const FlatTable model =
      FlatTable()
          .Set<int64_t>(0, 10)
          .Children(1, {FlatTable().Set<int64_t>(1, 21), FlatTable().Text(0, "unused").Set<int64_t>(1, 1)})
          .Child(7, graph);
  return {FlatTable().Text(0, "6").Child(1, model).Finish("ORTM")};
}

}  // namespace oplens::test
