#pragma once

#include "client/cli/session.h"

namespace oplens::cli {

// MODEL, --input-shape and --source, as most commands take them.
class ModelArgument {
 public:
  Parameter Path() {
    return {"MODEL", "", "A model file, ARCHIVE#MEMBER, or - for stdin", &path_, Parameter::kRequired};
  }
  Parameter Shapes() {
    return {"--input-shape", "NAME=1,3,224,224", "Fix the sizes of a dynamic input; repeat for more", &shapes_};
  }

  Parameter Sources() {
    return {"--source", "FILE", "A file that the model was made from; repeat for a chain, oldest first", &sources_};
  }

  bool has_sources() const { return !sources_.empty(); }
  const std::string& path() const { return path_; }

  // A request of any kind, about this model.
  template <typename Request>
  absl::StatusOr<Request> NewRequest(Session& session) const {
    return NewRequest<Request>(session, path_);
  }
  // The same about another, for a command that takes several.
  template <typename Request>
  absl::StatusOr<Request> NewRequest(Session& session, const std::string& model) const {
    Request request;
    OPLENS_TRY(name, session.ModelName(model));
    request.set_model(name);
    if constexpr (requires { request.input_shapes(); }) {
      for (const std::string& shape : shapes_) OPLENS_RETURN_IF_ERROR(ParseShape(shape, *request.add_input_shapes()));
    }
    if constexpr (requires { request.sources(); }) {
      for (const std::string& path : sources_) {
        OPLENS_TRY(source, session.ModelName(path));
        request.add_sources(source);
      }
      // The reply with origins says so itself.
      if (!std::is_same_v<Request, v1::ListOriginsRequest>) WarnOfUnrelatedSources(session, name, request.sources());
    }
    return request;
  }

 private:
  void WarnOfUnrelatedSources(Session& session, const std::string& model,
                              const google::protobuf::RepeatedPtrField<std::string>& sources) const;
  static absl::Status ParseShape(string_view text, v1::InputShape& shape);

  std::string path_;
  std::vector<std::string> shapes_;
  std::vector<std::string> sources_;
};

}  // namespace oplens::cli
