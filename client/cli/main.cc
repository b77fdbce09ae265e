#include <CLI/CLI.hpp>
#include <iostream>

#include "client/cli/manual.h"
#include "client/cli/session_options.h"
#include "core/base/text.h"

namespace oplens::cli {
namespace {

void AddParameter(CLI::App& app, const Parameter& parameter) {
  CLI::Option* option = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&parameter.target)) {
    option = app.add_flag(parameter.name, **flag, parameter.help);
  } else if (std::string* const* text = std::get_if<std::string*>(&parameter.target)) {
    option = app.add_option(parameter.name, **text, parameter.help);
  } else {
    // One value for each mention, so that an option cannot swallow a positional argument.
    option = app.add_option(parameter.name, *std::get<std::vector<std::string>*>(parameter.target), parameter.help)
                 ->allow_extra_args(!parameter.name.starts_with('-'));
  }
  // An unset variable in a script gives an empty argument, which must not pass for leaving the option out.
  option->check([](const std::string& value) { return value.empty() ? "the value is empty" : ""; });
  // The API's text fields take nothing else.
  option->check([](const std::string& value) { return ToUtf8(value) == value ? "" : value + " is not UTF-8"; });
  option->type_name(parameter.value_name)->required(parameter.need == Parameter::kRequired);
}

std::string Examples(const std::vector<std::string>& examples) {
  std::string text = "Examples:";
  for (const std::string& example : examples) absl::StrAppend(&text, "\n  oplens ", example);
  return text;
}

// Blames the first word that the parser had no use for, if there is one.
std::string Complaint(const CLI::App& app, const CLI::ParseError& error) {
  const bool has_command = !app.get_subcommands().empty();
  const CLI::App& command = has_command ? *app.get_subcommands().front() : app;
  const std::string see_help = absl::StrCat("; see `oplens ", has_command ? command.get_name() + " " : "", "--help`");
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty()) return error.what() + see_help;

  const bool is_option = extras.front().starts_with('-');
  const std::string word = is_option ? extras.front().substr(0, extras.front().find('=')) : extras.front();
  std::vector<std::string> known;
  for (const CLI::App* subcommand : command.get_subcommands({})) known.push_back(subcommand->get_name());
  for (const CLI::Option* option : command.get_options()) {
    if (is_option) known.push_back(option->get_name());
  }
  const std::string suggestion = DidYouMean(word, std::vector<string_view>(known.begin(), known.end()));
  const string_view problem = is_option ? "no option" : has_command ? "unexpected argument" : "no command";
  return absl::StrCat(problem, " \"", word, "\"", suggestion.empty() ? see_help : suggestion);
}

int Main(int argc, char** argv) {
  CLI::App app(kPurpose, "oplens");
  app.set_version_flag("--version", "oplens " OPLENS_VERSION);
  const auto print = [](std::string (*text)()) { return [=] { throw CLI::CallForVersion(text(), 0); }; };
  app.add_flag_callback("--man-page", print(ManPage), "Print the manual page, in roff");
  app.add_flag_callback("--completion", print(BashCompletion), "Print a completion script for bash");
  app.require_subcommand(1);
  app.footer(
      Examples({"info net.tflite", "nodes net.onnx --class convolution", "support net.tflite --backend xnnpack"}) +
      "\n\nExit status: " + kExitStatuses);

  SessionOptions options;
  const std::vector<std::unique_ptr<Command>> commands = AllCommands();
  Command* chosen = nullptr;
  for (const std::unique_ptr<Command>& command : commands) {
    const Usage usage = command->Describe();
    CLI::App& subcommand = *app.add_subcommand(usage.name, usage.summary);
    subcommand.preparse_callback([&, usage](size_t) {
      chosen = command.get();
      subcommand.footer(Examples(usage.examples));
      for (const Parameter& parameter : usage.parameters) AddParameter(subcommand, parameter);
      for (const Parameter& parameter : options.Parameters()) AddParameter(subcommand, parameter);
      subcommand.option_defaults()->group("With a server");
      for (const Parameter& parameter : options.ConnectionParameters()) AddParameter(subcommand, parameter);
    });
  }
  if (argc == 1) {
    std::cerr << app.help();
    return 2;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    ExitWithError(Complaint(app, error));
  }
  RunAndExit(*chosen, options);
}

}  // namespace
}  // namespace oplens::cli

int main(int argc, char** argv) { return oplens::cli::Main(argc, argv); }
