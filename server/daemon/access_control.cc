#include "server/daemon/access_control.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <grpcpp/security/server_credentials.h>
#include <openssl/crypto.h>

#include "core/base/settings_file.h"

namespace oplens {
namespace {

constexpr size_t kShortestToken = 16;
constexpr string_view kRights[] = {"read-only", "read-weights", "read-write"};  // In the order of Access.

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> LoadCredentials(const AccessOptions& options) {
  if (options.tls_cert.empty()) return grpc::InsecureServerCredentials();
  OPLENS_TRY(key, ReadSettingsFile(options.tls_key));
  OPLENS_TRY(certificate, ReadSettingsFile(options.tls_cert));
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({key, certificate});
  if (!options.client_ca.empty()) {
    OPLENS_TRY(authorities, ReadSettingsFile(options.client_ca));
    if (!absl::StrContains(authorities, "-----BEGIN")) {
      return absl::InvalidArgumentError(absl::StrCat(options.client_ca, ": it holds no certificate in PEM form"));
    }
    tls.pem_root_certs = authorities;
    // Not required for the connection, so that health checks and holders of tokens need none.
    tls.client_certificate_request = GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(tls);
}

}  // namespace

absl::StatusOr<AccessControl> AccessControl::Load(const AccessOptions& options) {
  AccessControl control;
  OPLENS_TRY(credentials, LoadCredentials(options));
  control.credentials_ = credentials;
  control.takes_certificates_ = !options.client_ca.empty();
  control.certified_writers_ = options.client_writers;
  control.certified_weight_readers_ = options.client_weight_readers;
  if (!options.tokens.empty()) {
    OPLENS_TRY(text, ReadSettingsFile(options.tokens));
    OPLENS_RETURN_IF_ERROR(About(options.tokens, control.AddTokens(text)));
  }
  return control;
}

// An error never quotes the line, which may hold a token anywhere.
absl::Status AccessControl::AddTokens(string_view text) {
  int number = 0;
  for (const string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    const auto fault = [at = ++number](string_view what) {
      return absl::InvalidArgumentError(absl::StrCat("line ", at, ": ", what));
    };
    const std::vector<string_view> words = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].front() == '#') continue;
    const string_view* right = std::ranges::find(kRights, words[0]);
    if (words.size() != 3 || right == std::end(kRights)) {
      return fault(R"(expected "read-only HOLDER TOKEN", or the same with "read-weights" or "read-write")");
    }
    if (words[2].size() < kShortestToken || !std::ranges::all_of(words[2], absl::ascii_isgraph)) {
      return fault(absl::StrCat("a token needs at least ", kShortestToken, " characters, all printable ASCII"));
    }
    std::string hash = Sha256().Add(words[2]).Finish();
    if (std::ranges::count(tokens_, hash, &Token::hash) > 0) return fault("the token is listed twice");
    tokens_.push_back({std::move(hash), std::string(words[1]), static_cast<Access>(right - kRights)});
  }
  return tokens_.empty() ? absl::InvalidArgumentError("it lists no token") : absl::OkStatus();
}

// Hashes are compared, all of them and each in full, so that the time taken tells nothing of any token.
absl::StatusOr<Caller> AccessControl::HolderOf(string_view authorization) const {
  constexpr string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return absl::UnauthenticatedError("not a bearer token");
  const std::string hash = Sha256().Add(authorization.substr(kScheme.size())).Finish();
  const Token* found = nullptr;
  for (const Token& token : tokens_) {
    if (CRYPTO_memcmp(token.hash.data(), hash.data(), hash.size()) == 0) found = &token;
  }
  if (!found) return absl::UnauthenticatedError("the server does not know this token");
  return Caller{found->holder, found->access};
}

absl::StatusOr<Caller> AccessControl::Identify(const Stream& stream) const {
  if (tokens_.empty() && !takes_certificates_) return Caller();
  if (const auto header = stream.authorization(); header && !tokens_.empty()) return HolderOf(*header);
  if (!takes_certificates_) return absl::UnauthenticatedError("the server needs a token");
  const std::optional<std::string> name = stream.certified_name();
  if (!name) {
    return absl::UnauthenticatedError(
        absl::StrCat("the server needs a client certificate", tokens_.empty() ? "" : " or a token"));
  }
  if (std::ranges::count(certified_writers_, *name) > 0) return Caller{*name, Access::kWrite};
  return Caller{*name, std::ranges::count(certified_weight_readers_, *name) > 0 ? Access::kReadWeights : Access::kRead};
}

}  // namespace oplens
