#include "oplens/errors.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <google/protobuf/unknown_field_set.h>

namespace oplens {
namespace {

// The two google.rpc messages are a few fields each, and linking their descriptors would clash with a program's own.
using Fields = google::protobuf::UnknownFieldSet;

constexpr char kPayload[] = "type.googleapis.com/oplens.v1.ErrorReason";
constexpr char kErrorInfoType[] = "type.googleapis.com/google.rpc.ErrorInfo";
constexpr absl::string_view kPrefix = "ERROR_REASON_";
constexpr int kStatusCode = 1, kStatusMessage = 2, kStatusDetails = 3;
constexpr int kAnyType = 1, kAnyValue = 2;
constexpr int kInfoReason = 1, kInfoDomain = 2;

std::string Serialized(const Fields& fields) {
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

// The first text or message with this number; empty if there is none.
std::string FieldIn(const std::string& message, int number) {
  Fields fields;
  if (!fields.ParseFromString(message)) return "";
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED) return field.length_delimited();
  }
  return "";
}

v1::ErrorReason UsualReason(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kOk:
      return v1::ERROR_REASON_UNSPECIFIED;
    case kInvalidArgument:
    case kOutOfRange:
    case kAlreadyExists:
      return v1::ERROR_REASON_REQUEST_INVALID;
    case kNotFound:
      return v1::ERROR_REASON_NOT_FOUND;
    case kAborted:
      return v1::ERROR_REASON_CHANGED;
    case kFailedPrecondition:
      return v1::ERROR_REASON_CANNOT_ANSWER;
    case kResourceExhausted:
      return v1::ERROR_REASON_LIMIT_REACHED;
    case kUnauthenticated:
      return v1::ERROR_REASON_CREDENTIALS_INVALID;
    case kPermissionDenied:
      return v1::ERROR_REASON_FORBIDDEN;
    case kDataLoss:
      return v1::ERROR_REASON_STORE_DAMAGED;
    case kCancelled:
    case kDeadlineExceeded:
    case kUnavailable:
      return v1::ERROR_REASON_INTERRUPTED;
    case kUnimplemented:
      return v1::ERROR_REASON_UNIMPLEMENTED;
    default:
      return v1::ERROR_REASON_INTERNAL;
  }
}

}  // namespace

absl::Status WithReason(absl::Status status, v1::ErrorReason reason) {
  if (!status.ok() && reason != v1::ERROR_REASON_UNSPECIFIED && !status.GetPayload(kPayload)) {
    const std::string number = absl::StrCat(static_cast<int>(reason));
    status.SetPayload(kPayload, absl::Cord(number));
  }
  return status;
}

absl::Status WithModelReason(const absl::Status& status) {
  if (absl::IsNotFound(status)) return WithReason(status, v1::ERROR_REASON_MODEL_NOT_FOUND);
  if (absl::IsPermissionDenied(status)) return WithReason(status, v1::ERROR_REASON_MODEL_FORBIDDEN);
  return absl::IsInvalidArgument(status) ? WithReason(status, v1::ERROR_REASON_MODEL_INVALID) : status;
}

v1::ErrorReason ReasonOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kPayload);
  int number = 0;
  const bool is_given = payload && absl::SimpleAtoi(std::string(*payload), &number) && v1::ErrorReason_IsValid(number);
  return is_given ? static_cast<v1::ErrorReason>(number) : UsualReason(status.code());
}

std::string ReasonName(v1::ErrorReason reason) { return v1::ErrorReason_Name(reason).substr(kPrefix.size()); }

std::string ErrorInfoOf(const absl::Status& status) {
  Fields info;
  info.AddLengthDelimited(kInfoReason, ReasonName(ReasonOf(status)));
  info.AddLengthDelimited(kInfoDomain, "oplens");
  return Serialized(info);
}

std::string ErrorDetailsOf(const absl::Status& status) {
  Fields any;
  any.AddLengthDelimited(kAnyType, kErrorInfoType);
  any.AddLengthDelimited(kAnyValue, ErrorInfoOf(status));
  Fields details;
  details.AddVarint(kStatusCode, static_cast<uint64_t>(status.code()));
  details.AddLengthDelimited(kStatusMessage, std::string(status.message()));
  details.AddLengthDelimited(kStatusDetails, Serialized(any));
  return Serialized(details);
}

v1::ErrorReason ReasonInDetails(const std::string& details) {
  const std::string any = FieldIn(details, kStatusDetails);
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  if (FieldIn(any, kAnyType) == kErrorInfoType) {
    v1::ErrorReason_Parse(absl::StrCat(kPrefix, FieldIn(FieldIn(any, kAnyValue), kInfoReason)), &reason);
  }
  return reason;
}

v1::Error ToError(const absl::Status& status) {
  v1::Error error;
  error.set_code(static_cast<int32_t>(status.code()));
  error.set_message(std::string(status.message()));
  error.set_reason(ReasonOf(status));
  return error;
}

absl::Status FromError(const v1::Error& error) {
  const auto code = error.code() == 0 ? absl::StatusCode::kUnknown : static_cast<absl::StatusCode>(error.code());
  return WithReason({code, error.message()}, error.reason());
}

}  // namespace oplens
