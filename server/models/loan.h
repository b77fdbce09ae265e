#pragma once

#include <map>

#include "server/models/byte_set.h"
#include "server/models/resources.h"
#include "server/store/upload.h"

namespace oplens {

// The models that one client lends for the length of a stream: those of their bytes that it has sent, in memory. The
// readers need paths and sizes, so each file has an empty stand-in in a temporary folder. Not thread-safe.
class Loan {
 public:
  // Bytes that were read, but that the client has not sent.
  struct Missing {
    std::string model;
    size_t file;
    std::vector<ByteRange> ranges;
  };

  explicit Loan(Resources& resources);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  absl::Status Announce(const std::string& name, std::vector<AnnouncedFile> files, const std::string& member,
                        uint64_t version);
  // `data` holds the ranges' bytes. Without it they are blank: a reader may look past them, but nothing may use them.
  absl::Status Add(const std::string& name, size_t file, std::span<const ByteRange> ranges,
                   std::optional<string_view> data);

  // Null if no lent model has this name.
  const Location* Find(const std::string& name) const;
  absl::StatusOr<std::shared_ptr<const LoadedModel>> Open(const std::string& name, const InputShapes& input_shapes,
                                                          const Interrupt& interrupt);
  // What was missed since the last call. An answer that was worked out meanwhile is void unless this is empty.
  std::vector<Missing> TakeMissing();

 private:
  class Files;
  struct Lent;

  absl::Status Charge(uint64_t bytes);

  Resources& resources_;
  std::filesystem::path folder_;  // Empty until the first model.
  std::map<std::string, std::unique_ptr<Lent>> models_;
  uint64_t charged_bytes_ = 0;
};

}  // namespace oplens
