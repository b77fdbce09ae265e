#include <absl/strings/str_join.h>

#include <climits>

#include "core/readers/format.h"
#include "core/readers/tensorflow/functions.h"
#include "core/readers/tensorflow/signatures.h"
#include "core/readers/tensorflow/state_files.h"
#include "core/readers/tensorflow/text_format.h"

namespace oplens {
namespace tensorflow {
namespace {

// A GraphDef's parts, found in one pass.
struct GraphParts {
  size_t node_count = 0;
  int64_t version = 0;
  std::vector<ProtoReader> functions;
  ByteRange debug_info;
};

[[gnu::flatten]] GraphParts FindParts(Context& context, ProtoReader graph_def) {
  GraphParts parts;
  for (graph_def = graph_def.In(context.window); graph_def.Next(); context.window.Recycle()) {
    if (graph_def.field() == kGraphNode) ++parts.node_count;
    if (graph_def.field() == kGraphVersions) parts.version = IntIn(graph_def.Message(), kVersionProducer);
    if (graph_def.field() == kGraphDebugInfo) parts.debug_info = graph_def.Range();
    if (graph_def.field() != kGraphLibrary) continue;
    ForEach(graph_def.Message().In(context.image), kLibraryFunction, [&](const ProtoReader& function) {
      context.builder.Spend(sizeof function);
      parts.functions.push_back(function.Message());
    });
  }
  return parts;
}

void AddProperty(Context& context, string_view name, string_view text) {
  if (text.empty()) return;
  context.builder.Spend(sizeof(Metadata::Property));
  context.builder.metadata().properties.push_back({std::string(name), std::string(text), text.size()});
}

std::string Tags(const ProtoReader& info) {
  std::vector<string_view> tags;
  ForEach(info, kInfoTag, [&](const ProtoReader& tag) { tags.push_back(tag.String()); });
  return absl::StrJoin(tags, ",");
}

void ReadMetadata(Context& context, const ProtoReader& meta_graph, int64_t version) {
  const ProtoReader info = Child(meta_graph, kMetaGraphInfo);
  if (const string_view release = StringIn(info, kInfoRelease); !release.empty()) {
    context.builder.metadata().producer = absl::StrCat("TensorFlow ", release);
  }
  if (version != 0) AddProperty(context, "graph_def_version", absl::StrCat(version));
  AddProperty(context, "meta_graph_version", StringIn(info, kInfoVersion));
  AddProperty(context, "tensorflow_git_version", StringIn(info, kInfoCommit));
  ForEach(meta_graph, kMetaGraphAsset,
          [&](const ProtoReader& asset) { AddProperty(context, "asset", StringIn(asset.Message(), kAssetName)); });
}

// Adds a top-level graph, then one for each function of its library. `meta_graph` is empty for a bare GraphDef.
void ReadGraphs(Context& context, Container container, OpTable& ops, const ProtoReader& graph_def,
                const ProtoReader& meta_graph) {
  ModelBuilder& builder = context.builder;
  const GraphParts parts = FindParts(context, graph_def);
  const ProtoReader info = Child(meta_graph, kMetaGraphInfo);
  const std::string tags = Tags(info);
  const GraphId top = builder.AddGraph({.name = builder.AddString(tags)});
  if (top == kMainGraph) ReadMetadata(context, meta_graph, parts.version);
  AddProperty(context, "tags", tags);

  ops.StartMetaGraph(Child(info, kInfoOpList));
  for (const ProtoReader& function : parts.functions) {
    const ProtoReader signature = Child(function, kFunctionSignature);
    const string_view name = StringIn(signature, kOpName);
    ops.AddFunction(name, builder.AddGraph({.name = builder.AddString(name), .kind = GraphKind::kFunction}), signature);
  }

  OriginReader origins(context);
  origins.AddDebugInfo(context.image, parts.debug_info);
  // Only TensorFlow 2 writes that file, and it writes one MetaGraph.
  if (container == Container::kSavedModel && top == kMainGraph) origins.AddDebugFile();
  NodeReader nodes(context, ops, origins, parts.version);
  Linker linker(context, top, parts.node_count);
  nodes.ReadAll(graph_def, kGraphNode, top, "", linker);
  std::vector<Signature> signatures = ReadSignatures(context, meta_graph, top, linker);
  linker.Finish();
  InferGraphPorts(context, top, signatures);

  for (uint32_t graph = Index(top); const ProtoReader& function : parts.functions) {
    ReadFunction(context, nodes, function, GraphId{++graph});
  }
  for (Signature& signature : signatures) {
    signature.graph = FindWorkingGraph(context, signature);
    builder.metadata().signatures.push_back(std::move(signature));
  }
}

void ReadContainer(Context& context, Container container) {
  context.builder.metadata().producer = "TensorFlow";
  context.builder.metadata().version =
      absl::StrCat(kContainerMessages[Index(container)], context.image_is_file ? "" : " (text)");
  OpTable ops(context);
  const ProtoReader file(context.image);
  const auto read_meta_graph = [&](const ProtoReader& meta_graph) {
    ReadGraphs(context, container, ops, Child(meta_graph, kMetaGraphGraph), meta_graph);
  };
  switch (container) {
    case Container::kGraphDef:
      return ReadGraphs(context, container, ops, file, {context.image, {}});
    case Container::kMetaGraph:
      return read_meta_graph(file);
    case Container::kSavedModel:
      AddStateFiles(context.builder);
      return ForEach(file, kSavedModelMetaGraph, [&](const ProtoReader& field) { read_meta_graph(field.Message()); });
  }
}

void ReadText(FileImage& image, ModelBuilder& builder, Container container) {
  if (image.size() > INT_MAX) ThrowMalformed("the text is longer than protobuf's limit of 2 GiB");
  builder.Spend(2 * image.size());  // The text, and about as much again for what it is parsed into.
  Converted converted = TextToBinary(image.Head(image.size()), container, builder.limits().nesting);
  FileImage binary(converted.binary);
  Context context(binary, binary, builder);
  for (std::string& warning : converted.warnings) context.Warn(std::move(warning));
  ReadContainer(context, container);
}

void Read(FileImage& image, ModelBuilder& builder) {
  const std::optional<Container> container = RecogniseBinary(image);
  if (!container) return ReadText(image, builder, *RecogniseText(image));
  FileImage window(builder.files().main());
  Context context(image, window, builder);
  ReadContainer(context, *container);
}

bool Recognises(FileImage& image) { return RecogniseBinary(image) || RecogniseText(image); }

}  // namespace
}  // namespace tensorflow

const Format kTensorflowFormat = {"tensorflow", tensorflow::Recognises, tensorflow::Read};

}  // namespace oplens
