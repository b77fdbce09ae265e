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
#include "server/handlers/store.h"
#include "server/handlers/structure.h"
#include "server/handlers/support.h"
#include "server/handlers/tensor.h"
#include "server/handlers/watch.h"
#include "server/service/dispatcher.h"

namespace oplens {
namespace {

class InspectorService final : public v1::InspectorService::Service {
 public:
  InspectorService(Resources& resources, Hooks hooks) : dispatcher_(resources, std::move(hooks)) {}

// Hands the RPC to the handler of the same name.
#define OPLENS_UNARY(Method, Reply, access)                                                                          \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request, v1::Reply* reply) override { \
    return dispatcher_.Serve(*context, {#Method, access}, reply,                                                     \
                             [&](Call& call) { return handlers::Method(call, *request, *reply); });                  \
  }
#define OPLENS_RPC(Method, Reply) OPLENS_UNARY(Method, Reply, Access::kRead)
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

  OPLENS_RPC(ResolveModel, ResolveModelResponse)
  OPLENS_RPC(ListModels, ListModelsResponse)
  OPLENS_UNARY(NameModel, NameModelResponse, Access::kWrite)
  OPLENS_UNARY(DeleteModel, DeleteModelResponse, Access::kWrite)
#undef OPLENS_RPC
#undef OPLENS_UNARY

  grpc::Status WatchModel(grpc::ServerContext* context, const v1::WatchModelRequest* request,
                          grpc::ServerWriter<v1::WatchModelResponse>* stream) override {
    return dispatcher_.Serve(*context, {"WatchModel", Access::kRead}, nullptr, [&](Call& call) {
      return handlers::WatchModel(call, *request,
                                  [&](const v1::WatchModelResponse& state) { return stream->Write(state); });
    });
  }

  grpc::Status UploadModel(grpc::ServerContext* context, grpc::ServerReader<v1::UploadModelRequest>* stream,
                           v1::UploadModelResponse* reply) override {
    return dispatcher_.Serve(*context, {"UploadModel", Access::kWrite}, nullptr, [&](Call& call) {
      return handlers::UploadModel(call, [&](v1::UploadModelRequest& part) { return stream->Read(&part); }, *reply);
    });
  }

 private:
  Dispatcher dispatcher_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeInspectorService(Resources& resources, Hooks hooks) {
  return std::make_unique<InspectorService>(resources, std::move(hooks));
}

}  // namespace oplens
