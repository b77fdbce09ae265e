#pragma once

#include "client/cli/output/table.h"
#include "oplens/v1/support.pb.h"

namespace oplens::cli {

// "supported", "unsupported" or "unknown", in its colour.
Cell VerdictCell(v1::Verdict verdict);

// Of a model: "runs wholly", "does not run". Of a reason: "Falls back", "Stops the model".
Cell OutcomeCell(v1::Outcome outcome);
// The same, and says so if a model with wrong results may not even run.
Cell OutcomeCell(const v1::SupportSummary& summary);
Cell EffectCell(v1::Outcome effect);

// "xnnpack@2.4 (XNNPACK in LiteRT 2.4)".
std::string BackendText(const v1::SupportSummary& summary);
// "61 of 63 nodes and 97% of the work, in 3 partitions".
std::string TakenText(const v1::SupportSummary& summary);
// "EXP (0:7, in attention/softmax) and 2 more nodes [float-only]"; empty if nothing stands in the way.
std::string WorstCauseText(const v1::SupportSummary& summary);
// The layers of the ops that were fused into a node, or those ops themselves where they are in none.
std::string LayersText(const v1::NodeVerdict& node);

// "FULLY_CONNECTED → Transpose, MatMul"; just the op if it becomes nothing.
std::string ChainText(string_view op, const google::protobuf::RepeatedPtrField<std::string>& becomes);

// Each reason with its rule and hint, indented. What is unknown is left out once the node is refused anyway.
void PrintReasons(Terminal& out, const google::protobuf::RepeatedPtrField<v1::Reason>& reasons);

}  // namespace oplens::cli
