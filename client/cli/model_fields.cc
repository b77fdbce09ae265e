#include "client/cli/model_fields.h"

#include "oplens/v1/store.pb.h"

namespace oplens::cli {
namespace {

using google::protobuf::FieldDescriptor;

// Calls `visit(field, position, name)` for each name. The position is -1 unless the field is a list.
template <typename Visit>
void ForEachModelField(const google::protobuf::Message& request, Visit visit) {
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  for (const char* name : {"model", "models", "baseline", "sources"}) {
    const FieldDescriptor* field = request.GetDescriptor()->FindFieldByName(name);
    if (!field || field->type() != FieldDescriptor::TYPE_STRING) continue;
    if (!field->is_repeated() && reflection.HasField(request, field))
      visit(field, -1, reflection.GetString(request, field));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(request, field); ++i) {
      visit(field, i, reflection.GetRepeatedString(request, field, i));
    }
  }
}

}  // namespace

bool IsQuestion(const MethodInfo& method) {
  return method.access == Access::kRead && &method.request != &v1::ResolveModelRequest::default_instance();
}

std::vector<std::string> ModelsNamedIn(const google::protobuf::Message& request) {
  std::vector<std::string> names;
  ForEachModelField(request, [&](const FieldDescriptor*, int, std::string name) { names.push_back(std::move(name)); });
  return names;
}

absl::Status RenameModels(google::protobuf::Message& request,
                          absl::FunctionRef<absl::StatusOr<std::string>(const std::string&)> rename) {
  absl::Status status;
  ForEachModelField(request, [&](const FieldDescriptor* field, int position, const std::string& name) {
    const absl::StatusOr<std::string> renamed = rename(name);
    status.Update(renamed.status());
    if (!renamed.ok()) return;
    position < 0 ? request.GetReflection()->SetString(&request, field, *renamed)
                 : request.GetReflection()->SetRepeatedString(&request, field, position, *renamed);
  });
  return status;
}

}  // namespace oplens::cli
