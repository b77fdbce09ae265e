#pragma once

#include <vector>

#include "client/cli/output/terminal.h"

namespace oplens::cli {

struct Cell {
  Cell(string_view cell_text, Style cell_style = Style::kPlain) : text(cell_text), style(cell_style) {}
  Cell(const std::string& cell_text) : text(cell_text) {}
  Cell(const char* cell_text) : text(cell_text) {}

  string_view text;
  Style style = Style::kPlain;
};

// Aligned columns. A long list is printed in batches, and the columns only ever widen from one to the next.
class Table {
 public:
  // `alignment` has an 'r' at the position of each column that aligns right.
  explicit Table(Terminal& out, string_view indent = "", string_view alignment = "")
      : out_(out), indent_(indent), alignment_(alignment) {}
  Table(const Table&) = delete;
  ~Table() { Flush(); }

  void Add(std::initializer_list<Cell> row) { Add(std::span(row)); }
  void Add(std::span<const Cell> row);
  void Flush();

 private:
  struct Stored {
    size_t end;  // In `text_`.
    size_t width;
    Style style;
    bool ends_row;
  };

  bool AlignsRight(size_t column) const { return column < alignment_.size() && alignment_[column] == 'r'; }

  Terminal& out_;
  string_view indent_;
  string_view alignment_;
  std::vector<size_t> widths_;
  std::string text_;
  std::vector<Stored> cells_;
};

}  // namespace oplens::cli
