#pragma once

#include <string>
#include <vector>

#include "oplens/v1/model.pb.h"

// How costs are worded.
namespace oplens::cli {

// "1,234", "at least 1,234" or "unknown". MACs may be a formula too: "10.6M*batch*seq + 4608*batch*seq^2".
std::string ParametersText(const v1::Cost& cost);
std::string MacsText(const v1::Cost& cost);
// The same in bytes.
std::string ActivationsText(const v1::Cost& cost);

// What the figures hold for, if that needs saying: ", in decode, for tokens=1,1".
std::string ScopeText(const v1::Cost& cost);

// One line for each reason why the figure is not known.
std::vector<std::string> GapLines(const v1::Cost& cost, v1::Figure figure);

}  // namespace oplens::cli
