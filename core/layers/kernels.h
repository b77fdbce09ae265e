#pragma once

#include <string>
#include <vector>

#include "core/ir/model.h"

// Which node each kernel of a profiled run came from. docs/maintainers/layers.md lists the ways to tell.
namespace oplens {

struct TimedKernel {
  std::string name;
  std::string op;
  std::string node;  // An address, if the profile gives one.
  std::string provider;
  double microseconds = 0;
};

struct KernelPlace {
  NodeId node = kNoNode;     // If it could be told.
  bool is_by_order = false;  // Its name says nothing, so its neighbours in the run tell.
  bool is_repeated = false;  // It runs graphs whose own kernels are listed, so its time is theirs.
};

// `kernels` are in the order in which they first ran.
std::vector<KernelPlace> PlaceKernels(const Model& model, std::span<const TimedKernel> kernels);

}  // namespace oplens
