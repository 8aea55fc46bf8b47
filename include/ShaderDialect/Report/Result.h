// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_REPORT_RESULT_H
#define SHADERDIALECT_REPORT_RESULT_H

#include "ShaderDialect/Support/Result.h"

#endif // SHADERDIALECT_REPORT_RESULT_H
