#include "server/service/inspector_service.h"

#include "oplens/v1/inspector.grpc.pb.h"
#include "server/handlers/backends.h"
#include "server/handlers/catalog.h"
#include "server/handlers/diff.h"
#include "server/handlers/gate.h"
#include "server/handlers/model.h"
#include "server/handlers/nodes.h"
#include "server/handlers/origins.h"
#include "server/handlers/picture.h"
#include "server/handlers/structure.h"
#include "server/handlers/support.h"
#include "server/handlers/tensor.h"
#include "server/service/dispatcher.h"

namespace oplens {
namespace {

class InspectorService final : public v1::InspectorService::Service {
 public:
  InspectorService(Resources& resources, CallObserver observer) : dispatcher_(resources, std::move(observer)) {}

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
  OPLENS_RPC(CheckSupport, CheckSupportResponse)
  OPLENS_RPC(CompareBackends, CompareBackendsResponse)
  OPLENS_RPC(CheckOpSupport, CheckOpSupportResponse)
  OPLENS_RPC(ListBackends, ListBackendsResponse)
  OPLENS_RPC(ListRules, ListRulesResponse)
  OPLENS_RPC(DiffModels, DiffModelsResponse)
  OPLENS_RPC(CheckModel, CheckModelResponse)
  OPLENS_RPC(ListScope, ListScopeResponse)
  OPLENS_RPC(GetNeighborhood, GetNeighborhoodResponse)
  OPLENS_RPC(GetValue, GetValueResponse)
  OPLENS_RPC(ExportModel, ExportModelResponse)
  OPLENS_RPC(GetTensor, GetTensorResponse)

#undef OPLENS_RPC

 private:
  Dispatcher dispatcher_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeInspectorService(Resources& resources, CallObserver observer) {
  return std::make_unique<InspectorService>(resources, std::move(observer));
}

}  // namespace oplens
