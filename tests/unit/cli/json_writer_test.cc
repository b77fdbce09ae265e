#include "client/cli/output/json_writer.h"

#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "oplens/v1/inspector.pb.h"

namespace oplens::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void Fill(Message& message, std::mt19937& random, int depth) {
  const auto& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    for (uint32_t count = depth > 3 ? 0 : random() % 3; count > 0; --count) {
      const int32_t small = static_cast<int32_t>(random() % 5) - 2;
#define OPLENS_PUT(Type, value)                                                                                       \
  field->is_repeated() ? reflection.Add##Type(&message, field, value) : reflection.Set##Type(&message, field, value); \
  break
      switch (field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_INT32:
          OPLENS_PUT(Int32, small);
        case FieldDescriptor::CPPTYPE_INT64:
          OPLENS_PUT(Int64, small * (int64_t{1} << 60));
        case FieldDescriptor::CPPTYPE_UINT32:
          OPLENS_PUT(UInt32, static_cast<uint32_t>(small));
        case FieldDescriptor::CPPTYPE_UINT64:
          OPLENS_PUT(UInt64, static_cast<uint64_t>(small));
        case FieldDescriptor::CPPTYPE_DOUBLE:
          OPLENS_PUT(Double, small == 2 ? NAN : small * 0.1);
        case FieldDescriptor::CPPTYPE_FLOAT:
          OPLENS_PUT(Float, small == 2 ? -INFINITY : static_cast<float>(small) * 0.1F);
        case FieldDescriptor::CPPTYPE_BOOL:
          OPLENS_PUT(Bool, small > 0);
        case FieldDescriptor::CPPTYPE_ENUM:
          OPLENS_PUT(EnumValue, small + 2);
        case FieldDescriptor::CPPTYPE_STRING:
          OPLENS_PUT(String, std::string(small > 0 ? "a,\"é\\\n<," : ""));
        case FieldDescriptor::CPPTYPE_MESSAGE:
          Fill(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                    : *reflection.MutableMessage(&message, field),
               random, depth + 1);
      }
#undef OPLENS_PUT
    }
  }
}

nlohmann::json ByProtobuf(const Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  std::string text;
  EXPECT_TRUE(google::protobuf::util::MessageToJsonString(message, &text, options).ok());
  return nlohmann::json::parse(text);
}

template <typename Write>
nlohmann::json Written(Write write) {
  char* text = nullptr;
  size_t size = 0;
  FILE* stream = open_memstream(&text, &size);
  Terminal out(stream);
  write(out);
  out.Flush();
  fclose(stream);
  const std::unique_ptr<char, decltype(&free)> owned(text, free);
  return nlohmann::json::parse(text);
}

TEST(JsonWriter, AgreesWithProtobufOnEveryReplyOfTheApi) {
  google::protobuf::internal::StrongReference(descriptor_table_oplens_2fv1_2finspector_2eproto);  // Links it in.
  const auto* service =
      google::protobuf::DescriptorPool::generated_pool()->FindServiceByName("oplens.v1.InspectorService");
  ASSERT_TRUE(service);
  std::mt19937 random(1);
  for (int i = 0; i < service->method_count() * 10; ++i) {
    const auto* type = service->method(i / 10)->output_type();
    const Message& prototype = *google::protobuf::MessageFactory::generated_factory()->GetPrototype(type);
    const std::unique_ptr<Message> first(prototype.New());
    const std::unique_ptr<Message> second(prototype.New());
    Fill(*first, random, 0);
    Fill(*second, random, 0);
    EXPECT_EQ(Written([&](Terminal& out) { WriteJson(out, *first); }), ByProtobuf(*first)) << type->name();

    const FieldDescriptor* token = type->FindFieldByName("next_page_token");
    if (!token || !type->FindFieldByNumber(1)->is_repeated()) continue;
    const nlohmann::json joined = Written([&](Terminal& out) {
      const std::unique_ptr<Message> rest(prototype.New());
      PagedJsonWriter writer(out, *rest);
      EXPECT_TRUE(writer.Add(first->SerializeAsString()).ok());
      EXPECT_TRUE(writer.Add(second->SerializeAsString()).ok());
      writer.Finish();
    });
    first->MergeFrom(*second);
    first->GetReflection()->ClearField(first.get(), token);
    EXPECT_EQ(joined, ByProtobuf(*first)) << type->name();
  }
}

TEST(JsonWriter, StreamsEachListThatFillsPages) {
  std::vector<v1::CheckSupportResponse> pages(4);
  pages[0].mutable_summary()->set_backend("npu");
  for (const int page : {0, 0, 1}) pages[page].add_nodes()->set_index(page);
  for (const int page : {1, 2, 2, 3}) pages[page].add_partitions()->set_index(page);
  v1::CheckSupportResponse all;
  v1::CheckSupportResponse rest;
  const nlohmann::json written = Written([&](Terminal& out) {
    PagedJsonWriter writer(out, rest);
    for (const v1::CheckSupportResponse& page : pages) {
      all.MergeFrom(page);
      EXPECT_TRUE(writer.Add(page.SerializeAsString()).ok());
    }
    writer.Finish();
  });
  EXPECT_EQ(written, ByProtobuf(all));
  EXPECT_TRUE(rest.partitions().empty());
}

TEST(JsonWriter, SkipsTheFieldsOfANewerServerAndRefusesGarbage) {
  v1::ListNodesResponse page;
  page.add_nodes()->set_op("ADD");
  v1::ListNodesResponse newer = page;
  newer.mutable_nodes(0)->GetReflection()->MutableUnknownFields(newer.mutable_nodes(0))->AddVarint(999, 1);
  const auto write = [](Terminal& out, const std::string& bytes) {
    v1::ListNodesResponse rest;
    PagedJsonWriter writer(out, rest);
    const bool is_valid = writer.Add(bytes).ok();
    if (is_valid) writer.Finish();
    return is_valid;
  };
  EXPECT_EQ(Written([&](Terminal& out) { write(out, newer.SerializeAsString()); }), ByProtobuf(page));
  Terminal unflushed(stdout);
  EXPECT_FALSE(write(unflushed, page.SerializeAsString().substr(0, 4)));
}

}  // namespace
}  // namespace oplens::cli
