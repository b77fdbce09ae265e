// first_op ADDRESS FILE: uploads a model, and prints its first op.

#include <oplens/client.h>
#include <oplens/local_model.h>

#include <iostream>

namespace {

absl::StatusOr<oplens::v1::Node> FirstNode(const oplens::Client& client, const char* path) {
  const auto model = oplens::LocalModel::Read(path);
  if (!model.ok()) return model.status();
  const auto upload = client.Upload(*model);
  if (!upload.ok()) return upload.status();
  oplens::v1::GetNodeRequest request;
  request.set_model(upload->model().digest());
  request.set_node("0:0");
  return client.Call(request);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto node = FirstNode(oplens::Client::Connect(argv[1]), argv[2]);
  std::cout << (node.ok() ? node->op() : node.status().ToString()) << '\n';
  return node.ok() ? 0 : 1;
}
