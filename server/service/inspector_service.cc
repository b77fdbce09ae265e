#include "server/service/inspector_service.h"

#include "oplens/v1/inspector.grpc.pb.h"
#include "server/handlers/catalog.h"
#include "server/handlers/model.h"
#include "server/handlers/nodes.h"
#include "server/handlers/origins.h"
#include "server/service/dispatcher.h"

namespace oplens {
namespace {

class InspectorService final : public v1::InspectorService::Service {
 public:
  InspectorService(ModelCache& models, CallObserver observer) : dispatcher_(models, std::move(observer)) {}

// Hands the RPC to the handler of the same name.
#define OPLENS_RPC(Method, Reply)                                                                                    \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request, v1::Reply* reply) override { \
    return dispatcher_.Serve(*context, #Method, *reply,                                                              \
                             [&](Call& call) { return handlers::Method(call, *request, *reply); });                  \
  }

  OPLENS_RPC(GetModel, Model)
  OPLENS_RPC(ListGraphs, ListGraphsResponse)
  OPLENS_RPC(DumpModel, DumpModelResponse)
  OPLENS_RPC(GetNode, Node)
  OPLENS_RPC(ListNodes, ListNodesResponse)
  OPLENS_RPC(ListOrigins, ListOriginsResponse)
  OPLENS_RPC(ListOps, ListOpsResponse)

#undef OPLENS_RPC

 private:
  Dispatcher dispatcher_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeInspectorService(ModelCache& models, CallObserver observer) {
  return std::make_unique<InspectorService>(models, std::move(observer));
}

}  // namespace oplens
