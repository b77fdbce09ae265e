#include <grpcpp/create_channel.h>

#include <csignal>

#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "oplens/address.h"
#include "oplens/v1/inspector.grpc.pb.h"
#include "server/daemon/options.h"
#include "tests/support/call_by_path.h"
#include "tests/support/health.h"
#include "tests/support/serving.h"

namespace oplens::test {
namespace {

using enum absl::StatusCode;

const std::string kReader = "reader-0123456789abcdef";
const std::string kWriter = "writer-0123456789abcdef";
const std::string kReflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

std::vector<std::string> AllMethods() {
  const auto& service =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(v1::InspectorService::service_full_name());
  std::vector<std::string> paths = {kReflection, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"};
  for (int i = 0; i < service.method_count(); ++i) {
    paths.push_back(absl::StrCat("/", service.full_name(), "/", service.method(i)->name()));
  }
  return paths;
}

// The methods that give this code for an empty request.
std::vector<std::string> MethodsThatGive(grpc::StatusCode code, grpc::Channel& channel, const std::string& token) {
  std::vector<std::string> paths = AllMethods();
  std::erase_if(paths, [&](const std::string& path) {
    grpc::ByteBuffer reply;
    return CallByPath(channel, path, token, v1::ListModelsRequest(), reply).error_code() != code;
  });
  return paths;
}

class Guarded : public testing::Test {
 protected:
  std::string Path(const std::string& name) const { return scratch_.path() / name; }

  // Writes NAME.pem and NAME.key, signed by the issuer or else by itself.
  void Certify(const std::string& name, const std::string& issuer = "") const {
    std::vector<std::string> command = {"openssl",
                                        "req",
                                        "-x509",
                                        "-newkey",
                                        "ec",
                                        "-pkeyopt",
                                        "ec_paramgen_curve:P-256",
                                        "-nodes",
                                        "-subj",
                                        "/CN=" + name,
                                        "-addext",
                                        "subjectAltName=IP:127.0.0.1",
                                        "-out",
                                        Path(name + ".pem"),
                                        "-keyout",
                                        Path(name + ".key")};
    if (!issuer.empty()) command.insert(command.end(), {"-CA", Path(issuer + ".pem"), "-CAkey", Path(issuer + ".key")});
    const Finished finished = Process(command).Wait();
    ASSERT_EQ(finished.status, 0) << finished.err;
  }

  Scratch scratch_;
  std::string model_ = scratch_.Write("net.onnx", ChainOf("Abs"));
  std::string tokens_ =
      scratch_.Write("tokens", "# Ours\r\nread-only ide " + kReader + "\r\n\nread-write  ci\t" + kWriter);
};

TEST_F(Guarded, EveryMethodButHealthNeedsAToken) {
  Daemon daemon({"--store", Path("store"), "--tokens", tokens_});
  const auto channel = grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials());
  EXPECT_TRUE(IsServing(channel));
  for (const std::string& token : {std::string(), kReader + "0", kReader.substr(1)}) {
    EXPECT_EQ(MethodsThatGive(grpc::UNAUTHENTICATED, *channel, token), AllMethods());
  }
  const std::string service = "/oplens.v1.InspectorService/";
  EXPECT_EQ(
      MethodsThatGive(grpc::PERMISSION_DENIED, *channel, kReader),
      (std::vector{service + "GetTensor", service + "UploadModel", service + "NameModel", service + "DeleteModel"}));
  EXPECT_TRUE(MethodsThatGive(grpc::UNAUTHENTICATED, *channel, kReader).empty());
  EXPECT_TRUE(MethodsThatGive(grpc::PERMISSION_DENIED, *channel, kWriter).empty());

  const std::string log = daemon.Stop(SIGKILL).err;
  EXPECT_NE(log.find("caller=\"ci\""), std::string::npos);
  EXPECT_EQ(log.find("0123456789abcdef"), std::string::npos);
}

TEST_F(Guarded, AnEmptySettingIsAnError) {
  // With nothing to serve, a server that missed the fault would not start either, and would give another error.
  const auto start = [](std::vector<std::string> words, const std::vector<std::string>& environment = {}) {
    words.insert(words.begin(), Program("oplensd"));
    return Process(words, environment).Wait();
  };
  for (const std::string name : {"tokens", "tls-cert", "tls-key", "client-ca", "client-writer"}) {
    EXPECT_TRUE(Prints(start({"--" + name, ""}), 2, {name, "empty"}));
    EXPECT_TRUE(Prints(start({"--" + name + "=", "--insecure"}), 2, {name, "empty"}));
    for (const char* value : {" = \"\"", " =", " = []"}) {
      EXPECT_TRUE(Prints(start({"--config", scratch_.Write("conf", name + value)}), 2, {name})) << value;
    }
  }
  EXPECT_TRUE(Prints(start({"--config", ""}), 2, {"--config", "empty"}));
  EXPECT_TRUE(Prints(start({"--config", Path("none")}), 2, {"none"}));
  for (const std::string name : {"OPLENSD_TOKENS", "OPLENSD_TLS_CERT", "OPLENSD_TLS_KEY", "OPLENSD_CLIENT_CA"}) {
    EXPECT_TRUE(Prints(start({}, {name + "="}), 2, {name, "empty"}));
  }

  const Daemon daemon({"--root", scratch_.path()});
  for (const std::string name : {"OPLENS_TOKEN", "OPLENS_TLS_CA", "OPLENS_TLS_CERT", "OPLENS_TLS_KEY"}) {
    Process command({Program("oplens"), "backends", "--server", daemon.address()}, {name + "="});
    EXPECT_TRUE(Prints(command.Wait(), 2, {name, "empty"}));
  }
  EXPECT_TRUE(
      Prints(Ask(daemon, {"backends", "--tls-ca", scratch_.Write("blank", "\n")}), 2, {"blank: the file is empty"}));
}

TEST_F(Guarded, ReflectionDescribesTheServiceToAReader) {
  const Daemon daemon({"--store", Path("store"), "--tokens", tokens_});
  const auto channel = grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials());
  grpc::reflection::v1alpha::ServerReflectionRequest request;
  grpc::reflection::v1alpha::ServerReflectionResponse reply;
  request.set_list_services("");
  ASSERT_TRUE(CallByPath(*channel, kReflection, kReader, request, reply).ok());
  const auto services = reply.list_services_response().service();
  EXPECT_EQ(services.size(), 4);
  for (const auto& service : services) {
    request.set_file_containing_symbol(service.name());
    ASSERT_TRUE(CallByPath(*channel, kReflection, kReader, request, reply).ok());
    EXPECT_GT(reply.file_descriptor_response().file_descriptor_proto_size(), 0) << service.name();
  }
}

TEST_F(Guarded, AReaderMayAskAboutALocalFileThatIsStoredAlready) {
  const Daemon daemon({"--store", Path("store"), "--tokens", tokens_});
  const std::string reader = scratch_.Write("reader", kReader + "\n");
  EXPECT_TRUE(Prints(Ask(daemon, {"nodes", model_}), 2, {"needs a token"}));
  EXPECT_TRUE(Prints(Ask(daemon, {"push", model_, "--token-file", reader}), 2, {"cannot upload", "read-only"}));
  Process push({Program("oplens"), "push", model_, "--server", daemon.address()}, {"OPLENS_TOKEN=" + kWriter});
  EXPECT_TRUE(Prints(push.Wait(), 0, {"uploaded"}));
  EXPECT_TRUE(Prints(Ask(daemon, {"nodes", model_, "--token-file", reader}), 0, {"Abs"}));
}

TEST_F(Guarded, TlsWithTokensAndCertificates) {
  Certify("ca");
  Certify("stranger");
  for (const char* name : {"server", "ci", "ide"}) Certify(name, "ca");
  const Daemon daemon({"--store", Path("store"), "--tokens", tokens_, "--tls-cert", Path("server.pem"), "--tls-key",
                       Path("server.key"), "--client-ca", Path("ca.pem"), "--client-writer", "ci"});
  const auto push_as = [&](const std::string& name) {
    return Ask(daemon, {"push", model_, "net", "--tls-ca", Path("ca.pem"), "--tls-cert", Path(name + ".pem"),
                        "--tls-key", Path(name + ".key")});
  };
  EXPECT_TRUE(Prints(push_as("ide"), 2, {"read-only"}));
  EXPECT_TRUE(Prints(push_as("ci"), 0, {"uploaded"}));

  const std::string authority = ReadFile(Path("ca.pem"));
  const auto anonymous = grpc::CreateChannel(daemon.address(), grpc::SslCredentials({authority}));
  EXPECT_TRUE(IsServing(anonymous));
  EXPECT_EQ(MethodsThatGive(grpc::UNAUTHENTICATED, *anonymous, ""), AllMethods());

  const auto answers = [&](const std::string& token, std::optional<TlsOptions> tls) {
    return FirstOp(Client::Connect(daemon.address(), {.retries = 0, .token = token, .tls = std::move(tls)}), "net")
        .ok();
  };
  const std::string stranger = ReadFile(Path("stranger.pem"));
  EXPECT_TRUE(answers(kReader, TlsOptions{authority}));
  EXPECT_FALSE(answers(kReader, std::nullopt));
  EXPECT_FALSE(answers(kReader, TlsOptions{stranger}));
  EXPECT_FALSE(answers("", TlsOptions{authority, stranger, ReadFile(Path("stranger.key"))}));
}

TEST_F(Guarded, ABadTokenFileIsRefusedWithoutBeingQuoted) {
  for (const std::string& text :
       {kReader, "admin ci " + kReader, std::string("read-only ci 0123456789"), std::string("# None"),
        absl::StrCat("read-only a ", kReader, "\nread-write b ", kReader)}) {
    const Finished finished = Process({Program("oplensd"), "--listen", "127.0.0.1:0", "--store", Path("store"),
                                       "--tokens", scratch_.Write("bad", text)})
                                  .Wait();
    EXPECT_TRUE(Prints(finished, 2, {"bad: "})) << text;
    EXPECT_EQ(finished.err.find("0123456789"), std::string::npos);
  }
}

// Checks the options alone: nothing listens.
TEST(Exposure, BeyondLoopbackItTakesTlsAndAuthenticationOrAFlag) {
  DaemonOptions options{.listen = "0.0.0.0:50051", .store = "store"};
  for (const AccessOptions& access : {AccessOptions{}, {.tokens = "t"}, {.tls_cert = "c", .tls_key = "k"}}) {
    options.access = access;
    EXPECT_TRUE(Fails(options.Check(), kInvalidArgument, "--insecure"));
  }
  options.access.tokens = "t";
  EXPECT_TRUE(options.Check().ok());
  options.access = {};
  options.insecure = true;
  EXPECT_TRUE(options.Check().ok());
  options.metrics = "0.0.0.0:9090";
  EXPECT_TRUE(Fails(options.Check(), kInvalidArgument, "--insecure-metrics"));
}

TEST(Exposure, KnowsLoopbackAddresses) {
  for (const char* address : {"127.0.0.1:1", "127.9.0.1:1", "[::1]:1", "localhost:1"}) {
    EXPECT_TRUE(Must(HostPort::Parse(address)).IsLoopback()) << address;
  }
  for (const char* address : {"0.0.0.0:1", "[::]:1", ":1", "127.0.0.1.example:1", "localhost.example:1", "::1:1"}) {
    EXPECT_FALSE(Must(HostPort::Parse(address)).IsLoopback()) << address;
  }
}

// The client cannot tell that this spelling is loopback, yet a lapse would reach only the test's own server.
TEST_F(Guarded, TheClientSendsNoTokenInClearUnlessItKnowsTheAddressIsLoopback) {
  Daemon daemon({"--store", Path("store"), "--tokens", tokens_});
  const Client client = Client::Connect("ipv4:" + daemon.address(), {.token = kReader});
  EXPECT_TRUE(Fails(FirstOp(client, "net").status(), kFailedPrecondition, "in clear"));
  EXPECT_EQ(daemon.Stop(SIGKILL).err.find("GetNode"), std::string::npos);
}

}  // namespace
}  // namespace oplens::test
