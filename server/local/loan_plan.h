#pragma once

#include "server/models/byte_set.h"

namespace oplens {

class Model;

// Which bytes of a model on this machine a server may have. It lists what may go, so that what nobody thought of stays
// here: the bytes that the reader uses, and the constants that are not weights.
class LoanPlan {
 public:
  struct PlannedFile {
    std::filesystem::path path;
    std::string name;  // From the main file's folder.
    FileStamp stamp;
    std::vector<ByteRange> sent;   // The graph, with the constants that nearly every question reads.
    std::vector<ByteRange> blank;  // Weights that the reader only looks past.
    ByteSet on_request;
  };

  // `with_weights` lends all that the model uses.
  static absl::StatusOr<LoanPlan> Read(const std::string& argument, bool with_weights);

  // False if its graph cannot be read without reading weights too, as in a text file or an archive.
  bool can_be_lent() const { return can_be_lent_; }
  // The main file first.
  const std::vector<PlannedFile>& files() const { return files_; }
  // As a service on this machine would have it.
  uint64_t Version() const;
  bool Changed() const;

 private:
  class Recorder;

  absl::Status ListFiles();
  void ChooseRanges(Recorder& recorder);

  std::shared_ptr<const Model> model_;
  std::vector<PlannedFile> files_;
  bool can_be_lent_ = true;
};

}  // namespace oplens
