#pragma once

#include <absl/functional/function_ref.h>

#include "core/picture/picture.h"

namespace oplens {

// The picture in Graphviz's language.
Chunks WriteDot(const Picture& picture);

// Any graph of the view's shape. Box N is the node "bN", or if it is open the subgraph "cluster_N".
struct DotAttributes {
  string_view defaults;  // Statements for the top of the graph.
  absl::FunctionRef<std::string(uint32_t box)> of_box;
  absl::FunctionRef<std::string(uint32_t link)> of_link;
};
Chunks WriteDot(const View& view, const DotAttributes& attributes);

}  // namespace oplens
