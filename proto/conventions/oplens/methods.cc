#include "oplens/methods.h"

#include "oplens/v1/inspector.pb.h"

namespace oplens {

const MethodInfo* MethodInfo::Find(absl::string_view name) {
#define OPLENS_ROW(Name, Request, Reply, Kind, access)                                                    \
  {MethodOf<v1::Request>::kPath, MethodKind::k##Kind, Access::k##access, v1::Request::default_instance(), \
   v1::Reply::default_instance()},
  static const MethodInfo kMethods[] = {OPLENS_METHODS(OPLENS_ROW)};
#undef OPLENS_ROW
  for (const MethodInfo& method : kMethods) {
    if (name == method.path + kServicePath.size()) return &method;
  }
  return nullptr;
}

}  // namespace oplens
