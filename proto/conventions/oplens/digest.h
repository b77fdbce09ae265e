#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

struct evp_md_ctx_st;

// How an upload is addressed, as store.proto lays down. Client and server must agree on it.
namespace oplens {

inline constexpr absl::string_view kDigestPrefix = "sha256:";
// Starts the text that is hashed for a model with side files.
inline constexpr absl::string_view kFileListHeading = "oplens files 1\n";

class Sha256 {
 public:
  Sha256();
  Sha256& Add(absl::string_view bytes);
  Sha256& AddZeros(uint64_t count);
  // In hex. Nothing may be added afterwards.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

// From the hashes of its main file and, by path, of its side files.
std::string ModelDigest(const std::string& main_hash, const std::map<std::string, std::string>& side_hashes);

// The digest in "sha256:HEX" or "LABEL@sha256:HEX"; empty for any other text.
absl::string_view DigestIn(absl::string_view model);
// What to call a model in a message: the LABEL of "LABEL@sha256:HEX", or else all of it.
absl::string_view LabelOf(absl::string_view model);

}  // namespace oplens
