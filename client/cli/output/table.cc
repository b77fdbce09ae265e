#include "client/cli/output/table.h"

#include <algorithm>

namespace oplens::cli {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kCellsInBatch = 1 << 14;
// A longer cell pushes its own row out of line, rather than every row.
constexpr size_t kWidestColumn = 48;

size_t CharacterCount(string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void Table::Add(std::span<const Cell> row) {
  while (row.size() > 1 && row.back().text.empty()) row = row.first(row.size() - 1);
  widths_.resize(std::max(widths_.size(), row.size()));
  for (size_t column = 0; column < row.size(); ++column) {
    const size_t start = text_.size();
    AppendPrintable(text_, row[column].text);
    const size_t width = CharacterCount(string_view(text_).substr(start));
    const bool ends_row = column + 1 == row.size();
    if (width <= kWidestColumn && (!ends_row || AlignsRight(column)))
      widths_[column] = std::max(widths_[column], width);
    cells_.push_back({text_.size(), width, row[column].style, ends_row});
  }
  if (cells_.size() >= kCellsInBatch) Flush();
}

void Table::Flush() {
  size_t start = 0;
  size_t column = 0;
  for (const Stored& cell : cells_) {
    const size_t padding = widths_[column] - std::min(widths_[column], cell.width);
    if (column == 0) out_.Write(indent_);
    if (AlignsRight(column)) out_.buffer().append(padding, ' ');
    out_.Write(string_view(text_).substr(start, cell.end - start), cell.style);
    if (cell.ends_row) {
      out_.EndLine();
    } else {
      out_.buffer().append(kGap + (AlignsRight(column) ? 0 : padding), ' ');
    }
    start = cell.end;
    column = cell.ends_row ? 0 : column + 1;
  }
  cells_.clear();
  text_.clear();
}

}  // namespace oplens::cli
