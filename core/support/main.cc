// pack_profiles OUTPUT.cc: a step of the build. Checks each built-in profile as a user's is checked, and writes the
// source that defines PackedProfiles().

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include <fstream>
#include <iostream>
#include <map>

#include "core/support/loading/load_profile.h"
#include "core/support/loading/packed_profile.h"

namespace oplens {

// This program runs before there are any, so a built-in profile has to extend another by its full name.
std::span<const string_view> PackedProfiles() { return {}; }

namespace {

absl::Status WriteSource(const char* path) {
  std::vector<ProfileInfo> infos;
  std::map<std::string, std::string> packed;
  for (const auto& [file, text] : ProfileFiles()) {
    if (!absl::EndsWith(file, ".json")) continue;
    OPLENS_TRY(profile, ParseProfile(text, file));
    if (file != profile->name + ".json") {
      return absl::InvalidArgumentError(absl::StrCat(file, ": must be named after its profile, ", profile->name));
    }
    infos.push_back(static_cast<const ProfileInfo&>(*profile));
    packed[profile->name] = PackProfile(*profile);
  }
  SortProfiles(infos);

  std::ofstream out(path);
  out << "#include \"core/base/text.h\"\nnamespace oplens {\nconstexpr string_view kPacked[] = {\n";
  for (const ProfileInfo& info : infos) {
    out << "{\"" << absl::CEscape(packed[info.name]) << "\", " << packed[info.name].size() << "},\n";
  }
  out << "};\nstd::span<const string_view> PackedProfiles() { return kPacked; }\n}\n" << std::flush;
  return out ? absl::OkStatus() : absl::UnavailableError(absl::StrCat(path, ": cannot be written"));
}

}  // namespace
}  // namespace oplens

int main(int argc, char** argv) {
  const absl::Status status = argc == 2 ? oplens::WriteSource(argv[1]) : absl::InvalidArgumentError("expected a path");
  if (!status.ok()) std::cerr << "pack_profiles: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
