#pragma once

#include "core/inference/infer_types.h"

namespace oplens {

// A model with the shapes that a run has, for a caller who gave none. Its nodes and values are numbered as before.
//
// A runtime works the inner shapes out from the inputs, whatever the file stores: those are stale once an input has
// been edited. Where an entry point leaves only its batch open, that is the size that the file stores, or the format's
// default.
struct RunShapes {
  // Whether `Of` looks at the model's faults.
  static bool NeedsFaults(const Model& model);
  // `faults` are the model's, as Validate gives them.
  static absl::StatusOr<RunShapes> Of(const Model& model, std::span<const Fault> faults,
                                      const Interrupt& interrupt = NeverInterrupt);

  std::shared_ptr<const Model> model;  // Null if the model has them already.
  InputShapes assumed;                 // For the inputs whose batch is open.
};

}  // namespace oplens
