#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/base/file.h"

// What a program that embeds the service may ask about the files of a model on this machine.
namespace oplens {

// The two parts of "ARCHIVE#MEMBER". For any other path they are the path and "".
std::string WithoutMember(const std::string& path);
std::string MemberSuffixOf(const std::string& path);

// Why the model cannot be read, if it cannot.
absl::Status TryToOpen(const std::string& path);
// Whether the file, or the archive's member, is not there at all. A damaged one is there.
bool IsAbsentModel(const std::string& path);

// Refuses a side file, named from the model's folder, that no server should see.
absl::Status CheckMayBeSent(const std::string& side_file);

struct FilesToUpload {
  std::filesystem::path main;
  std::map<std::string, std::vector<ByteRange>> side_files;  // What the model uses of each.
  std::function<bool()> changed = [] { return false; };      // Since they were listed.
};
// The model must be whole.
absl::StatusOr<FilesToUpload> ListFilesToUpload(const std::string& path);

}  // namespace oplens
