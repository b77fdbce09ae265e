// Ops over the spatial axes of an image. Where the specification and its implementations can disagree on a size, the
// size stays unknown.

#include <absl/strings/match.h>

#include <cmath>

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

Term IfEqual(Term a, Term b) { return a == b ? a : Term(); }

// A window along one axis.
struct Window {
  Term size;    // Of the input.
  Term extent;  // Of the kernel, with its dilation.
  Term stride;
  Term before;
  Term after;
};

struct Windows {
  Term batch;
  Term channels;
  bool channels_last = false;
  bool same_padding = false;
  bool valid_padding = false;
  absl::InlinedVector<Window, 3> axes;

  Terms Shape(Term result_channels, const Terms& sizes) const {
    return channels_last ? Joined({{&batch, 1}, sizes, {&result_channels, 1}})
                         : Joined({{&batch, 1}, {&result_channels, 1}, sizes});
  }
};

void CheckPositive(NodeContext& call, string_view parameter) {
  for (const int64_t item : call.Ints(parameter)) {
    if (item < 1) call.Misfit(faults::kParameterValue, parameter, " has the item ", item, ", which is not positive");
  }
}

// `filters` has the kernel's sizes from its third axis on.
std::optional<Windows> ReadWindows(NodeContext& call, const std::optional<Terms>& filters, bool is_pool = false) {
  Terms kernel;
  for (const int64_t size : call.Ints("kernel_shape")) kernel.emplace_back(size);
  if (kernel.empty() && filters && filters->size() > 2) kernel.assign(filters->begin() + 2, filters->end());
  const Terms input = call.Shape().value_or(Terms(kernel.size() + 2));
  if (input.size() < 3) {
    if (call.Shape()) call.Misfit(faults::kOperandRank, call.Describe(0), ", which has no spatial axis");
    return std::nullopt;
  }
  if (filters && filters->size() != input.size() && call.Shape()) {
    call.Misfit(faults::kOperandRank, call.Describe(0), ", but ", call.Describe(1));
  }
  const size_t count = input.size() - 2;
  if (kernel.empty()) kernel.resize(count);
  const Integers strides = call.Ints("strides", Integers(count, 1));
  const Integers dilations = call.Ints("dilations", Integers(count, 1));
  const Integers pads = call.Ints("pads", Integers(2 * count, 0));
  if (!CheckLength(call, "kernel_shape", kernel.size(), count) ||
      !CheckLength(call, "strides", strides.size(), count) ||
      !CheckLength(call, "dilations", dilations.size(), count) || !CheckLength(call, "pads", pads.size(), 2 * count)) {
    return std::nullopt;
  }
  for (const string_view parameter : {"kernel_shape", "strides", "dilations"}) CheckPositive(call, parameter);

  const std::string padding = call.Text("auto_pad");
  const bool channels_last = call.Int("channels_last") != 0;
  Windows windows{input.front(), channels_last ? input.back() : input[1], channels_last,
                  absl::StartsWith(padding, "SAME"), padding == "VALID"};
  for (size_t i = 0; i < count; ++i) {
    const bool padded_twice = (windows.same_padding || windows.valid_padding) && (pads[i] != 0 || pads[count + i] != 0);
    // ONNX Runtime pads a pool as if its window were not dilated.
    const bool is_disputed = is_pool && windows.same_padding && dilations[i] != 1 && kernel[i] != 1;
    const Term size = strides[i] < 1 || padded_twice || is_disputed ? Term() : input[i + (channels_last ? 1 : 2)];
    windows.axes.push_back({size, (kernel[i] - 1) * dilations[i] + 1, strides[i], pads[i], pads[count + i]});
  }
  return windows;
}

Term CountWindows(NodeContext& call, const Windows& windows, const Window& window, bool is_pool) {
  if (windows.same_padding) return DivideDown(window.size + window.stride - 1, window.stride);
  const Term slack = window.size + (window.before + window.after - window.extent);
  if (slack.is_integer() && slack.integer() < 0) {
    // Short of a whole stride, implementations round up to one window; a pool may also have none.
    if (IsAtMost(slack + window.stride * (is_pool ? 3 : 1), 0) && IsAtMost(1, window.size)) {
      call.Misfit(faults::kOperandShapes, call.Describe(0), ", too small with its padding for a window of ",
                  window.extent.integer());
    }
    return {};
  }
  const Term whole = DivideDown(slack, window.stride) + 1;
  if (call.Int("ceil_mode") == 0) return whole;
  const Term rounded_up = DivideUp(slack, window.stride) + 1;
  if (windows.valid_padding) return IfEqual(whole, rounded_up);
  const Term last_start = (rounded_up - 1) * window.stride;
  if (IsAtMost(last_start + 1, window.size + window.before)) return rounded_up;
  return last_start.is_integer() && call.Int("drops_padded_window") ? rounded_up - 1 : Term();
}

void Slide(NodeContext& call, const std::optional<Terms>& filters, bool is_pool) {
  const std::optional<Windows> windows = ReadWindows(call, filters, is_pool);
  if (!windows) return;
  Terms sizes;
  for (const Window& window : windows->axes) sizes.push_back(CountWindows(call, *windows, window, is_pool));
  const Term made = filters && !filters->empty() ? filters->front() : Term();
  call.Give(windows->Shape(is_pool ? windows->channels : made, sizes));
}

void Convolution(NodeContext& call) { Slide(call, call.Shape(1), false); }
void Pool(NodeContext& call) { Slide(call, std::nullopt, true); }

// Gives nothing. The operand's last axis has one column for each window of `block_shape` over `image_shape`.
void Columns(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  const Integers image = call.Ints("image_shape"), block = call.Ints("block_shape");
  const size_t count = image.size();
  const Integers strides = call.Ints("strides", Integers(count, 1));
  const Integers dilations = call.Ints("dilations", Integers(count, 1));
  const Integers pads = call.Ints("pads", Integers(2 * count, 0));
  if (!shape || shape->empty() || !CheckLength(call, "block_shape", block.size(), count) ||
      !CheckLength(call, "strides", strides.size(), count) ||
      !CheckLength(call, "dilations", dilations.size(), count) || !CheckLength(call, "pads", pads.size(), 2 * count)) {
    return;
  }
  for (const string_view parameter : {"strides", "dilations"}) CheckPositive(call, parameter);
  Term columns = 1;
  for (size_t i = 0; i < count; ++i) {
    const Term extent = (Term(block[i]) - 1) * dilations[i] + 1;
    const Window window{strides[i] < 1 ? Term() : image[i], extent, strides[i], pads[i], pads[count + i]};
    columns = columns * CountWindows(call, {}, window, false);
  }
  if (!Differ(columns, shape->back())) return;
  call.Misfit(faults::kOperandShapes, call.Describe(0), ", but the image has ", columns.integer(), " blocks");
}

// As TensorFlow states windows: each list has an item for every axis of the input, and filters are [..., in, out].
void SlideByLayout(NodeContext& call) {
  const bool is_pool = call.operand_count() == 1;
  const std::string layout = call.Text("data_format"), padding = call.Text("padding");
  const Integers strides = call.Ints("strides");
  const size_t rank = strides.size();
  if (rank < 3 || rank > kHighestRank || layout.size() != rank) return;
  const Terms input = call.Shape().value_or(Terms(rank));
  const Terms kernel = (is_pool ? call.List("ksize") : call.Shape(1)).value_or(Terms(rank));
  const Integers dilations = call.Ints("dilations", Integers(rank, 1));
  const Integers pads = padding == "EXPLICIT" ? call.Ints("explicit_paddings") : Integers(2 * rank, 0);
  if (input.size() != rank || kernel.size() != rank || dilations.size() != rank || pads.size() != 2 * rank) return;

  const bool channels_last = layout.back() == 'C';
  const size_t first = channels_last ? 1 : 2, channel = channels_last ? rank - 1 : 1;
  const Windows windows{input.front(), input[channel], channels_last, padding == "SAME", padding == "VALID"};
  Terms sizes;
  for (size_t axis = first; axis < first + rank - 2; ++axis) {
    const Term extent = (kernel[is_pool ? axis : axis - first] - 1) * dilations[axis] + 1;
    const Window window{strides[axis] < 1 ? Term() : input[axis], extent, strides[axis], pads[2 * axis],
                        pads[2 * axis + 1]};
    sizes.push_back(CountWindows(call, windows, window, is_pool));
  }
  // A pool may also slide over the channels.
  const Term kept = kernel[channel] == 1 && strides[channel] == 1 ? input[channel] : Term();
  const Term made = call.Has("depthwise") ? kernel[rank - 2] * kernel.back() : kernel.back();
  call.Give(windows.Shape(is_pool ? kept : made, sizes));
}

// Moves blocks of the axes after the first into the batch, or with `to_space` back.
void Blocks(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<Terms> blocks = call.List("block_shape");
  if (!shape || !blocks || blocks->size() >= shape->size()) return;
  const Terms pads = call.List("pads").value_or(Terms(2 * blocks->size()));
  if (pads.size() != 2 * blocks->size()) return;
  const bool to_space = call.Has("to_space");
  for (size_t i = 0; i < blocks->size(); ++i) {
    const Term size = (*shape)[i + 1], block = (*blocks)[i], pad = pads[2 * i] + pads[2 * i + 1];
    (*shape)[i + 1] = AsSize(to_space ? size * block - pad : (size + pad) / block);
    shape->front() = AsSize(to_space ? shape->front() / block : shape->front() * block);
  }
  call.Give(shape);
}

// Without filters it undoes a pool.
void TransposedConvolution(NodeContext& call) {
  const std::optional<Terms> filters = call.Shape(1);
  const std::optional<Windows> windows = ReadWindows(call, filters);
  if (!windows) return;
  const size_t count = windows->axes.size();
  const Integers extra = call.Ints("output_padding", Integers(count, 0));
  const Integers stated = call.Ints("output_shape");
  if (!CheckLength(call, "output_padding", extra.size(), count) || (!stated.empty() && stated.size() < count)) return;
  Terms sizes;
  for (size_t i = 0; i < count; ++i) {
    const Window& window = windows->axes[i];
    const Term scaled = window.size * window.stride;
    if (!stated.empty()) {
      sizes.emplace_back(stated[stated.size() - count + i]);
    } else if (windows->same_padding) {
      sizes.push_back(extra[i] == 0 && IsAtMost(window.stride, window.extent) ? scaled : Term());
    } else {
      sizes.push_back(scaled + (window.extent + extra[i] - window.stride - window.before - window.after));
    }
  }
  const Term made = filters && filters->size() > 1 ? (*filters)[1] * call.Int("group", 1) : Term();
  call.Give(windows->Shape(call.operand_count() == 1 ? windows->channels : made, sizes));
}

// Implementations multiply in single or in double precision.
Term Scaled(Term size, Term scale) {
  if (!scale.is_number() || !(scale.real() > 0 && scale.real() < INT32_MAX)) return {};
  if (!size.is_integer()) return scale.real() == std::floor(scale.real()) ? size * ToInteger(scale) : Term();
  const float single = static_cast<float>(size.real()) * static_cast<float>(scale.real());
  return IfEqual(ToInteger(Term::Real(size.real() * scale.real())), ToInteger(Term::Real(single)));
}

// Scales all sizes alike, so that they just fit in `bounds`, or just cover them.
Terms KeepAspectRatio(const Terms& sizes, const Terms& bounds, bool fit) {
  Terms result(sizes.size());
  if (!ToIntegers(sizes) || !ToIntegers(bounds) || std::ranges::count(sizes, Term(0)) > 0) return result;
  double scale = fit ? HUGE_VAL : 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const double ratio = bounds[i].real() / sizes[i].real();
    scale = fit ? std::min(scale, ratio) : std::max(scale, ratio);
  }
  for (size_t i = 0; i < sizes.size(); ++i) result[i] = ToInteger(Term::Real(std::round(scale * sizes[i].real())));
  return result;
}

Terms Resized(NodeContext& call, Terms sizes) {
  // An empty tensor stands for the one of the two that is not used.
  const auto is_used = [&](string_view name) { return call.Has(name) && call.Length(name) != 0; };
  if (is_used("sizes")) {
    std::optional<Terms> stated = CheckedList(call, "sizes", sizes.size());
    if (!stated) return Terms(sizes.size());
    for (Term& size : *stated) size = AsSize(size);
    const std::string policy = call.Text("keep_aspect_ratio_policy");
    return absl::StartsWith(policy, "not_") ? KeepAspectRatio(sizes, *stated, policy == "not_larger") : *stated;
  }
  const std::optional<Terms> scales = is_used("scales") ? CheckedList(call, "scales", sizes.size()) : std::nullopt;
  if (!scales || call.Text("coordinate_transformation_mode") == "tf_crop_and_resize") return Terms(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = Scaled(sizes[i], (*scales)[i]);
  return sizes;
}

void Resize(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  if (const std::optional<Terms> sizes = call.List("sizes"); !shape && sizes && !sizes->empty() && !call.Has("axes")) {
    shape = Terms(sizes->size());
  }
  if (!shape) return;
  const std::optional<Integers> axes = AxesOrFirst(call, shape->size(), shape->size());
  if (!axes || axes->empty()) return call.Give(Terms(shape->size()));
  Terms sizes;
  for (const int64_t axis : *axes) sizes.push_back((*shape)[axis]);
  sizes = Resized(call, std::move(sizes));
  for (size_t i = 0; i < axes->size(); ++i) (*shape)[(*axes)[i]] = sizes[i];
  call.Give(shape);
}

// StableHLO's windows, which have an item of each parameter for every axis. The input is first spread out, by
// `base_dilations` or with `interior` elements between its own, and then padded.
void SpreadAndSlide(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const size_t rank = shape->size();
  const auto items = [&](string_view name, int64_t usual) { return call.Ints(name, Integers(rank, usual)); };
  const Integers spread = items("base_dilations", 1), interior = items("interior", 0), low = items("low", 0),
                 high = items("high", 0), window = items("window_dimensions", 1),
                 dilations = items("window_dilations", 1), strides = items("window_strides", 1),
                 pairs = call.Ints("padding", Integers(2 * rank, 0));
  const auto fits = [&](const Integers* list) { return list->size() == rank; };
  if (pairs.size() != 2 * rank ||
      !std::ranges::all_of(std::array{&spread, &interior, &low, &high, &window, &dilations, &strides}, fits))
    return;
  for (size_t axis = 0; axis < rank; ++axis) {
    Term& size = (*shape)[axis];
    const Term step = Term(spread[axis]) + interior[axis];
    const Term padded = (size - 1) * step + 1 + low[axis] + high[axis] + pairs[2 * axis] + pairs[2 * axis + 1];
    const Term room = padded - (Term(window[axis]) - 1) * dilations[axis] - 1;
    const bool is_sound = size != 0 && strides[axis] > 0 && IsAtMost(1, step) && room.is_integer() && IsAtMost(0, room);
    size = is_sound ? room / strides[axis] + 1 : Term();
  }
  call.Give(shape);
}

constexpr NamedRule kWindowRules[] = {{"convolution", Convolution},
                                      {"spread_and_slide", SpreadAndSlide},
                                      {"pool", Pool},
                                      {"columns", Columns},
                                      {"windows", SlideByLayout},
                                      {"blocks", Blocks},
                                      {"transposed_convolution", TransposedConvolution},
                                      {"resize", Resize}};

}  // namespace

std::span<const NamedRule> WindowRules() { return kWindowRules; }

}  // namespace oplens::inference
