#include <absl/strings/numbers.h>

#include "client/cli/backend_argument.h"
#include "client/cli/model_argument.h"

namespace oplens::cli {
namespace {

constexpr std::pair<string_view, v1::PictureFormat> kPictureFormats[] = {
    {"dot", v1::PICTURE_FORMAT_DOT},
    {"svg", v1::PICTURE_FORMAT_SVG},
    {"model-explorer", v1::PICTURE_FORMAT_MODEL_EXPLORER}};

absl::StatusOr<v1::PictureFormat> ParseFormat(string_view text) {
  for (const auto& [name, format] : kPictureFormats) {
    if (name == text) return format;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--format ", text, ": expected dot, svg, model-explorer or micro-resolver"));
}

absl::StatusOr<int32_t> ParseCount(string_view option, string_view text) {
  if (int32_t count = 0; absl::SimpleAtoi(text, &count) && count >= 0) return count;
  return absl::InvalidArgumentError(absl::StrCat(option, " ", text, ": expected a whole number"));
}

class ExportCommand final : public Command {
  Usage Describe() override {
    return {"export",
            "A picture of a model, a scope or a neighbourhood, or its op resolver, on standard output",
            {model_.Path(),
             {"MORE", "", "For micro-resolver, further models whose ops it registers too", &more_models_},
             {"--format", "dot|svg|model-explorer|micro-resolver", "The file format; dot if not given", &format_},
             {"--scope", "PATH", "Only this name scope or module", &scope_},
             {"--graph", "GRAPH", "Only this graph, by number or name", &graph_},
             {"--boxes", "N", "Open scopes, level by level, up to this many boxes; 300 if not given", &boxes_},
             {"--around", "NODE", "Only the neighbourhood of this node", &around_},
             {"--depth", "N", "With --around, how many edges to follow; 2 if not given", &depth_},
             {"--backend", "NAME|FILE", "Colour by this backend's verdicts", &backend_},
             {"--partitions", "", "With --backend, colour by partition", &partitions_},
             model_.Sources(),
             model_.Shapes()},
            {"export net.tflite --format svg --backend xnnpack > net.svg",
             "export net.onnx --format svg --scope encoder/layer.3 > layer.svg",
             "export net.onnx --around 0:17 --depth 3 | dot -Tpng > around.png",
             "export net.tflite --format model-explorer > net.json",
             "export wake.tflite command.tflite --format micro-resolver > model_ops.h"}};
  }

  absl::StatusOr<v1::ExportModelRequest> MakeRequest(Session& session) const {
    OPLENS_TRY(format, ParseFormat(format_));
    OPLENS_TRY(request, model_.NewRequest<v1::ExportModelRequest>(session));
    request.set_format(format);
    request.mutable_choice()->set_scope(scope_);
    request.mutable_choice()->set_graph(graph_);
    request.set_node(around_);
    if (!boxes_.empty()) {
      OPLENS_TRY(boxes, ParseCount("--boxes", boxes_));
      request.mutable_choice()->set_fill(boxes);
    }
    if (!depth_.empty()) {
      OPLENS_TRY(depth, ParseCount("--depth", depth_));
      request.set_depth(depth);
    }
    if (partitions_) request.set_coloring(v1::COLORING_PARTITIONS);
    OPLENS_RETURN_IF_ERROR(SetBackend(backend_, request));
    return request;
  }

  absl::Status WriteResolver(Session& session) const {
    if (!(scope_ + graph_ + boxes_ + around_ + depth_).empty() || partitions_) {
      return absl::InvalidArgumentError("micro-resolver is for whole models, and takes none of a picture's options");
    }
    v1::ExportResolverRequest request;
    request.set_backend(backend_);
    std::vector<std::string> paths = {model_.path()};
    paths.insert(paths.end(), more_models_.begin(), more_models_.end());
    for (const std::string& path : paths) {
      OPLENS_TRY(name, session.ModelName(path));
      request.add_models(name);
    }
    return session.Show(request, [&](const v1::ExportResolverResponse& reply) {
      session.out().buffer() += reply.code();
      for (const std::string& op : reply.custom_ops()) {
        Terminal(stderr).Line("oplens: the firmware must supply the custom op " + op, Style::kWarning).Flush();
      }
    });
  }

  absl::StatusOr<ExitStatus> Run(Session& session) override {
    if (format_ == "micro-resolver") return Answered(WriteResolver(session));
    if (!more_models_.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("unexpected argument \"", more_models_[0], "\": only micro-resolver takes several models"));
    }
    OPLENS_TRY(request, MakeRequest(session));
    return Answered(session.ShowPages(request, [&](const v1::ExportModelResponse& page) {
      for (const std::string& chunk : page.chunks()) session.out().buffer() += chunk;
      session.out().FlushIfFull();
      if (page.truncated() && page.next_page_token().empty()) {
        Terminal(stderr).Line("oplens: too much to draw, so some of it is left out", Style::kWarning).Flush();
      }
    }));
  }

  ModelArgument model_;
  std::vector<std::string> more_models_;
  std::string format_ = "dot";
  std::string scope_;
  std::string graph_;
  std::string boxes_;
  std::string around_;
  std::string depth_;
  std::string backend_;
  bool partitions_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace oplens::cli
