#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/readers/tflite/metadata.h"

// LiteRT's converter can record the MLIR location of each operator. Locations link to one another and are shared, so
// they are put in order once, and every later step is one pass over that order.
namespace oplens::tflite {
namespace {

// Fields of the root, of its conversion record, and of the record's subgraphs and operators.
constexpr FieldId kRecordMembers = 0, kRecords = 1;
constexpr FieldId kSubgraphs = 0, kAttributeMembers = 1, kAttributes = 2;
constexpr FieldId kOperators = 0;
constexpr FieldId kAttributeIndices = 0;
// Members of the unions of records and of attributes.
constexpr uint8_t kConversionRecord = 1;
constexpr uint8_t kLocationAttribute = 1;

enum class Kind : uint8_t { kNone, kCallSite, kFile, kFused, kName, kOpaque };

struct Place {
  StringId file = kEmptyString;
  uint32_t line = 0;

  explicit operator bool() const { return file != kEmptyString; }
};

struct Location {
  Kind kind = Kind::kNone;
  string_view name;             // Empty unless it names a source.
  std::vector<uint32_t> links;  // For a call site, the callee and then the caller.
  Place place;
  bool is_needed = false;
  OriginId origin = kNoOrigin;

  // The links that lead to sources. What lies behind a caller or a name is the stack that the source was made on.
  std::span<const uint32_t> parts() const {
    return std::span(links).first(!name.empty() ? 0 : kind == Kind::kCallSite ? 1 : links.size());
  }
};

// TensorFlow writes a node inside a function as `node@function`, and PyTorch's exporter ends a name with `;`.
string_view SourceName(string_view name) { return absl::StripSuffix(name.substr(0, name.find('@')), ";"); }

class DebugReader {
 public:
  DebugReader(const ModelFile& file, const Table& record) : file_(file), builder_(file.builder), record_(record) {}

  void Read() {
    ReadLocations();
    for (const GraphId graph : builder_.model().graphs()) LinkNodes(graph);
    const std::vector<uint32_t> order = LinksFirst();
    // Nothing can be found malformed from here on.
    for (const uint32_t index : order) FindPlace(locations_[index]);
    for (const uint32_t index : std::views::reverse(order)) {
      if (!locations_[index].is_needed) continue;
      for (const uint32_t part : locations_[index].parts()) locations_[part].is_needed = true;
    }
    for (const uint32_t index : order) {
      if (locations_[index].is_needed) locations_[index].origin = OriginOf(locations_[index]);
    }
    for (const auto& [node, location] : nodes_) builder_[node].origin = OriginOrPlace(locations_[location]);
  }

 private:
  void ReadLocations() {
    const Scalars<uint8_t> members = record_.Vector<uint8_t>(kAttributeMembers);
    const Tables attributes = record_.Children(kAttributes);
    if (members.size() != attributes.size()) ThrowMalformed("its attributes and their types differ in number");
    builder_.Spend(uint64_t{attributes.size()} * sizeof(Location));
    for (uint32_t i = 0; i < attributes.size(); ++i) {
      locations_.push_back(members[i] == kLocationAttribute ? ReadLocation(attributes[i]) : Location());
    }
    stored_count_ = locations_.size();
    for (const Location& location : locations_) CheckLinks(location.links);
  }

  // The table is a union, and each of its members has at most two fields that matter.
  Location ReadLocation(const Table& table) const {
    Location location{.kind = Kind{table.Get<uint8_t>(0)}};
    const Table member = table.Child(1);
    switch (location.kind) {
      case Kind::kCallSite:
        location.links = {member.Get<uint32_t>(0), member.Get<uint32_t>(1)};
        break;
      case Kind::kFile:
        location.place = {builder_.Intern(member.Bytes(0)), member.Get<uint32_t>(1)};
        break;
      case Kind::kFused:
        location.links = file_.Items<uint32_t>(member, 0);
        break;
      case Kind::kName: {
        const string_view name = member.Bytes(0);
        builder_.Spend(name.size());
        // A name such as "Conv2D:" gives the type of the op that is named beside it.
        if (!absl::EndsWith(name, ":") && !SourceName(name).empty()) location.name = name;
        [[fallthrough]];
      }
      case Kind::kOpaque:
        location.links = {member.Get<uint32_t>(1)};
        break;
      default:
        break;
    }
    return location;
  }

  void CheckLinks(std::span<const uint32_t> links) const {
    for (const uint32_t link : links) {
      if (link >= stored_count_) ThrowMalformed("location ", link, " does not exist");
    }
  }

  // Gives each node one more location: all that are listed for it, fused.
  void LinkNodes(GraphId graph) {
    const Table subgraph = file_.subgraphs[Index(graph)];
    const int32_t graph_index = subgraph.Get<int32_t>(file_.flavor.subgraph_debug_index, -1);
    if (graph_index == -1) return;
    const Tables entries = record_.Children(kSubgraphs).At(graph_index, "subgraph entry").Children(kOperators);
    const Tables operators = subgraph.Children(subgraph_field::kOperators);
    for (const NodeId node : builder_.model().nodes(graph)) {
      const int32_t index = operators[builder_.model().position(node)].Get<int32_t>(operator_field::kDebugIndex, -1);
      if (index == -1) continue;
      builder_.Spend(sizeof(Location));
      nodes_.emplace_back(node, locations_.size());
      locations_.push_back({.kind = Kind::kFused,
                            .links = file_.Items<uint32_t>(entries.At(index, "operator entry"), kAttributeIndices),
                            .is_needed = true});
      CheckLinks(locations_.back().links);
    }
  }

  // Every location, each after those that it links to.
  std::vector<uint32_t> LinksFirst() const {
    enum class State : uint8_t { kNew, kOpen, kDone };
    std::vector<State> states(locations_.size());
    std::vector<uint32_t> order;
    std::vector<std::pair<uint32_t, size_t>> path;  // Open locations, with the number of links followed.
    const auto open = [&](uint32_t index) {
      if (states[index] == State::kOpen) ThrowMalformed("location ", index, " contains itself");
      if (states[index] == State::kDone) return;
      states[index] = State::kOpen;
      path.emplace_back(index, 0);
    };
    for (uint32_t start = 0; start < locations_.size(); ++start) {
      open(start);
      while (!path.empty()) {
        auto& [index, followed] = path.back();
        if (followed < locations_[index].links.size()) {
          open(locations_[index].links[followed++]);
          continue;
        }
        states[index] = State::kDone;
        order.push_back(index);
        path.pop_back();
      }
    }
    return order;
  }

  // The innermost place that is recorded.
  void FindPlace(Location& location) {
    for (const uint32_t link : location.links) {
      if (!location.place) location.place = locations_[link].place;
    }
    if (location.kind != Kind::kCallSite) return;
    // Only a named callee takes its caller's place: the unknown location is shared by everything.
    if (Location& callee = locations_[location.links.front()]; !callee.name.empty()) callee.place = location.place;
  }

  OriginId OriginOf(const Location& location) {
    if (!location.name.empty()) return Single(location.name, SourceName(location.name), location.place);
    std::vector<OriginId> members = {kNoOrigin};
    for (const uint32_t part : location.parts()) members.push_back(locations_[part].origin);
    builder_.Spend(members.size() * sizeof(OriginId));
    return *builder_.origins().Composite(members);
  }

  // An operator that was made from no named op may still have a place, which then serves as its source's name.
  OriginId OriginOrPlace(const Location& location) {
    if (location.origin != kNoOrigin || !location.place) return location.origin;
    const std::string name = absl::StrCat(builder_.model()[location.place.file], ":", location.place.line);
    builder_.Spend(name.size());
    return Single({}, name, location.place);
  }

  OriginId Single(string_view identity, string_view name, Place place) {
    const auto [single, is_new] = singles_.try_emplace({identity, place.file, place.line});
    if (is_new) {
      single->second = builder_.origins().Single({.id = static_cast<uint32_t>(singles_.size() - 1),
                                                  .name = builder_.AddString(name),
                                                  .file = place.file,
                                                  .line = place.line});
    }
    return single->second;
  }

  const ModelFile& file_;
  ModelBuilder& builder_;
  const Table record_;
  std::vector<Location> locations_;
  size_t stored_count_ = 0;                         // The locations of nodes come after the file's own.
  std::vector<std::pair<NodeId, uint32_t>> nodes_;  // With their locations.
  absl::flat_hash_map<std::tuple<string_view, StringId, uint32_t>, OriginId> singles_;
};

}  // namespace

void ReadDebugMetadata(const ModelFile& file, const Table& root) {
  const size_t index = root.Bytes(kRecordMembers).find(char{kConversionRecord});
  if (index != string_view::npos) DebugReader(file, root.Children(kRecords).At(index, "record")).Read();
}

}  // namespace oplens::tflite
