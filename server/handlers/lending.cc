#include "oplens/errors.h"
#include "oplens/v1/lending.pb.h"
#include "server/handlers/handlers.h"
#include "server/models/loan.h"

namespace oplens::handlers {
namespace {

absl::Status AnnounceTo(Loan& loan, const v1::LentModel& model) {
  std::vector<AnnouncedFile> files;
  for (const v1::UploadFile& file : model.files()) files.push_back({file.path(), static_cast<uint64_t>(file.bytes())});
  return loan.Announce(model.name(), std::move(files), model.member(), model.version());
}

absl::Status AddTo(Loan& loan, const v1::LentRanges& sent) {
  if (sent.offsets_size() != sent.sizes_size()) return absl::InvalidArgumentError("each offset needs a size");
  std::vector<ByteRange> ranges;
  ranges.reserve(sent.offsets_size());
  for (int i = 0; i < sent.offsets_size(); ++i) {
    ranges.push_back({static_cast<uint64_t>(sent.offsets(i)), static_cast<uint64_t>(sent.sizes(i))});
  }
  return loan.Add(sent.model(), sent.file(), ranges,
                  sent.blank() ? std::nullopt : std::optional<string_view>(sent.data()));
}

// As many as fit in a reply; asking again gives the rest.
void DescribeMissing(std::span<const Loan::Missing> missing, v1::LendModelsResponse& out) {
  constexpr size_t kMostBytes = 2 << 20;
  constexpr size_t kBytesPerRange = 20;
  size_t bytes = 0;
  for (const auto& [model, file, ranges] : missing) {
    v1::LentRanges& described = *out.add_missing();
    described.set_model(model);
    described.set_file(static_cast<int32_t>(file));
    bytes += model.size();
    for (const ByteRange& range : ranges) {
      described.add_offsets(static_cast<int64_t>(range.offset));
      described.add_sizes(static_cast<int64_t>(range.size));
      bytes += kBytesPerRange;
      if (bytes > kMostBytes) return;
    }
  }
}

}  // namespace

absl::Status LendModels(Call& call, absl::FunctionRef<bool(v1::LendModelsRequest&)> receive,
                        absl::FunctionRef<bool(const v1::LendModelsResponse&)> send, Ask ask) {
  const auto permit = call.resources().watches.Take();
  OPLENS_RETURN_IF_ERROR(permit.status());
  Loan loan(call.resources());
  for (v1::LendModelsRequest step; receive(step);) {
    if (step.has_model()) OPLENS_RETURN_IF_ERROR(About(step.model().name(), AnnounceTo(loan, step.model())));
    if (step.has_ranges()) OPLENS_RETURN_IF_ERROR(About(step.ranges().model(), AddTo(loan, step.ranges())));
    if (!step.has_question()) continue;
    absl::StatusOr<std::string> reply = ask(step.question(), loan);
    v1::LendModelsResponse response;
    if (const std::vector<Loan::Missing> missing = loan.TakeMissing(); !missing.empty()) {
      DescribeMissing(missing, response);
    } else if (reply.ok()) {
      response.set_reply(*std::move(reply));
    } else {
      *response.mutable_error() = ToError(reply.status());
    }
    if (!send(response)) break;
  }
  return absl::OkStatus();
}

}  // namespace oplens::handlers
