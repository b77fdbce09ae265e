#pragma once

#include <array>

#include "core/ir/model_builder.h"
#include "core/readers/proto_reader.h"
#include "core/readers/tensorflow/fields.h"

namespace oplens::tensorflow {

// What all parts of the reader share while they read one file.
class Context {
 public:
  // Both hold binary protobuf: the file itself, or else they are one image of what its text was converted to.
  Context(FileImage& image, FileImage& window, ModelBuilder& builder)
      : image(image), window(window), image_is_file(&image != &window), builder(builder), model(builder.model()) {}

  // A tensor of unknown rank. Nearly every node needs one, so they are remembered.
  TypeId Unranked(ElementType element) {
    TypeId& type = unranked_[Index(element)];
    if (type == kUnknownType && element != ElementType::kUnknown) type = builder.TensorType(element);
    return type;
  }

  // The shape of `shape` with these elements.
  TypeId WithElement(TypeId shape, ElementType element) {
    if (!model[shape].has_rank) return Unranked(element);
    return model[shape].element == element ? shape : builder.TensorType(element, model[model[shape].dims]);
  }

  // Keeps the first few: a file with one fault tends to repeat it in every node.
  void Warn(std::string text) {
    constexpr size_t kMostWarnings = 20;
    std::vector<std::string>& warnings = builder.metadata().warnings;
    if (warnings.size() > kMostWarnings) return;
    warnings.push_back(warnings.size() < kMostWarnings ? std::move(text) : "further warnings are left out");
  }

  FileImage& image;
  // For nodes. It is recycled as they go by, so whatever outlasts a node must be copied.
  FileImage& window;
  const bool image_is_file;
  ModelBuilder& builder;
  const Model& model;

 private:
  std::array<TypeId, std::size(kElementTypes)> unranked_{};
};

// Calls `visit` with a reader that stands at each occurrence of a field.
template <typename Visit>
void ForEach(ProtoReader message, uint32_t field, Visit visit) {
  while (message.Next()) {
    if (message.field() == field) visit(std::as_const(message));
  }
}

// The message in a field, or an empty one if the field is absent, as protobuf has it.
inline ProtoReader Child(ProtoReader message, uint32_t field) {
  std::optional<ProtoReader> child;
  while (message.Next()) {
    if (message.field() == field) child = message.Message();
  }
  return child.value_or(message);  // It has no fields left.
}

inline size_t Count(const ProtoReader& message, uint32_t field) {
  size_t count = 0;
  ForEach(message, field, [&](const ProtoReader&) { ++count; });
  return count;
}

// The last occurrence of a field, or its type's default.
inline string_view StringIn(const ProtoReader& message, uint32_t field) {
  string_view text;
  ForEach(message, field, [&](const ProtoReader& at) { text = at.String(); });
  return text;
}
inline int64_t IntIn(const ProtoReader& message, uint32_t field) {
  int64_t number = 0;
  ForEach(message, field, [&](const ProtoReader& at) { number = at.Int(); });
  return number;
}

}  // namespace oplens::tensorflow
