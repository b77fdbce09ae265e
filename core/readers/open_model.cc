#include "core/readers/open_model.h"

#include <absl/strings/strip.h>

#include "core/readers/foreign_files.h"
#include "core/readers/format.h"
#include "core/readers/model_finder.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

// Those with an identifier come first; protobuf has none, and is told by its fields.
constexpr const Format* kFormats[] = {&kCircleFormat, &kTfliteFormat, &kPt2Format,       &kOrtFormat,
                                      &kPteFormat,    &kOnnxFormat,   &kTensorflowFormat};

absl::StatusOr<std::unique_ptr<File>> OpenFileOrFolder(const fs::path& path, const OpenOptions& options) {
  auto file = File::Open(path, options.allowed, options.hook);
  std::error_code ignored;
  if (!absl::IsInvalidArgument(file.status()) || !fs::is_directory(path, ignored)) return file;
  for (const char* name : kFileNamesInFolder) {
    file = File::Open(path / name, options.allowed, options.hook);
    if (!absl::IsNotFound(file.status())) return file;
  }
  if (File::Open(path / "Data/com.apple.CoreML/model.mlmodel", options.allowed).ok())
    return absl::InvalidArgumentError(kCoreMlModel);
  return absl::InvalidArgumentError("a folder with no saved_model.pb in it, not a model");
}

bool Recognises(const Format& format, FileImage& image) {
  return CatchStatus([&]() -> absl::StatusOr<bool> { return format.recognises(image); }).value_or(false);
}

const Format* FormatOf(FileImage& image) {
  if (IsCoreMl(image)) return nullptr;
  const auto* format = std::ranges::find_if(kFormats, [&](const Format* f) { return Recognises(*f, image); });
  return format == std::end(kFormats) ? nullptr : *format;
}

ModelFinder FinderFor(const File& file, const ModelPath& path, const OpenOptions& options) {
  const std::string name(absl::StripSuffix(options.name, path.member_suffix));
  return {FormatOf, name.empty() ? file.path().filename().native() : name,
          Expander(file, options.limits.bytes, options.interrupt)};
}

absl::StatusOr<std::shared_ptr<const Model>> Read(const File& file, const ModelPath& path, const OpenOptions& options) {
  ModelFinder::Found found = FinderFor(file, path, options).Find(file, path.member_suffix);
  const Format& format = *found.format;
  ModelBuilder builder(Dialect::Get(format.dialect),
                       std::make_unique<FileSet>(std::make_unique<File>(std::move(found.file)), options.allowed,
                                                 std::move(found.neighbours)),
                       options.limits, options.interrupt);
  builder.metadata().format = format.name;
  const fs::path given = path.file;
  // A folder stands for the first of these names that it has.
  for (const char* name : kFileNamesInFolder) {
    const fs::path& opened = builder.files().main().path();
    if (opened == given || opened == given / name) break;
    if (builder.files().LookAt(given / name)) return FileChangedError();
  }
  std::optional<FileImage> image(builder.files().main());
  format.read(*image, builder);
  image.reset();
  OPLENS_RETURN_IF_ERROR(InferTypes(builder, options.input_shapes));
  return std::move(builder).Finish();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> OpenModel(const fs::path& path, const OpenOptions& options) {
  const ModelPath parts = SplitModelPath(path);
  OPLENS_TRY(file, OpenFileOrFolder(parts.file, options));
  auto model = CatchStatus([&] { return Read(*file, parts, options); });
  // What was read may mix two versions, and a complaint about it may be true of neither.
  if (model.ok() ? (*model)->files()->Changed() : FileStamp::Of(file->path()) != file->stamp())
    return FileChangedError();
  return model;
}

absl::StatusOr<std::vector<std::string>> ListModelsIn(const fs::path& path, const OpenOptions& options) {
  const ModelPath parts = SplitModelPath(path);
  OPLENS_TRY(file, OpenFileOrFolder(parts.file, options));
  auto suffixes = CatchStatus([&]() -> absl::StatusOr<std::vector<std::string>> {
    std::vector<std::string> found;
    for (const ModelFinder::Listed& model : FinderFor(*file, parts, options).List(*file)) {
      if ((model.member_suffix + "#").starts_with(parts.member_suffix + "#")) {
        found.push_back(model.member_suffix.substr(parts.member_suffix.size()));
      }
    }
    return found;
  });
  if (FileStamp::Of(file->path()) != file->stamp()) return FileChangedError();
  return suffixes;
}

}  // namespace oplens
