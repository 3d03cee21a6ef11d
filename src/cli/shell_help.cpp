#include "cli/shell_help.hpp"

#include <fmt/core.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "core/version.hpp"

namespace assay {
namespace {

using Visit = std::function<void(const std::string& path, const Command&)>;

void walk(const std::string& path, const Command& command, const Visit& visit) {
  visit(path, command);
  for (const Command& each : command.subcommands) walk(path + " " + each.name, each, visit);
}

bool is_flag(const Option& option) { return option.kind <= Option::Kind::Values; }

std::string roff(const std::string& text) { return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"); }

std::string describe(const std::string& path, const Command& command) {
  std::string text = fmt::format(".SS {}\n{}\n", roff(path), roff(command.help));
  for (const Option& option : command.options) {
    const std::string alias = option.alias.empty() ? "" : ", " + replace_all(option.alias, ",", ", ");
    const std::string names = is_flag(option)                     ? "--" + option.name + alias
                              : option.kind == Option::Kind::Rest ? "--"
                                                                  : "";
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names), roff(option.value_name), roff(option.help));
  }
  return text;
}

}  // namespace

std::string man_page(const Command& program) {
  std::string text = fmt::format(
      ".TH ASSAY 1 \"\" \"assay {}\"\n.SH NAME\nassay \\- test, benchmark and watch GPU nodes\n"
      ".SH SYNOPSIS\n.B assay\n.I COMMAND\n.RI [ OPTION ...]\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
      version(), roff(program.help));
  for (const Command& command : program.subcommands)
    walk(program.name + " " + command.name, command,
         [&](const std::string& path, const Command& each) { text += describe(path, each); });
  return text;
}

std::string completion_script(const Command& program, const std::string& shell) {
  const bool zsh = choose("shell", shell, {"bash", "zsh"}) == "zsh";
  std::string cases;
  walk(program.name, program, [&](const std::string& path, const Command& command) {
    std::vector<std::string> words{"--help"};
    for (const Command& each : command.subcommands) words.push_back(each.name);
    for (const Option& option : command.options) {
      if (is_flag(option)) words.push_back("--" + option.name);
    }
    // The longer paths must come first. After a command, a word without a dash is left to the shell, as a file.
    const bool leaf = command.subcommands.empty();
    cases.insert(0, fmt::format("    \"{} \"*) {}words=\"{}\" ;;\n", path, leaf ? "[[ $current == -* ]] && " : "",
                                join(words, " ")));
  });
  return fmt::format(R"({}_assay() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  case "assay ${{COMP_WORDS[*]:1:$((COMP_CWORD - 1))}} " in
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _assay assay
)",
                     zsh ? "autoload -U +X bashcompinit && bashcompinit\n" : "", cases);
}

}  // namespace assay
