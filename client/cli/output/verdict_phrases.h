#pragma once

#include "client/cli/output/table.h"
#include "oplens/v1/support.pb.h"

namespace oplens::cli {

// "supported", "unsupported" or "unknown", in its colour.
Cell VerdictCell(v1::Verdict verdict);

// "61 of 63 nodes, in 3 partitions".
std::string TakenText(const v1::SupportSummary& summary);

// "FULLY_CONNECTED → Transpose, MatMul"; just the op if it becomes nothing.
std::string ChainText(string_view op, const google::protobuf::RepeatedPtrField<std::string>& becomes);

// Each reason with its rule and hint, indented. Refusals come first, and make what is unknown beside the point.
void PrintReasons(Terminal& out, const google::protobuf::RepeatedPtrField<v1::Reason>& reasons);

}  // namespace oplens::cli
