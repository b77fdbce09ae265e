#pragma once

#include "core/inference/element_codes.h"
#include "core/readers/remainder/proto_walker.h"

namespace oplens::remainder {

enum class Likeness : uint8_t { kOther, kVaguer, kEqual };

// Reads ONNX's TypeProto messages beside the IR's types, which inference may have refined or replaced. The messages
// must have been walked, which bounds their depth.
class StatedTypes {
 public:
  explicit StatedTypes(const Model& model) : model_(model), elements_(model.dialect()) {}

  Likeness Agreement(ProtoReader message, TypeId id) const;
  // "float32[batch,?,-1]" for a tensor of a known element type; otherwise empty.
  std::string Text(const ProtoReader& message) const;

 private:
  Likeness ShapeAgreement(ProtoReader shape, const Type& held) const;

  const Model& model_;
  const ElementCodes elements_;
};

}  // namespace oplens::remainder
