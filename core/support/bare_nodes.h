#pragma once

#include "core/ir/model_builder.h"
#include "core/support/loading/op_names.h"
#include "core/support/profile.h"

namespace oplens {

// A throwaway model of unconnected nodes, so that rules can judge what is in no file: lowered nodes, and questions.
class BareNodes {
 public:
  BareNodes(const Dialect& dialect, const Profile& profile);

  ModelBuilder& builder() { return builder_; }
  Subject SubjectOf(NodeId node) const;

  // "int8[1,4]", or with one of the profile's native types, "Int8QTy[1,4]". Absent if it is neither.
  std::optional<ValueId> AddValue(string_view type);
  // A value with the type of one of `source`'s model, which may be this one.
  ValueId CopyValue(const Subject& source, ValueId value);
  Attribute MakeAttribute(string_view name, const Reading& reading);
  // `version` is an opset or an operator version; 0 for the newest schema.
  NodeId AddNode(const NamedOp& op, int version, std::span<const ValueId> inputs, std::span<const ValueId> outputs,
                 std::span<const Attribute> attributes);

 private:
  ValueId AddValue(TypeId type, string_view native_type);

  const Profile& profile_;
  ModelBuilder builder_;
};

}  // namespace oplens
