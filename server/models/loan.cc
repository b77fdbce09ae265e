#include "server/models/loan.h"

#include <absl/container/flat_hash_map.h>
#include <unistd.h>

#include <cstring>

namespace oplens {

class Loan::Files final : public ReadHook {
 public:
  struct Part {
    uint64_t size = 0;
    absl::node_hash_map<uint64_t, std::array<char, ByteSet::kPageBytes>> pages;
    ByteSet sent;
    ByteSet sent_or_blank;
    ByteSet missed;
  };

  absl::Status Read(const File& file, uint64_t offset, std::span<char> out, ReadPurpose purpose) override {
    const auto position = by_path.find(file.path().native());
    if (position == by_path.end()) return absl::NotFoundError("no such file");
    Part& part = parts[position->second];
    const ByteRange range{offset, out.size()};
    if (!(purpose == ReadPurpose::kStructure ? part.sent_or_blank : part.sent).Contains(range)) {
      const std::lock_guard lock(missed_mutex);
      part.missed.Add(range);
      return absl::FailedPreconditionError("the client has not sent these bytes");
    }
    ForEachPagePart(range, [&](uint64_t page, uint64_t start, uint64_t size) {
      std::memcpy(out.data(), part.pages.at(page).data() + start, size);
      out = out.subspan(size);
    });
    return absl::OkStatus();
  }

  std::vector<Part> parts;
  absl::flat_hash_map<std::string, size_t> by_path;
  std::mutex missed_mutex;  // One question may read on several threads.
};

struct Loan::Lent {
  Location location;
  uint64_t version = 0;
  std::shared_ptr<Files> files = std::make_shared<Files>();
  std::map<InputShapes, std::shared_ptr<const LoadedModel>> loaded;
};

Loan::Loan(Resources& resources) : resources_(resources) {}

Loan::~Loan() {
  models_.clear();
  resources_.lent_bytes -= charged_bytes_;
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

absl::Status Loan::Charge(uint64_t bytes) {
  charged_bytes_ += bytes;
  const uint64_t most = resources_.models.memory().bytes() / 2;
  const uint64_t lent = resources_.lent_bytes += bytes;
  if (lent <= most || most == 0) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the server holds at most ", most, " bytes of lent models, half its memory budget; push the model"));
}

absl::Status Loan::Announce(const std::string& name, std::vector<AnnouncedFile> files, const std::string& member,
                            uint64_t version) {
  constexpr size_t kMostModels = 32;
  constexpr uint64_t kMostBytes = uint64_t{1} << 40;
  constexpr uint64_t kBytesPerFile = 4096;
  if (name.empty() || models_.contains(name)) return absl::InvalidArgumentError("a lent model needs a name of its own");
  if (models_.size() == kMostModels) {
    return absl::ResourceExhaustedError(absl::StrCat("a stream may lend at most ", kMostModels, " models"));
  }
  OPLENS_RETURN_IF_ERROR(StoreRecord::Of(files, kMostBytes).status());
  OPLENS_RETURN_IF_ERROR(Charge(kBytesPerFile * files.size()));
  const auto no_room = [](int number) {
    return absl::FailedPreconditionError(
        absl::StrCat("the server cannot use its temporary folder: ", std::generic_category().message(number)));
  };
  std::error_code error;
  if (folder_.empty()) {
    std::string pattern = std::filesystem::temp_directory_path(error) / "oplens-loan-XXXXXX";
    if (error || !mkdtemp(pattern.data())) return no_room(error ? error.value() : errno);
    folder_ = std::filesystem::canonical(pattern, error);
  }
  const std::filesystem::path folder = folder_ / absl::StrCat(models_.size());
  auto lent = std::make_unique<Lent>();
  lent->location = {absl::StrCat((folder / kMainFileName).native(), member.empty() ? "" : "#", member), true, name};
  lent->version = version;
  files.front().path = kMainFileName;
  for (const AnnouncedFile& file : files) {
    const std::filesystem::path path = folder / file.path;
    std::filesystem::create_directories(path.parent_path(), error);
    if (error || !Descriptor::Create(path).ok() || truncate(path.c_str(), static_cast<off_t>(file.bytes)) != 0) {
      return no_room(error ? error.value() : errno);
    }
    lent->files->by_path[path.native()] = lent->files->parts.size();
    lent->files->parts.emplace_back().size = file.bytes;
  }
  models_[name] = std::move(lent);
  return absl::OkStatus();
}

absl::Status Loan::Add(const std::string& name, size_t file, std::span<const ByteRange> ranges,
                       std::optional<string_view> data) {
  constexpr uint64_t kBytesPerPage = ByteSet::kPageBytes * 11 / 8;  // With its bits in three sets.
  const auto lent = models_.find(name);
  if (lent == models_.end() || file >= lent->second->files->parts.size()) {
    return absl::InvalidArgumentError("the ranges are of a file that was not announced");
  }
  Files::Part& part = lent->second->files->parts[file];
  for (const ByteRange& range : ranges) {
    if (!range.Within(part.size) || (data && range.size > data->size())) {
      return absl::InvalidArgumentError("the ranges must lie inside the file, and come with all their bytes");
    }
    OPLENS_RETURN_IF_ERROR(CatchStatus([&] {
      ForEachPagePart(range, [&](uint64_t number, uint64_t start, uint64_t size) {
        const auto [page, is_new] = part.pages.try_emplace(number);
        if (absl::Status room = is_new ? Charge(kBytesPerPage) : absl::OkStatus(); !room.ok()) throw StatusError(room);
        if (data) data->remove_prefix(data->copy(page->second.data() + start, size));
      });
      return absl::OkStatus();
    }));
    part.sent_or_blank.Add(range);
    if (data) part.sent.Add(range);
  }
  return absl::OkStatus();
}

const Location* Loan::Find(const std::string& name) const {
  const auto lent = models_.find(name);
  return lent == models_.end() ? nullptr : &lent->second->location;
}

absl::StatusOr<std::shared_ptr<const LoadedModel>> Loan::Open(const std::string& name, const InputShapes& input_shapes,
                                                              const Interrupt& interrupt) {
  constexpr size_t kMostShapes = 4;
  Lent& lent = *models_.at(name);
  if (const auto loaded = lent.loaded.find(input_shapes); loaded != lent.loaded.end()) return loaded->second;
  OPLENS_TRY(model, resources_.models.Read(lent.location, input_shapes, interrupt, lent.files));
  if (lent.loaded.size() == kMostShapes) lent.loaded.clear();
  // The cache cannot evict it, so it counts as a part of the loan.
  const uint64_t bytes = model->bytes();
  const auto release = [this, bytes](const LoadedModel* loaded) {
    delete loaded;
    charged_bytes_ -= bytes;
    resources_.lent_bytes -= bytes;
  };
  std::shared_ptr<const LoadedModel> loaded(new LoadedModel(std::move(model), lent.version), release);
  OPLENS_RETURN_IF_ERROR(Charge(bytes));
  return lent.loaded[input_shapes] = std::move(loaded);
}

std::vector<Loan::Missing> Loan::TakeMissing() {
  std::vector<Missing> missing;
  for (const auto& [name, lent] : models_) {
    for (size_t file = 0; file < lent->files->parts.size(); ++file) {
      std::vector<ByteRange> ranges = std::exchange(lent->files->parts[file].missed, {}).Ranges();
      if (!ranges.empty()) missing.push_back({name, file, std::move(ranges)});
    }
  }
  // What was worked out without those bytes is cached with one model or another.
  if (!missing.empty()) {
    for (const auto& [name, lent] : models_) lent->loaded.clear();
  }
  return missing;
}

}  // namespace oplens
