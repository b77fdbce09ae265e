#include "tests/fuzz/every_query.h"

#include "oplens/v1/inspector.pb.h"
#include "server/handlers/handlers.h"

namespace oplens::test {
namespace {

class Asker {
 public:
  explicit Asker(std::string path) : path_(std::move(path)) {}

  const BackendLibrary& backends() const { return resources_.backends; }

  // `fill` adds to the request, which already names the model. An error is a fair answer, unless it is INTERNAL.
  template <typename Request, typename Reply, typename Fill = void (*)(Request&)>
  absl::StatusOr<Reply> operator()(
      absl::Status (*handler)(Call&, const Request&, Reply&), Fill fill = [](Request&) {}) {
    Request request;
    request.set_model(path_);
    fill(request);
    Reply reply;
    Call call(resources_, NeverInterrupt);
    absl::Status status = CatchStatus([&] { return handler(call, request, reply); });
    if (absl::IsInternal(status)) throw std::logic_error(status.ToString());
    if (!status.ok()) return status;
    // Parsing fails on text that is not UTF-8, as it would in a client.
    const std::string wire = call.listed() + reply.SerializeAsString();
    if (wire.size() > 4 << 20 || !reply.ParseFromString(wire)) throw std::logic_error("bad " + reply.GetTypeName());
    return reply;
  }

 private:
  std::string path_;
  Resources resources_{Locator::Anywhere()};
};

}  // namespace

bool RunEveryQuery(const std::string& path, const std::string& other) {
  Asker ask(path);
  const auto model = ask(handlers::GetModel);
  if (!model.ok()) return false;
  for (const v1::FaultGroup& group : model->faults()) {  // GetModel has validated the model.
    if (group.says().empty() || group.examples().empty() || group.examples(0).message().empty()) {
      throw std::logic_error("a fault of the kind " + group.kind() + " does not explain itself");
    }
  }
  ask(handlers::ListGraphs).IgnoreError();
  ask(handlers::DumpModel, [](auto& request) { request.set_types(true); }).IgnoreError();
  const v1::ListNodesResponse listed =
      ask(handlers::ListNodes, [](auto& request) { request.set_include_virtual(true); }).value();
  ask(handlers::ListNodes, [](auto& request) { request.mutable_filter()->set_origin("a"); }).IgnoreError();
  ask(handlers::GetNode, [](auto& request) { request.set_node("a"); }).IgnoreError();
  ask(handlers::GetNode, [](auto& request) { request.set_node("0:0"); }).IgnoreError();
  ask(handlers::ListLayers).IgnoreError();
  ask(handlers::ListLayers, [&](auto& request) {
    request.add_sources(other);
    request.add_kernels()->set_node("0:0");
    request.add_kernels()->set_op("Gelu");
  }).IgnoreError();
  ask(handlers::ListOrigins).IgnoreError();
  ask(handlers::ListOrigins, [&](auto& request) { request.add_sources(other); }).IgnoreError();
  ask(handlers::DiffModels, [&](auto& request) { request.set_baseline(other); }).IgnoreError();
  ask(handlers::CheckModel, [&](auto& request) {
    request.set_baseline(other);
    request.add_backends("glow-opencl");
    request.set_policy(R"({"forbidden_types": ["float32"], "same_signature": true})");
  }).IgnoreError();
  for (const v1::Node& node : listed.nodes()) {
    if (node.outputs().empty() || !node.outputs(0).has_constant()) continue;
    ask(handlers::GetTensor, [&](auto& request) {
      request.set_tensor(node.outputs(0).name());
      request.set_dequantize(true);
    }).IgnoreError();
  }
  ask(handlers::ListScope, [](auto& request) { request.set_backend("glow-opencl"); }).IgnoreError();
  ask(handlers::GetNeighborhood, [](auto& request) { request.set_node("0:0"); }).IgnoreError();
  for (const v1::Value& output : model->outputs()) {
    ask(handlers::GetValue, [&](auto& request) { request.set_value(output.name()); }).IgnoreError();
  }
  for (const v1::PictureFormat format : {v1::PICTURE_FORMAT_DOT, v1::PICTURE_FORMAT_MODEL_EXPLORER}) {
    ask(handlers::ExportModel, [&](auto& request) { request.set_format(format); }).IgnoreError();
  }
  ask(handlers::CompareBackends).IgnoreError();
  string_view last;
  for (const ProfileInfo* backend : ask.backends().All()) {
    if (std::exchange(last, backend->backend()) == backend->backend()) continue;  // Older releases run the same code.
    ask(handlers::DumpModel, [&](auto& request) { request.set_backend(backend->name); }).IgnoreError();
    ask(handlers::CheckSupport, [&](auto& request) { request.set_backend(backend->name); }).IgnoreError();
  }
  return true;
}

}  // namespace oplens::test
