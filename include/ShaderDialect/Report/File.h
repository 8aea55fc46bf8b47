// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_REPORT_FILE_H
#define SHADERDIALECT_REPORT_FILE_H

#include "ShaderDialect/Report/Sources.h"
#include "ShaderDialect/Support/File.h"

#endif // SHADERDIALECT_REPORT_FILE_H
