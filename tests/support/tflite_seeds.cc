#include <flatbuffers/flexbuffers.h>

#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

TfliteFile QuantizedNetwork() {
  TfliteFile file;
  const int image = file.Quantize(file.Input("image", "int8[?,4,4,1]"), {0.5F}, {-1});
  const int filter = file.Quantize(file.Constant("filter", "int8[2,1,1,1]"), {0.25F, 0.125F});
  const int bias = file.Quantize(file.Constant("bias", "int32[2]"), {0.125F, 0.0625F});
  int x = file.Apply("CONV_2D", {image, filter, bias}, "net/relu;net/conv", "int8[?,4,4,2]",
                     {{"stride_w", 1}, {"stride_h", 1}, {"fused_activation_function", "RELU"}});
  const int axes = file.Constant("axes", "int32[2]", Pack<int32_t>({1, 2}));
  x = file.Apply("MEAN", {file.Quantize(x, {1}), axes}, "net/mean", "int8[?,2]", {{"keep_dims", false}});
  x = file.Apply("DEQUANTIZE", {file.Quantize(x, {1})}, "net/float", "float32[?,2]");
  file.Output(file.Apply("RESHAPE", {x}, "net/flat", "float32[2]", {{"new_shape", std::vector{2}}}));
  file.Sign("serving_default");
  file.metadata = {{"min_runtime_version", "1.14.0"},
                   {"CONVERSION_METADATA", FlatTable().Child(0, FlatTable().Text(0, "2.19.1")).Finish()}};
  DebugLocations at;
  const uint32_t conv = at.Name("net/conv@forward", at.File("net.py", 7));
  at.Attach(file, {at.Fused({at.Name("Conv2D:"), conv, at.Name("net/relu")}),
                   at.CallSite(at.Name("net/mean"), at.File("net.py", 9)), at.File("net.py", 11)});
  return file;
}

TfliteFile CompressedWeights() {
  TfliteFile file{.data_outside = true};
  const int sparse = file.Constant("sparse", "float16[2,3]", Pack<uint16_t>({1, 2, 3}));
  file.tensor(sparse).extra.Child(6, SampleSparsity());
  int weights = file.Apply("DENSIFY", {sparse}, "dense", "float16[2,3]");
  weights = file.Apply("DEQUANTIZE", {weights}, "weights", "float32[2,3]");
  int x = file.Apply("FULLY_CONNECTED", {file.Input("x", "float32[1,3]"), weights, -1}, "a", "float32[1,2]");
  const int scales = file.Constant("scales", "float16[2,1]");
  const int blocks = file.Constant("blocks", "int4[2,2]");
  file.tensor(blocks).extra.Child(4, FlatTable().Union(4, 2, FlatTable().Set(0, scales).Set(1, -1).Set(2, 2)));
  x = file.Apply("FULLY_CONNECTED", {x, blocks}, "b", "float32[1,2]");
  x = file.Apply("Mixer", {x}, "c", "float32[1,1,1,2]");
  file.last_op().custom_options = SampleFlexBuffer();
  file.Output(file.Apply("MaxUnpooling2D", {x, x}, "d", "float32[1,2,2,2]"));
  file.last_op().custom_options = Pack<int32_t>({1, 2, 2, 2, 2, 0});
  return file;
}

TfliteFile ControlFlow() {
  TfliteFile file;
  const int state = file.Tensor("state", "float32[2]");
  file.tensor(state).extra.Set<uint8_t>(5, 1);
  int x = file.Apply("IF", {file.Input("flag", "bool[]"), state}, "chosen", "float32[2]",
                     {{"then_subgraph_index", 2}, {"else_subgraph_index", 2}});
  x = file.Apply("WHILE", {x}, "looped", "float32[2]", {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}});
  file.Output(file.Apply(
      "STABLEHLO_COMPOSITE", {x}, "y", "float32[2]",
      {{"name", "odml.rms_norm"}, {"decomposition_subgraph_index", 2}, {"composite_attributes", SampleFlexBuffer()}}));
  file.Subgraph("cond");
  x = file.Input("x", "float32[2]");
  file.Output(file.Apply("LESS", {x, x}, "more", "bool[2]"));
  file.Subgraph("body");
  file.Output(file.Apply("TANH", {file.Input("x", "float32[2]")}, "next", "float32[2]"));
  return file;
}

TfliteFile CircleWithOrigins() {
  TfliteFile file{"circle"};
  const int gamma = file.Constant("gamma", "float32[2]");
  const int x = file.Apply("INSTANCE_NORM", {file.Input("x", "float32[1,2,2,2]"), gamma, gamma}, "normal",
                           "float32[1,2,2,2]", {{"epsilon", 0.001}});
  const int axis = file.Constant("axis", "int32[]");
  const int left = file.Tensor("left", "float32[1,2,2,1]");
  const int right = file.Tensor("right", "float32[1,2,2,1]");
  file.tensor(axis).data = Pack<int32_t>({3});
  file.Op("SPLIT", {axis, x}, {left, right}, {{"num_splits", 2}});
  file.Output(file.Apply("BATCH_MATMUL", {left, right}, "y", "float32[1,2,1,1]", {{"adjoint_lhs", true}}));
  file.metadata = {{"ONE_source_table", OneSourceTable({{0, "mean"}, {1, "scale"}, {4, "split"}, {5, "removed"}})},
                   {"ONE_op_table", OneOpTable({{0, {0, 1}}, {1, {4}}})}};
  return file;
}

}  // namespace

FlatTable SampleSparsity() {
  FlatTable columns = FlatTable().Set<uint8_t>(0, 1);
  columns.Union(2, 1, FlatTable().Vector<int32_t>(0, {0, 1, 3})).Union(4, 3, FlatTable().Vector<uint8_t>(0, {0, 1, 2}));
  return FlatTable().Vector<int32_t>(0, {0, 1}).Children(2, {FlatTable().Set<int32_t>(1, 2), columns});
}

std::string SampleFlexBuffer() {
  flexbuffers::Builder builder;
  builder.Map([&] {
    builder.Float("alpha", 0.1F);
    builder.Vector("axes", std::vector<int32_t>{1, -300}.data(), 2);
    builder.Key("blob");
    builder.Blob("\xff\0\xfe", 3);
    builder.IndirectInt("count", -7);
    builder.Bool("flag", true);
    builder.String("label", "a \"b\"");
    builder.Map("nested", [&] {
      builder.Vector("mixed", [&] {
        builder.Null();
        builder.Double(2.5);
        builder.String("c");
      });
      builder.FixedTypedVector("pair", std::vector<float>{0.5F, 2}.data(), 2);
    });
    builder.UInt("size", 4000000000U);
  });
  builder.Finish();
  return Pack(builder.GetBuffer());
}

std::vector<std::string> TfliteSeeds() {
  return {QuantizedNetwork().Bytes() + ZipArchive({{"labels.txt", "cat\ndog\n"}}), CompressedWeights().Bytes(),
          ControlFlow().Bytes(), CircleWithOrigins().Bytes()};
}

}  // namespace oplens::test
