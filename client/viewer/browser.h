#pragma once

#include <string>

namespace oplens::viewer {

// Shows the address in the user's browser, if there is a desktop. Failing is silent: the address has been printed.
void OpenBrowser(const std::string& url);

}  // namespace oplens::viewer
