#include "server/daemon/reflection.h"

#include <google/protobuf/descriptor.pb.h>

#include "grpc/reflection/v1alpha/reflection.pb.h"

namespace oplens {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using Request = grpc::reflection::v1alpha::ServerReflectionRequest;
using Response = grpc::reflection::v1alpha::ServerReflectionResponse;

void AddWithImports(const FileDescriptor& root, Response& response) {
  std::vector<const FileDescriptor*> files = {&root};
  for (size_t next = 0; next < files.size(); ++next) {
    const FileDescriptor& file = *files[next];
    google::protobuf::FileDescriptorProto proto;
    file.CopyTo(&proto);
    file.CopyJsonNameTo(&proto);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(proto.SerializeAsString());
    for (int i = 0; i < file.dependency_count(); ++i) {
      if (std::ranges::count(files, file.dependency(i)) == 0) files.push_back(file.dependency(i));
    }
  }
}

Response Answer(const Request& request) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  Response response;
  *response.mutable_original_request() = request;
  if (request.has_list_services()) {
    for (const char* name : {"grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
                             "grpc.reflection.v1alpha.ServerReflection", "oplens.v1.InspectorService"}) {
      response.mutable_list_services_response()->add_service()->set_name(name);
    }
  } else if (pool.FindMessageTypeByName(request.all_extension_numbers_of_type())) {
    // The API has no extensions.
    response.mutable_all_extension_numbers_response()->set_base_type_name(request.all_extension_numbers_of_type());
  } else if (const FileDescriptor* file = request.has_file_by_filename()
                                              ? pool.FindFileByName(request.file_by_filename())
                                              : pool.FindFileContainingSymbol(request.file_containing_symbol())) {
    AddWithImports(*file, response);
  } else {
    response.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
    response.mutable_error_response()->set_error_message("no such file or symbol");
  }
  return response;
}

absl::Status Reflect(const Dispatcher&, Call&, Stream& stream) {
  for (Request request; stream.Read(request);) stream.Write(Answer(request));
  return absl::OkStatus();
}

}  // namespace

// The two versions differ only in their package's name.
std::vector<Method> ReflectionMethods() {
  return {
      {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", Access::kRead, MethodKind::kBidiStreaming, Reflect},
      {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", Access::kRead, MethodKind::kBidiStreaming,
       Reflect}};
}

}  // namespace oplens
