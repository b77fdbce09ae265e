#include "core/readers/open_model.h"

#include "core/readers/foreign_files.h"
#include "core/readers/format.h"

namespace oplens {
namespace {

namespace fs = std::filesystem;

// Those with an identifier come first; protobuf has none, and is told by its fields.
constexpr const Format* kFormats[] = {&kCircleFormat, &kTfliteFormat, &kOnnxFormat, &kTensorflowFormat};

absl::StatusOr<std::unique_ptr<File>> OpenFileOrFolder(const fs::path& path, const Folders& allowed) {
  auto file = File::Open(path, allowed);
  std::error_code ignored;
  if (!absl::IsInvalidArgument(file.status()) || !fs::is_directory(path, ignored)) return file;
  for (const char* name : kFileNamesInFolder) {
    file = File::Open(path / name, allowed);
    if (!absl::IsNotFound(file.status())) return file;
  }
  return absl::InvalidArgumentError("a folder with no saved_model.pb in it, not a model");
}

bool Recognises(const Format& format, FileImage& image) {
  return CatchStatus([&]() -> absl::StatusOr<bool> { return format.recognises(image); }).value_or(false);
}

absl::StatusOr<std::shared_ptr<const Model>> Read(std::unique_ptr<File> file, const fs::path& given,
                                                  const OpenOptions& options) {
  std::optional<FileImage> image(*file);
  const auto* format = std::ranges::find_if(kFormats, [&](const Format* f) { return Recognises(*f, *image); });
  if (format == std::end(kFormats)) return absl::InvalidArgumentError(DescribeForeignFile(*image));
  ModelBuilder builder(Dialect::Get((*format)->dialect), std::make_unique<FileSet>(std::move(file), options.allowed),
                       options.limits, options.interrupt);
  // A folder stands for the first of these names that it has.
  for (const char* name : kFileNamesInFolder) {
    const fs::path& opened = builder.files().main().path();
    if (opened == given || opened == given / name) break;
    if (builder.files().LookAt(given / name)) return FileChangedError();
  }
  (*format)->read(*image, builder);
  image.reset();
  OPLENS_RETURN_IF_ERROR(InferTypes(builder, options.input_shapes));
  return std::move(builder).Finish();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> OpenModel(const fs::path& path, const OpenOptions& options) {
  OPLENS_TRY(file, OpenFileOrFolder(path, options.allowed));
  const fs::path opened = file->path();
  const FileStamp stamp = file->stamp();
  auto model = CatchStatus([&] { return Read(std::move(file), path, options); });
  // What was read may mix two versions, and a complaint about it may be true of neither.
  if (model.ok() ? (*model)->files()->Changed() : FileStamp::Of(opened) != stamp) return FileChangedError();
  return model;
}

}  // namespace oplens
