#include "core/readers/proto_reader.h"

namespace oplens {

uint64_t ProtoReader::LongVarint(const char*& cursor, const char* end) const {
  try {
    return protozero::decode_varint(&cursor, end);
  } catch (const protozero::exception&) {
    ThrowDamaged();
  }
}

void ProtoReader::ThrowDamaged() const {
  ThrowMalformed("the file is cut off or damaged: no valid protobuf field near offset ", at_);
}

void ProtoReader::ThrowTooLong() const {
  ThrowMalformed("the file is cut off or damaged: a field at offset ", at_, " claims ", value_, " bytes, but only ",
                 end_ - at_, " follow");
}

}  // namespace oplens
