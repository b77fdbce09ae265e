#pragma once

#include <compare>
#include <string>
#include <vector>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

namespace oplens {

// All that a model's file holds and its IR does not, so that two files can be compared in full. It comes from a second
// pass over the file, which opening a model never makes. Each format lists the fields that its reader decodes and the
// few that docs/diff.md calls ignored; any other field is an item here, whether or not oplens has heard of it.
struct Remainder {
  // A part of the IR.
  struct Place {
    enum class Kind : uint8_t { kModel, kGraph, kNode, kValue };

    Place() = default;
    Place(GraphId graph) : kind(Kind::kGraph), index(Index(graph)) {}
    Place(NodeId node) : kind(Kind::kNode), index(Index(node)) {}
    Place(ValueId value) : kind(Kind::kValue), index(Index(value)) {}
    auto operator<=>(const Place&) const = default;

    Kind kind = Kind::kModel;
    uint32_t index = 0;
  };

  enum class Sort : uint8_t {
    kUnknown,  // Known by its number alone, or in a text file by its name alone.
    kOther,
    kFormat,
    kMetadata,
    kType,
    kQuantization,
    kOption,
    kRawOptions,  // Bytes from which the reader may have decoded the node's options.
    kGuess,       // What an unknown field would point to, if it were an offset.
  };

  struct Item {
    Place owner;
    Sort sort = Sort::kUnknown;
    std::string name;  // May repeat, and then the order counts.
    // The contents are `value`, or the bytes `stored` in the model's file if those are not empty.
    std::string value;
    ByteRange stored;
    Place target;  // The node or graph that the field names, if it does, so that renaming that changes nothing.
  };

  static absl::StatusOr<Remainder> Of(const Model& model, const Interrupt& interrupt);

  // By name.
  std::span<const Item> ItemsOf(Place owner) const;

  std::vector<Item> items;  // By owner.
  // What the model depends on, but cannot be read. Either may be empty.
  std::string unread;
  std::string unread_weights;
  // A field whose extent in the file is unknown, so that `items` may not cover it; empty if there is none.
  std::string unbounded;
  // There are no items, because the format has no list of fields or the file is damaged. Any of its bytes may count.
  bool is_whole_file = false;
  bool is_text = false;  // Its unknown fields are text, and cannot be compared with a binary file's.
};

}  // namespace oplens
