#include "client/cli/manual.h"

#include <absl/strings/str_replace.h>

#include "client/cli/session_options.h"
#include "core/base/text.h"

namespace oplens::cli {
namespace {

bool IsOption(const Parameter& parameter) { return parameter.name.starts_with('-'); }

std::vector<Parameter> CommonParameters() {
  static SessionOptions options;
  std::vector<Parameter> all = options.Parameters();
  std::ranges::move(options.ConnectionParameters(), std::back_inserter(all));
  return all;
}

// One line of text, which roff will not take for a request.
std::string Roff(string_view text) {
  return absl::StrCat("\\&", absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", " "}}));
}

void AppendParameters(std::string& page, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    absl::StrAppend(&page, ".TP\n\\fB", Roff(parameter.name), "\\fR \\fI", Roff(parameter.value_name), "\\fR\n",
                    Roff(parameter.help), "\n");
  }
}

void AppendCommand(std::string& page, const Usage& usage) {
  std::string synopsis = "oplens " + usage.name;
  for (const Parameter& parameter : usage.parameters) {
    if (parameter.need == Parameter::kRequired) {
      absl::StrAppend(&synopsis, " ", parameter.name, IsOption(parameter) ? " " : "", parameter.value_name);
    } else if (!IsOption(parameter)) {
      absl::StrAppend(&synopsis, " [", parameter.name, "]");
    }
  }
  absl::StrAppend(&page, ".SS ", Roff(synopsis), "\n", Roff(usage.summary), ".\n");
  AppendParameters(page, usage.parameters);
  page += ".PP\n.EX\n";
  for (const std::string& example : usage.examples) absl::StrAppend(&page, "$ oplens ", Roff(example), "\n");
  page += ".EE\n";
}

std::string OptionNames(const std::vector<Parameter>& parameters) {
  std::string names;
  for (const Parameter& parameter : parameters) {
    if (IsOption(parameter)) absl::StrAppend(&names, " ", absl::StrReplaceAll(parameter.name, {{",", " "}}));
  }
  return names;
}

}  // namespace

std::string ManPage() {
  std::string page = absl::StrCat(
      ".TH OPLENS 1\n.SH NAME\noplens \\- inspect Circle, TFLite, ONNX, TensorFlow and PyTorch models\n"
      ".SH SYNOPSIS\n\\fBoplens\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR]...\n.SH DESCRIPTION\n",
      kPurpose, "\n.SH COMMANDS\n");
  for (const auto& command : AllCommands()) AppendCommand(page, command->Describe());
  page += ".SH OPTIONS OF EVERY COMMAND\n";
  AppendParameters(page, CommonParameters());
  return absl::StrCat(page, ".SH EXIT STATUS\n", kExitStatuses, "\n.SH SEE ALSO\n.BR oplensd (1)");
}

std::string BashCompletion() {
  std::string commands;
  std::string cases;
  for (const auto& command : AllCommands()) {
    const Usage usage = command->Describe();
    absl::StrAppend(&commands, " ", usage.name);
    absl::StrAppend(&cases, "      ", usage.name, ") words+='", OptionNames(usage.parameters), "' ;;\n");
  }
  return absl::StrCat(R"(# Completes commands and options, and leaves file names to the shell.
_oplens() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words='--help --version)",
                      commands, R"('
  elif [[ $word == -* ]]; then
    words='--help)",
                      OptionNames(CommonParameters()), R"('
    case ${COMP_WORDS[1]} in
)",
                      cases, R"(    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _oplens oplens)");
}

}  // namespace oplens::cli
