#include "core/readers/tensorflow/origins.h"

#include <absl/strings/str_split.h>

#include "core/readers/tensorflow/conventions.h"

namespace oplens::tensorflow {
namespace {

constexpr const char* kDebugFileLocation = "debug/saved_model_debug_info.pb";

uint64_t Fixed64(const ProtoReader& field) { return std::bit_cast<uint64_t>(field.Double()); }

uint64_t Fixed64In(const ProtoReader& message, uint32_t field) {
  uint64_t number = 0;
  ForEach(message, field, [&](const ProtoReader& at) { number = Fixed64(at); });
  return number;
}

}  // namespace

void OriginReader::AddDebugFile() {
  FileSet& files = context_.builder.files();
  if (!files.HasSideFile(std::string(kDebugFileLocation))) return;
  const FileId id = files.AddWholeSideFile(kDebugFileLocation);
  const FileSet::SideFile& file = files.side_file(id);
  if (!file.status.ok() || !file.stamp) return;  // The list of side files says why.
  const absl::Status status = CatchStatus([&] {
    context_.builder.Spend(file.stamp->size);
    debug_file_.resize(file.stamp->size);
    OPLENS_RETURN_IF_ERROR(files.Read(id, 0, debug_file_));
    FileImage image(debug_file_);
    AddDebugInfo(image, {0, image.size()});
    return absl::OkStatus();
  });
  if (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) throw StatusError(status);
  if (!status.ok()) context_.Warn(absl::StrCat(kDebugFileLocation, ": ", status.message()));
}

void OriginReader::AddDebugInfo(FileImage& image, ByteRange range) {
  const ProtoReader debug_info(image, range);
  files_.clear();
  frames_.clear();
  ForEach(debug_info, kDebugFile, [&](const ProtoReader& file) {
    files_.push_back({context_.builder.Intern(file.String()), IsFrameworkFile(file.String())});
  });
  const auto for_each_entry = [&](uint32_t field, auto visit) {
    ForEach(debug_info, field, [&](const ProtoReader& entry) { visit(entry.Message()); });
  };
  // Newer releases share frames and traces through ids; older ones spell out each node's trace.
  for_each_entry(kDebugFrameById, [&](const ProtoReader& entry) {
    frames_[Fixed64In(entry, kMapKey)] = ReadFrame(Child(entry, kMapValue));
  });
  absl::flat_hash_map<uint64_t, Place> traces;
  for_each_entry(kDebugTraceById, [&](const ProtoReader& entry) {
    traces[Fixed64In(entry, kMapKey)] = ReadTrace(Child(entry, kMapValue));
  });
  for_each_entry(kDebugTraceId, [&](const ProtoReader& entry) {
    AddPlace(StringIn(entry, kMapKey), traces[Fixed64In(entry, kMapValue)]);
  });
  for_each_entry(kDebugTrace, [&](const ProtoReader& entry) {
    AddPlace(StringIn(entry, kMapKey), ReadTrace(Child(entry, kMapValue)));
  });
}

// `key` is "node@function", "node@" or "node".
void OriginReader::AddPlace(string_view key, const Place& place) {
  const Key halves = absl::StrSplit(key, absl::MaxSplits('@', 1));
  if (place.file.path != kEmptyString) places_[halves] = place;
}

OriginReader::Place OriginReader::ReadFrame(const ProtoReader& frame) const {
  const auto file = static_cast<uint64_t>(IntIn(frame, kFrameFile));
  if (file >= files_.size()) return {};
  return {files_[file], static_cast<uint32_t>(std::clamp<int64_t>(IntIn(frame, kFrameLine), 0, INT32_MAX))};
}

// The innermost frame of the author's own code, or else the innermost of all.
OriginReader::Place OriginReader::ReadTrace(ProtoReader trace) const {
  std::vector<Place> inner_first, by_id;
  const auto add_id = [&](uint64_t id) {
    if (const auto frame = frames_.find(id); frame != frames_.end()) by_id.push_back(frame->second);
  };
  while (trace.Next()) {
    if (trace.field() == kTraceFrame) inner_first.push_back(ReadFrame(trace.Message()));
    if (trace.field() != kTraceFrameId) continue;
    if (!trace.is_bytes()) {
      add_id(Fixed64(trace));
      continue;
    }
    uint64_t id = 0;
    for (string_view ids = trace.String(); ids.size() >= sizeof id; ids.remove_prefix(sizeof id)) {
      std::memcpy(&id, ids.data(), sizeof id);
      add_id(id);
    }
  }
  inner_first.insert(inner_first.end(), by_id.rbegin(), by_id.rend());  // Ids run from the outermost frame inwards.
  const auto own = std::ranges::find_if(inner_first, [](const Place& place) { return !place.file.is_framework; });
  if (own != inner_first.end()) return *own;
  return inner_first.empty() ? Place{} : inner_first.front();
}

OriginId OriginReader::ReadRecorded(string_view node, string_view function, ByteRange recorded) {
  std::vector<string_view> nodes, functions;
  for (ProtoReader field(context_.window, recorded); field.Next();) {
    if (field.field() == kOriginNode) nodes.push_back(field.String());
    if (field.field() == kOriginFunction) functions.push_back(field.String());
  }
  // A node that replaced nothing is its own source, which is worth saying when the file knows its line.
  if (nodes.empty()) return places_.contains(Key{node, function}) ? SingleOrigin({node, function}) : kNoOrigin;
  std::vector<OriginId> members;
  members.reserve(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    members.push_back(SingleOrigin({nodes[i], i < functions.size() ? functions[i] : string_view()}));
  }
  return *context_.builder.origins().Composite(members);
}

OriginId OriginReader::SingleOrigin(const Key& key) {
  const auto [single, is_new] = singles_.try_emplace({std::string(key.first), std::string(key.second)});
  if (!is_new) return single->second;
  ModelBuilder& builder = context_.builder;
  builder.Spend(sizeof(Source) + sizeof(Key));
  Source source{.id = static_cast<uint32_t>(builder.origins().sources().size()), .name = builder.AddString(key.first)};
  if (const auto place = places_.find(key); place != places_.end()) {
    source.file = place->second.file.path;
    source.line = place->second.line;
  }
  return single->second = builder.origins().Single(source);
}

}  // namespace oplens::tensorflow
