// Uses the system's Abseil and FlatBuffers, whose versions are not Twite's.
#include <absl/status/status.h>
#include <absl/strings/str_cat.h>
#include <flatbuffers/flexbuffers.h>

#include <string>

std::string CallOwnLibraries() {
  flexbuffers::Builder builder;
  builder.Int(42);
  builder.Finish();
  const absl::Status status =
      absl::UnknownError(absl::StrCat(flexbuffers::GetRoot(builder.GetBuffer()).AsInt32()));
  return std::string(status.message());
}
