// From C++ values to those of the C API.

#ifndef SHADERDIALECT_LIB_CAPI_WRAP_H
#define SHADERDIALECT_LIB_CAPI_WRAP_H

#include "ShaderDialect-c/Report.h"
#include "ShaderDialect/Report/Report.h"

namespace shaderdialect {

inline SdString wrap(const std::string &text) {
  return {text.c_str(), text.size()};
}
SdString wrap(std::string &&) = delete;

/// A new handle, for sdReportDestroy.
SdReport *wrap(Result<report::Report> decoded);
Result<report::Report> unwrap(const SdReport &report);

} // namespace shaderdialect

#endif // SHADERDIALECT_LIB_CAPI_WRAP_H
