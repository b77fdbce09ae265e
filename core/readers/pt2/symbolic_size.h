#pragma once

#include <string>

#include "core/base/text.h"

namespace oplens::pt2 {

// "2*s0 - 1" for SymPy's "Add(Mul(Integer(2), Symbol('s0', positive=True)), Integer(-1))". Text of any other form is
// returned as it is. Nothing is evaluated.
std::string SymbolicSizeText(string_view expression);

}  // namespace oplens::pt2
