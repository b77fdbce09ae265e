#include "oplens/digest.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <stdexcept>

namespace oplens {

Sha256::Sha256() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!state_ || !EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr)) {
    throw std::runtime_error("OpenSSL offers no SHA-256");
  }
}

Sha256& Sha256::Add(absl::string_view bytes) {
  EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
  return *this;
}

Sha256& Sha256::AddZeros(uint64_t count) {
  const std::string zeros(std::min<uint64_t>(count, 64 << 10), '\0');
  for (; count > zeros.size(); count -= zeros.size()) Add(zeros);
  return Add({zeros.data(), count});
}

std::string Sha256::Finish() {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal_ex(state_.get(), reinterpret_cast<unsigned char*>(hash.data()), nullptr);
  return absl::BytesToHexString(hash);
}

std::string ModelDigest(const std::string& main_hash, const std::map<std::string, std::string>& side_hashes) {
  if (side_hashes.empty()) return absl::StrCat(kDigestPrefix, main_hash);
  Sha256 list;
  list.Add(kFileListHeading).Add(main_hash).Add("\n");
  for (const auto& [path, hash] : side_hashes) list.Add(hash).Add(" ").Add(path).Add("\n");
  return absl::StrCat(kDigestPrefix, list.Finish());
}

absl::string_view DigestIn(absl::string_view model) {
  const absl::string_view digest = model.substr(model.rfind('@') + 1);
  const bool well_formed = digest.size() == kDigestPrefix.size() + 2 * size_t{SHA256_DIGEST_LENGTH} &&
                           absl::StartsWith(digest, kDigestPrefix) &&
                           digest.find_first_not_of("0123456789abcdef", kDigestPrefix.size()) == digest.npos;
  return well_formed ? digest : "";
}

absl::string_view LabelOf(absl::string_view model) {
  return DigestIn(model).empty() ? model : model.substr(0, model.rfind('@'));
}

}  // namespace oplens
