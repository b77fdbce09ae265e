#include "tests/unit/tflite/read_back.h"

namespace oplens::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each source as "name", or "name at file:line".
std::vector<std::string> SourcesOf(const Model& model, uint32_t node) {
  std::vector<std::string> sources;
  for (const SourceId id : model.origins().Sources(model[NodeId{node}].origin)) {
    const Source& source = model.origins()[id];
    sources.push_back(Text(model, source.name));
    if (source.file != kEmptyString) absl::StrAppend(&sources.back(), " at ", model[source.file], ":", source.line);
  }
  return sources;
}

void ExpectNoClaims(const TfliteFile& file, const std::string& warning) {
  const auto model = Open(file);
  EXPECT_THAT(model->metadata().warnings, ElementsAre(HasSubstr(warning)));
  EXPECT_EQ(model->origins().size(), 0);
  EXPECT_THAT(SourcesOf(*model, 0), IsEmpty());
}

TfliteFile WithTables(const std::string& sources, const std::string& operators) {
  TfliteFile file = Chain("RELU", 3, {}, "circle");
  file.metadata = {{"ONE_op_table", operators}, {"ONE_source_table", sources}};
  return file;
}

TEST(Metadata, ListsEveryEntryAndNamesTheConverter) {
  TfliteFile file = Chain("RELU");
  const std::string conversion = FlatTable().Child(0, FlatTable().Text(0, "2.19.1")).Finish();
  file.metadata = {{"min_runtime_version", std::string("1.5.0\0\0\0", 8)},
                   {"min_runtime_version", "2.3.0"},
                   {"CONVERSION_METADATA", conversion}};
  file.extra.Text(3, "MLIR Converted.");
  const Metadata metadata = Open(file)->metadata();
  EXPECT_THAT(metadata.properties,
              ElementsAre(FieldsAre("min_runtime_version", "1.5.0", 8), FieldsAre("min_runtime_version", "2.3.0", 5),
                          FieldsAre("CONVERSION_METADATA", "", conversion.size())));
  EXPECT_EQ(metadata.producer, "TensorFlow Lite converter 2.19.1");
  EXPECT_EQ(metadata.description, "MLIR Converted.");
  EXPECT_EQ(metadata.version, "3");
}

TEST(Signatures, NameTheTensorsOfTheirOwnSubgraph) {
  TfliteFile file = Chain("RELU");
  file.Subgraph("second");
  file.Output(file.Apply("TANH", {file.Input("in", "float32[1]")}, "out", "float32[1]"));
  file.Sign("encode");
  file.signatures.push_back(FlatTable().Children(0, {FlatTable().Set(1, 50)}));
  const Metadata metadata = Open(file)->metadata();
  EXPECT_THAT(metadata.signatures,
              ElementsAre(FieldsAre("encode", GraphId{1}, ElementsAre(FieldsAre("in", ValueId{2}, kUnknownType)),
                                    ElementsAre(FieldsAre("out", ValueId{3}, kUnknownType)))));
  EXPECT_THAT(metadata.warnings, ElementsAre(HasSubstr("signature 1 is ignored: tensor 50")));
}

TEST(Attachments, AreListedFromAnAppendedZip) {
  for (const char* comment : {"", "PK\5\6 in a comment that is as long as a record"}) {
    const std::string zip = ZipArchive({{"labels.txt", "cat\ndog\n"}, {"vocab", ""}}, comment);
    EXPECT_THAT(Must(OpenBytes(Chain("RELU").Bytes() + zip))->metadata().attachments,
                ElementsAre(FieldsAre("labels.txt", 8), FieldsAre("vocab", 0)));
  }
  std::string damaged = ZipArchive({{"labels.txt", "cat"}});
  damaged[damaged.find("PK\1\2")] = 'x';
  EXPECT_THAT(Must(OpenBytes(Chain("RELU").Bytes() + damaged))->metadata().warnings, ElementsAre(HasSubstr("zip")));
}

TEST(OneTables, GiveOriginsToSubgraphZeroOnly) {
  TfliteFile file = WithTables(OneSourceTable({{2, "conv"}, {5, "relu"}, {9, "removed"}}),
                               OneOpTable({{0, {5, 2}}, {2, {5}}, {3, {2}}}));
  file.Subgraph("second");
  file.Apply("TANH", {file.Input("x", "float32[1]")}, "y", "float32[1]");
  const auto model = Open(file);
  EXPECT_THAT(SourcesOf(*model, 0), ElementsAre("conv", "relu"));
  EXPECT_THAT(SourcesOf(*model, 1), IsEmpty());
  EXPECT_THAT(SourcesOf(*model, 2), ElementsAre("relu"));
  EXPECT_THAT(SourcesOf(*model, 3), IsEmpty());
  EXPECT_EQ(model->origins().sources().back().id, 9);
}

TEST(OneTables, ClaimNothingWithAnEmptyOpTable) {
  const auto model = Open(WithTables(OneSourceTable({{0, "a"}, {1, "b"}}), OneOpTable({})));
  EXPECT_EQ(model->origins().size(), 0);
  EXPECT_THAT(model->metadata().warnings, IsEmpty());
}

TEST(OneTables, ThatAreRepeatedCountOnce) {
  TfliteFile file = WithTables(OneSourceTable({{0, "old"}}), OneOpTable({{0, {0}}}));
  file.metadata.emplace_back("ONE_source_table", OneSourceTable({{0, "new"}}));
  EXPECT_THAT(SourcesOf(*Open(file), 0), ElementsAre("new"));
}

TEST(OneTables, ThatAreMalformedClaimNothing) {
  const std::string sources = OneSourceTable({{0, "a"}});
  const std::string operators = OneOpTable({{0, {0}}});
  ExpectNoClaims(WithTables(sources.substr(0, sources.size() - 1), operators), "ONE_source_table is cut short");
  ExpectNoClaims(WithTables(sources, operators + "x"), "bytes after");
  ExpectNoClaims(WithTables(sources, Pack<uint32_t>({UINT32_MAX, 0, 1, 0})), "ONE_op_table is cut short");
  ExpectNoClaims(WithTables(sources, Pack<uint32_t>({2, 0, 1, 0, 0, 1, 0})), "two entries");
  ExpectNoClaims(WithTables(sources, OneOpTable({{0, {0}}, {1, {}}})), "empty entry");
  ExpectNoClaims(WithTables(sources, OneOpTable({{0, {0}}, {1, {7}}})), "source 7");
}

TEST(DebugMetadata, NamesSourcesButNotTypesOrCallers) {
  for (const char* dialect : {"tflite", "circle"}) {
    TfliteFile file = Chain("RELU", 6, {}, dialect);
    DebugLocations at;
    at.CallSite(DebugLocations::kUnknown, at.File("unrelated.py", 1));
    const uint32_t conv = at.Fused({at.Name("Conv2D:"), at.Name("net/conv@__inference_f_1")});
    const uint32_t frames = at.CallSite(at.Name("forward", at.File("layer.py", 3)), at.File("main.py", 80));
    at.Attach(file, {at.Fused({at.CallSite(conv, at.Name("PartitionedCall")), at.Name("net/relu;", frames)}), conv,
                     at.CallSite(at.Name("net/add"), at.File("net.py", 9)), at.File("net.mlir", 12),
                     DebugLocations::kUnknown});
    const auto model = Open(file);
    EXPECT_THAT(SourcesOf(*model, 0), ElementsAre("net/conv", "net/relu at layer.py:3"));
    EXPECT_THAT(SourcesOf(*model, 1), ElementsAre("net/conv"));
    EXPECT_THAT(SourcesOf(*model, 2), ElementsAre("net/add at net.py:9"));
    EXPECT_THAT(SourcesOf(*model, 3), ElementsAre("net.mlir:12 at net.mlir:12"));
    EXPECT_THAT(SourcesOf(*model, 4), IsEmpty());
    EXPECT_THAT(SourcesOf(*model, 5), IsEmpty());
    EXPECT_EQ(model->origins().sources().size(), 4);
  }
}

TEST(DebugMetadata, MayBeDeepAndShared) {
  constexpr uint32_t kDepth = 20'000;
  TfliteFile file = Chain("RELU");
  DebugLocations at;
  // Each links twice to the next, so there are 2^kDepth paths to the name.
  for (uint32_t i = 1; i <= kDepth; ++i) at.Fused({i + 1, i + 1});
  at.Name("deep");
  at.Attach(file, {1});
  EXPECT_THAT(SourcesOf(*Open(file), 0), ElementsAre("deep"));
}

TEST(DebugMetadata, ThatIsMalformedClaimsNothing) {
  for (const auto& [link, warning] : {std::pair(2U, "contains itself"), std::pair(3U, "location 3 does not exist")}) {
    TfliteFile file = Chain("RELU", 2);
    DebugLocations at;
    const uint32_t name = at.Name("fine");
    at.Attach(file, {name, at.Fused({name, link})});
    ExpectNoClaims(file, warning);
  }
  TfliteFile file = Chain("RELU");
  file.metadata = {{"debug_metadata", "not a FlatBuffer"}};
  ExpectNoClaims(file, "debug_metadata is ignored");
}

}  // namespace
}  // namespace oplens::test
