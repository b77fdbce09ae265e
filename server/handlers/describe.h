#pragma once

#include "core/summary/overview.h"
#include "oplens/v1/model.pb.h"
#include "server/handlers/call.h"

// Turns parts of the IR into the messages that several replies share.
namespace oplens {

// A protobuf string that is not UTF-8 fails the whole reply, so all of a model's text goes through this.
inline void SetText(std::string* field, string_view bytes) {
  field->clear();
  AppendUtf8(*field, bytes);
}

// A list gives only the first few of a tensor's scales.
enum class Detail : uint8_t { kInList, kWhole };

void Describe(const Model& model, ValueId value, Detail detail, v1::Value& out);
void Describe(const Model& model, Slice<ValueId> values, Repeated<v1::Value>& out);
void Describe(const StorageSize& size, v1::Storage& out);
void Describe(const OpCount& count, v1::OpCount& out);
void Describe(std::span<const OpCount> counts, Repeated<v1::OpCount>& out);

// For any message with a node's `graph`, `index`, `address`, `op` and `name`.
template <typename Message>
void Identify(const Model& model, NodeId node, Message& out) {
  out.set_graph(static_cast<int32_t>(model[node].graph));
  out.set_index(static_cast<int32_t>(model.position(node)));
  out.set_address(model.Address(node));
  SetText(out.mutable_op(), model[model.op(node).name]);
  SetText(out.mutable_name(), model[model[node].name]);
}

}  // namespace oplens
