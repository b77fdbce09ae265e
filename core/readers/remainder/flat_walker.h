#pragma once

#include <algorithm>

#include "core/base/flatbuffer.h"
#include "core/readers/remainder/collector.h"

namespace oplens::remainder {

using flatbuffer::FieldId;
using flatbuffer::Table;
using flatbuffer::Tables;

// Turns the slots of a TFLite or Circle file into items, without regard to its schema.
class FlatWalker {
 protected:
  FlatWalker(FileImage& image, Collector& collector) : image_(image), collector_(collector) {}

  // Notes how far the FlatBuffer goes, to tell what was appended to it.
  void Reach(ByteRange range) { end_ = std::max(end_, range.offset + range.size); }

  template <typename Visit>
  void ForEachTable(const Table& table, FieldId field, Visit visit) {
    Reach(table.Range(field, sizeof(uint32_t)));
    const Tables tables = table.Children(field);
    for (uint32_t i = 0; i < tables.size(); ++i) {
      collector_.Poll();
      collector_.Spend(1);
      visit(tables[i], i);
    }
  }

  // `last` is the last slot that the caller knows, or -1.
  void AddSlotsAfter(const Table& table, int last, const Site& site);
  // A slot has no type in the file. Its bytes may be a number, or an offset to data of any size.
  void AddSlot(const Table& table, FieldId slot, const Site& outer);
  void AddNumber(int64_t number, const Site& site, Sort sort = Sort::kOther);
  void AddVector(const Table& table, FieldId field, uint64_t item_size, const Site& site, Sort sort = Sort::kOther);
  // Inside the FlatBuffer or after it.
  ByteRange DataOf(const Table& table, FieldId vector, FieldId offset);
  // The converter writes a FlexBuffer of two strings: the op's name, and a NodeDef whose attributes are in any order.
  // The strings come first, each aligned after its length. False if the bytes are laid out otherwise.
  bool WalkFlex(ByteRange custom, const Site& site);
  // What follows the FlatBuffer and its buffers: a zip archive, whose dates do not count, or anything else.
  void WalkTail();

  FileImage& image_;
  Collector& collector_;

 private:
  uint64_t end_ = 0;
};

}  // namespace oplens::remainder
