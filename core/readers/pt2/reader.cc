#include "core/containers/zip.h"
#include "core/readers/format.h"
#include "core/readers/pt2/graph_reader.h"
#include "core/readers/pt2/symbolic_size.h"

namespace oplens {
namespace pt2 {
namespace {

bool Recognises(FileImage& image) {
  return image.file() && StartsAsZip(image.Head(16)) && Archive::Recognises(*image.file());
}

// "2 to 64", for a symbolic size.
void AddRanges(const Json& constraints, Metadata& metadata) {
  for (const auto& [size, range] : constraints.items()) {
    const auto bound = [&range = range](const char* key) {
      return range.at(key).is_number() ? range[key].dump() : "any";
    };
    const std::string text = absl::StrCat(bound("min_val"), " to ", bound("max_val"));
    metadata.properties.push_back({"range of " + SymbolicSizeText(size), text, text.size()});
  }
}

void ReadProgram(Archive& archive, const Archive::Program& listed, ModelBuilder& builder) {
  constexpr int kNewestSchema = 8;
  const Json program = archive.Parse(*listed.member);
  const Json& version = program.at("schema_version");
  Metadata& metadata = builder.metadata();
  metadata.format_version = Integer(version.at("major"));
  metadata.version = absl::StrCat("schema ", metadata.format_version, ".", Integer(version.at("minor")));
  metadata.producer = absl::StrCat("PyTorch ", program.value("torch_version", "<=2.4"));
  if (metadata.format_version > kNewestSchema) {
    ThrowMalformed("the program has ", metadata.version, ", and oplens reads up to schema ", kNewestSchema);
  }
  AddRanges(program.at("range_constraints"), metadata);
  Weights weights(archive, builder, listed.name);
  GraphReader(builder, weights).ReadProgram(program.at("graph_module"), listed.name);
  weights.Finish();
}

void Read(FileImage& image, ModelBuilder& builder) {
  Archive archive(*image.file(), builder);
  const std::vector<Archive::Program> programs = archive.Programs();
  if (programs.empty()) {
    ThrowMalformed(
        archive.HasFolder("data/aotinductor/")
            ? "a package that AOTInductor compiled, which has no graph; save the program with torch.export.save"
            : "a PyTorch archive with no exported program in it");
  }
  for (const Archive::Program& program : programs) {
    try {
      ReadProgram(archive, program, builder);
    } catch (const Json::exception& error) {
      const string_view message = error.what();
      ThrowMalformed("the program \"", program.name, "\" is damaged: ", message.substr(message.find("] ") + 2, 200));
    }
  }
}

}  // namespace
}  // namespace pt2

const Format kPt2Format = {"pytorch", pt2::Recognises, pt2::Read, "pt2"};

}  // namespace oplens
