// Prints the reflection of a binary that our compiler has not touched.

#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Report/File.h"
#include "ShaderDialect/Report/SiteFile.h"

#include <iostream>

using namespace shaderdialect;

static Result<std::string> reflectFile(const std::string &path) {
  SHADER_TRY_LET(bytes, readFile(path, 256));
  SHADER_TRY_LET(words, report::readSpirvWords(bytes));
  SHADER_TRY_LET(reflected, reflection::reflect(words));
  return formatJson(reflected);
}

int main(int argc, char **argv) {
  Result<std::string> json = reflectFile(argc == 2 ? argv[1] : "");
  if (!json) {
    std::cerr << "error: " << json.error().message << '\n';
    return 1;
  }
  std::cout << *json;
  return 0;
}
