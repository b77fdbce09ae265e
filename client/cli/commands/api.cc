#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <poll.h>
#include <unistd.h>

#include <iostream>
#include <thread>

#include "client/cli/backend_argument.h"
#include "client/cli/local_files.h"
#include "client/cli/model_fields.h"
#include "client/cli/policy_argument.h"
#include "core/base/file.h"
#include "server/local/model_files.h"
#include "server/service/wire_json.h"

namespace oplens::cli {
namespace {

using google::protobuf::Message;

// As on the command line, a backend may be a file here, and so may a policy that is given only by its name.
absl::Status AddLocalSettings(Message& request) {
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  const auto field = [&](const char* name) { return request.GetDescriptor()->FindFieldByName(name); };
  if (const auto *backend = field("backend"), *profile = field("profile");
      backend && profile && !reflection.HasField(request, profile)) {
    v1::CheckSupportRequest chosen;
    OPLENS_RETURN_IF_ERROR(SetBackend(reflection.GetString(request, backend), chosen));
    reflection.SetString(&request, backend, chosen.backend());
    if (chosen.has_profile()) reflection.MutableMessage(&request, profile)->CopyFrom(chosen.profile());
  }
  if (const auto *backends = field("backends"), *profiles = field("profiles");
      backends && profiles && reflection.FieldSize(request, profiles) == 0) {
    for (int i = 0; i < reflection.FieldSize(request, backends); ++i) {
      OPLENS_TRY(files, ReadProfileFiles(reflection.GetRepeatedString(request, backends, i)));
      for (const v1::ProfileFile& file : files) reflection.AddMessage(&request, profiles)->CopyFrom(file);
    }
  }
  auto* check = google::protobuf::DynamicCastToGenerated<v1::CheckModelRequest>(&request);
  if (!check || check->policy_name().empty() || !check->policy().empty()) return absl::OkStatus();
  OPLENS_TRY(policy, PolicyFile::Read(check->policy_name()));
  return policy.AddTo(check->model(), *check);
}

class ApiCommand final : public Command {
  Usage Describe() override {
    return {"api",
            "Call the API: read lines of METHOD JSON, and answer each with a line of `reply JSON` or `error JSON`",
            {},
            {"api <<<'GetNode {\"model\": \"net.onnx\", \"node\": \"0:3\"}'"}};
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
      const std::pair<string_view, string_view> words =
          absl::StrSplit(absl::StripAsciiWhitespace(line), absl::MaxSplits(' ', 1));
      if (words.first.empty()) continue;
      const absl::Status status = Answer(session, words.first, words.second.empty() ? "{}" : words.second);
      if (!status.ok()) {
        v1::Error error = ToError(status);
        error.set_message(ToUtf8(session.InUsersWords(status)));
        Print(session, "error", error);
      }
    }
    return ExitStatus::kAnswer;
  }

  static bool Print(Session& session, const char* kind, const Message& message) {
    WriteJson(session.out().Write(kind).Write(" "), message);
    return session.out().Flush();
  }

  // The process ends when its output is closed, since the caller may be gone long before the model next changes.
  static absl::Status Watch(Session& session, const v1::WatchModelRequest& request) {
    std::thread([] {
      pollfd closed{STDOUT_FILENO, 0, 0};
      while (poll(&closed, 1, -1) <= 0) continue;
      _exit(0);
    }).detach();
    return session.Watch(request.model(),
                         [&](const v1::WatchModelResponse& state) { return Print(session, "reply", state); });
  }

  // The header names one file, which is sent with its side files.
  static absl::Status Push(Session& session, const v1::UploadHeader& header) {
    OPLENS_RETURN_IF_ERROR(RequireServer(session));
    if (header.files_size() != 1) return absl::InvalidArgumentError("give the model's path as the header's only file");
    OPLENS_TRY(reply, PushLocalModel(session.client(), header.files(0).path(), header.name()));
    Print(session, "reply", reply);
    return absl::OkStatus();
  }

  absl::Status Answer(Session& session, string_view name, string_view json) {
    const MethodInfo* method = MethodInfo::Find(name);
    if (!method) return absl::UnimplementedError(absl::StrCat("no method \"", name, "\""));
    const std::unique_ptr<Message> request(method->request.New());
    OPLENS_RETURN_IF_ERROR(wire_json::Parse(json, *request));
    if (name == "WatchModel") return Watch(session, static_cast<v1::WatchModelRequest&>(*request));
    if (name == "UploadModel") return Push(session, static_cast<v1::UploadModelRequest&>(*request).header());
    if (IsQuestion(*method)) {
      OPLENS_RETURN_IF_ERROR(AddLocalSettings(*request));
      OPLENS_RETURN_IF_ERROR(RenameModels(*request, [&](const std::string& model) { return NameFor(session, model); }));
    }
    OPLENS_TRY(reply, session.client().CallSerialized(*method, *request));
    std::string text = "reply ";
    OPLENS_RETURN_IF_ERROR(wire_json::Append(text, *method->reply.GetDescriptor(), reply));
    session.out().buffer() = std::move(text);
    session.out().EndLine().Flush();
    return absl::OkStatus();
  }

  // Finding out what a server calls a model takes calls of its own, so it is done again only if the file here changes.
  absl::StatusOr<std::string> NameFor(Session& session, const std::string& model) {
    constexpr size_t kMostKept = 4096;
    if (!session.is_remote()) return model;
    const std::optional<FileStamp> stamp = FileStamp::Of(WithoutMember(model));
    if (const auto known = names_.find(model); known != names_.end() && known->second.first == stamp)
      return known->second.second;
    OPLENS_TRY(name, session.ModelName(model));
    if (names_.size() == kMostKept) names_.clear();
    names_[model] = {stamp, name};
    return name;
  }

  std::map<std::string, std::pair<std::optional<FileStamp>, std::string>> names_;
};

}  // namespace

std::unique_ptr<Command> MakeApiCommand() { return std::make_unique<ApiCommand>(); }

}  // namespace oplens::cli
