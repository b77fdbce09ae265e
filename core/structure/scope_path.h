#pragma once

#include "core/origins/node_origins.h"

// Where a node's name, or its recorded module, puts it.
namespace oplens {

struct ScopePath {
  string_view text;
  char separator = '/';
};

// The first of the names that a converter joined to make the node's own.
string_view PrimaryName(const Model& model, NodeId node);

class ScopeFinder {
 public:
  explicit ScopeFinder(const Model& model);

  // The module that the file records or that the name spells, as "encoder.layer.3"; or else the name of the op that
  // does the node's work, or failing that a recorded source's, up to its last slash. May be empty. Good for as long as
  // this finder.
  ScopePath Find(NodeId node);
  // What to call the node in a picture, if that is not its PrimaryName: a name that starts with its scope.
  std::string Respelled(NodeId node);

 private:
  const Source* FirstSource(NodeId node);

  const Model& model_;
  string_view separator_;
  OriginFinder origins_;
  bool has_modules_;
  // Nested origins can hold far more sources than the file has bytes; past this many, names alone decide.
  int64_t sources_to_read_;
};

// Shows `visit` each step of a path and the path up to it. Steps beyond a depth that real models reach are ignored.
template <typename Visit>
void ForEachStep(ScopePath path, Visit visit) {
  constexpr int kMostSteps = 32;
  int steps = 0;
  for (size_t start = 0, end = 0; start < path.text.size() && steps < kMostSteps; start = end + 1) {
    end = std::min(path.text.find(path.separator, start), path.text.size());
    if (end == start) continue;
    visit(path.text.substr(start, end - start), path.text.substr(0, end));
    ++steps;
  }
}

// FNV-1a, since keys must agree between processes, as Abseil's hashes do not.
inline uint64_t ChildKey(uint64_t key, string_view step) {
  constexpr uint64_t kPrime = 0x100000001b3;
  for (const char byte : step) key = (key ^ static_cast<uint8_t>(byte)) * kPrime;
  return (key ^ '/') * kPrime;
}

inline uint64_t GraphKey(GraphId graph) { return ChildKey(0xcbf29ce484222325, absl::StrCat(Index(graph))); }

}  // namespace oplens
