#include "server/http/viewer_page.h"

#include <absl/strings/match.h>

#include "core/base/embedded_file.h"

namespace oplens {
std::span<const EmbeddedFile> PageFiles();
}

namespace oplens::http {

void SendPageFile(Exchange& exchange, string_view name) {
  constexpr std::pair<string_view, string_view> kContentTypes[] = {{".html", "text/html; charset=utf-8"},
                                                                   {".css", "text/css; charset=utf-8"},
                                                                   {".js", "text/javascript; charset=utf-8"},
                                                                   {".svg", "image/svg+xml"}};
  exchange.AddHeader("Content-Security-Policy",
                     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
  exchange.AddHeader("Cross-Origin-Resource-Policy", "same-origin");
  // Without "same-origin", a browser would send the page's own calls with the origin "null".
  exchange.AddHeader("Referrer-Policy", "same-origin");
  const auto file = std::ranges::find(PageFiles(), name.empty() ? "index.html" : name, &EmbeddedFile::name);
  for (const auto& [suffix, type] : kContentTypes) {
    if (file != PageFiles().end() && absl::EndsWith(file->name, suffix))
      return exchange.Send(200, type, file->contents);
  }
  exchange.Send(404, "text/plain", "no such page\n");
}

}  // namespace oplens::http
