#include "core/picture/layout.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "core/picture/child_process.h"
#include "core/picture/dot.h"

namespace oplens {
namespace {

constexpr ChildLimits kLimits = {.time = std::chrono::seconds(30), .output_bytes = 32 << 20};
constexpr double kPixelsPerInch = 72;

// The limits on iterations matter only for large, tangled graphs, which would otherwise take minutes.
constexpr string_view kLayoutDefaults = R"(  graph [ranksep=0.32 nodesep=0.3 nslimit=8 nslimit1=8 mclimit=0.5];
  node [shape=box fixedsize=true label=""];
  edge [arrowsize=0.6];
)";

std::string Skeleton(const View& view, std::span<const Point> sizes) {
  const auto of_box = [&](uint32_t box) {
    const auto [width, height] = sizes[box];
    if (!view.boxes[box].is_open) {
      return absl::StrFormat("id=%d width=%.3f height=%.3f", box, width / kPixelsPerInch, height / kPixelsPerInch);
    }
    // An empty table keeps room for the heading without making Graphviz load fonts.
    return absl::StrFormat(
        R"(id=%d margin=12 label=<<table fixedsize="true" width="%.0f" height="%.0f"><tr><td></td></tr></table>>)", box,
        width, height);
  };
  const auto of_link = [&](uint32_t index) {
    // Weight on the edges between neighbours in the file keeps the trunk straight, and bends the skips around it.
    constexpr uint32_t kNear = 3;
    const View::Link& link = view.links[index];
    return absl::StrCat("id=", index, link.target - link.source <= kNear ? " weight=8" : "");
  };
  return absl::StrJoin(WriteDot(view, {kLayoutDefaults, of_box, of_link}), "");
}

// Graphviz writes points as "x,y x,y", with y upwards.
std::vector<Point> ParsePoints(string_view text, double top) {
  std::vector<double> numbers;
  for (const string_view word : absl::StrSplit(text, absl::ByAnyChar(", ;"))) {
    if (double number = 0; absl::SimpleAtod(word, &number)) numbers.push_back(number);
  }
  std::vector<Point> points;
  for (size_t i = 0; i + 1 < numbers.size(); i += 2) points.push_back({numbers[i], top - numbers[i + 1]});
  return points;
}

// Throws if the JSON is not as Graphviz writes it.
Layout Parse(const nlohmann::json& drawing, const View& view, std::span<const Point> sizes) {
  const Point far = ParsePoints(drawing.at("bb").get<std::string>(), 0).at(1);
  Layout layout{.size = {far.x, -far.y}};
  layout.boxes.resize(view.boxes.size());
  layout.links.resize(view.links.size());
  const auto id = [](const nlohmann::json& item) { return std::stoul(item.at("id").get<std::string>()); };
  const auto points = [&](const nlohmann::json& item, const char* field) {
    return ParsePoints(item.value(field, ""), layout.size.y);
  };
  for (const nlohmann::json& object : drawing.at("objects")) {
    const size_t box = id(object);
    if (view.boxes.at(box).is_open) {
      const std::vector<Point> ends = points(object, "bb");
      layout.boxes[box] = {{ends.at(0).x, ends.at(1).y}, {ends[1].x - ends[0].x, ends[0].y - ends[1].y}};
    } else {
      const Point center = points(object, "pos").at(0);
      layout.boxes[box] = {{center.x - sizes[box].x / 2, center.y - sizes[box].y / 2}, sizes[box]};
    }
  }
  for (const nlohmann::json& edge : drawing.value("edges", nlohmann::json::array())) {
    const std::vector<Point> route = points(edge, "pos");  // The arrow's tip comes first.
    if (route.size() % 3 == 2) layout.links.at(id(edge)) = {{route.begin() + 1, route.end()}, route[0]};
  }
  return layout;
}

}  // namespace

absl::StatusOr<Layout> LayOut(const View& view, std::span<const Point> sizes, const Interrupt& interrupt) {
  if (view.boxes.empty()) return Layout();
  const absl::StatusOr<std::string> output = RunChild({"dot", "-Tjson0"}, Skeleton(view, sizes), kLimits, interrupt);
  if (absl::IsNotFound(output.status())) {
    return absl::FailedPreconditionError("drawing needs Graphviz's `dot` on the PATH; install the package graphviz");
  }
  if (absl::IsResourceExhausted(output.status()) || absl::IsInternal(output.status())) {
    return absl::Status(output.status().code(),
                        absl::StrCat("no layout, as Graphviz's ", output.status().message(), "; draw a smaller part"));
  }
  if (!output.ok()) return output.status();
  try {
    return Parse(nlohmann::json::parse(*output), view, sizes);
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("Graphviz's layout cannot be read: ", error.what()));
  }
}

}  // namespace oplens
