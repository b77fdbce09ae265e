// list_methods DESCRIPTOR_SET HEADER
//
// Writes the macro that conventions/oplens/methods.h describes. This is done at build time, so that handlers are
// checked against it by the compiler, and no command has to load descriptors in order to make a call.

#include <google/protobuf/descriptor.pb.h>

#include <fstream>

namespace {

using google::protobuf::MethodDescriptorProto;

std::string WithoutPackage(const std::string& type) { return type.substr(type.rfind('.') + 1); }

const char* KindOf(const MethodDescriptorProto& method) {
  if (method.client_streaming()) return method.server_streaming() ? "BidiStreaming" : "ClientStreaming";
  return method.server_streaming() ? "ServerStreaming" : "Unary";
}

const char* AccessOf(const MethodDescriptorProto& method) {
  return method.options().idempotency_level() == google::protobuf::MethodOptions::NO_SIDE_EFFECTS ? "Read" : "Write";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::ifstream input(argv[1], std::ios::binary);
  google::protobuf::FileDescriptorSet set;
  if (!set.ParseFromIstream(&input) || set.file_size() != 1 || set.file(0).service_size() != 1) return 2;
  std::ofstream header(argv[2]);
  header << "#define OPLENS_METHODS(X)";
  for (const MethodDescriptorProto& method : set.file(0).service(0).method()) {
    header << " \\\n  X(" << method.name() << ", " << WithoutPackage(method.input_type()) << ", "
           << WithoutPackage(method.output_type()) << ", " << KindOf(method) << ", " << AccessOf(method) << ")";
  }
  return (header << '\n').flush() ? 0 : 2;
}
