#pragma once

#include "core/ir/model.h"
#include "oplens/lending.h"
#include "server/models/byte_set.h"

namespace oplens::cli {

// Which bytes of a model on this machine a server may have. It lists what may go, so that what nobody thought of stays
// here: the bytes that the reader uses, and the constants that are not weights.
class LentModel {
 public:
  // `with_weights` lends all that the model uses.
  static absl::StatusOr<LentModel> Read(const std::string& argument, bool with_weights);

  // False if its graph cannot be read without reading weights too, as in a text file or an archive.
  bool can_be_lent() const { return can_be_lent_; }
  bool Changed() const { return model_->files()->Changed(); }
  // What SendTo sends, as lines for the user.
  std::vector<std::string> Summary() const;

  // Announces it, and sends its graph with the constants that nearly every question reads.
  absl::Status SendTo(LendingStream& stream) const;
  bool MayAlsoSend(const v1::LentRanges& missing) const;
  absl::Status AlsoSend(const v1::LentRanges& missing, LendingStream& stream) const;

 private:
  class Recorder;
  struct Part {
    std::filesystem::path path;
    std::string name;  // From the main file's folder.
    FileStamp stamp;
    std::vector<ByteRange> sent;
    std::vector<ByteRange> blank;
    ByteSet on_request;
  };

  absl::Status ListParts();
  void ChooseRanges(Recorder& recorder);
  absl::Status Send(size_t part, std::span<const ByteRange> ranges, bool is_blank, LendingStream& stream,
                    absl::FunctionRef<void(uint64_t)> progress) const;

  std::string name_;
  std::shared_ptr<const Model> model_;
  std::vector<Part> parts_;  // The main file first.
  bool with_weights_ = false;
  bool can_be_lent_ = true;
};

}  // namespace oplens::cli
