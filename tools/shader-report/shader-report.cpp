// Decodes a report buffer that the user's own host has read back.

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Report/Sources.h"
#include "ShaderDialect/Support/File.h"
#include "ShaderDialect/Support/SourceLanguage.h"

#include <iostream>
#include <iterator>

using namespace shaderdialect;

static constexpr std::string_view kUsage =
    R"(usage: shader-report [options] SHADER... DUMP

Prints the aborts and prints in DUMP, the bytes of a report buffer. Each SHADER
is a binary compiled with --abort=report, or the file that --sites wrote for it.

  --json       Print JSON
  --no-source  Do not show each abort's line of source
  --help       Print this text
  --version    Print the version

Exit status: 0 without an error, 1 if the input was refused, 2 after an error.
)";

static Result<report::Report> decodeFiles(std::vector<std::string> paths) {
  std::string dumpPath = std::move(paths.back());
  paths.pop_back();
  std::vector<report::SiteTable> tables;
  std::string notes;
  for (const std::string &path : paths) {
    SHADER_TRY_LET(bytes, readFile(path, 256));
    SHADER_TRY(refuseSource(path, bytes));
    SHADER_TRY_LET(found, report::readSiteTables(bytes).about(path));
    // A stage that cannot abort has no table, which matters only if the dump
    // turns out to need one.
    if (found.empty())
      notes += "\nnote: '" + path +
               "' has no site table; compile it with --abort=report or, if it "
               "was stripped, give the file that --sites wrote";
    std::move(found.begin(), found.end(), std::back_inserter(tables));
  }
  SHADER_TRY_LET(dump, readFile(dumpPath, 4096));
  if (report::isSpirv(dump))
    return Error{dumpPath + ": this is a shader; the dump comes last"};
  Result<report::Report> decoded = report::decode(dump, tables).about(dumpPath);
  if (!decoded)
    return Error{decoded.error().message + notes};
  return decoded;
}

int main(int argc, char **argv) {
  bool json = false;
  bool showSource = true;
  std::vector<std::string> paths;
  for (int i = 1; i < argc; ++i) {
    std::string_view argument = argv[i];
    if (argument == "--help" || argument == "-h") {
      std::cout << kUsage;
      return 0;
    }
    if (argument == "--version") {
      std::cout << "shader-report " SHADER_VERSION "\n";
      return 0;
    }
    if (argument == "--json") {
      json = true;
    } else if (argument == "--no-source") {
      showSource = false;
    } else if (argument.substr(0, 1) == "-") {
      std::cerr << "error: unknown option '" << argument << "'\n" << kUsage;
      return 1;
    } else {
      paths.emplace_back(argument);
    }
  }
  if (paths.size() < 2) {
    std::cerr << "error: expected a shader and a dump\n" << kUsage;
    return 1;
  }

  Result<report::Report> decoded = decodeFiles(std::move(paths));
  if (!decoded) {
    std::cerr << "error: " << decoded.error().message << '\n';
    return 1;
  }
  if (json)
    std::cout << formatJson(*decoded);
  else
    std::cout << formatPrints(*decoded)
              << formatAborts(*decoded, showSource ? makeSourceReader()
                                                   : report::SourceReader());
  if (!std::cout.flush()) {
    std::cerr << "error: cannot write to standard output\n";
    return 1;
  }
  return decoded->hasErrors() ? 2 : 0;
}
