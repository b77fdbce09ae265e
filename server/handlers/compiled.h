#pragma once

#include "core/compiled/compiled.h"
#include "oplens/v1/model.pb.h"
#include "server/handlers/describe.h"

namespace oplens {

inline void DescribeCompiled(const Model& model, Repeated<v1::CompiledPart>& out) {
  for (const CompiledPart& part : CompiledParts(model)) {
    v1::CompiledPart& described = *out.Add();
    SetText(described.mutable_target(), part.target.name);
    SetText(described.mutable_compiler(), part.target.compiler);
    described.set_node_count(static_cast<int32_t>(part.node_count));
  }
}

}  // namespace oplens
