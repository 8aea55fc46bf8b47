// Runs the program, and collects what it and its children send.

#ifndef SHADERDIALECT_TOOLS_SHADER_SANITIZE_SUPERVISOR_H
#define SHADERDIALECT_TOOLS_SHADER_SANITIZE_SUPERVISOR_H

#include "Findings/Collector.h"

namespace shaderdialect::layer {

/// Returns the program's exit status, or 128 plus the signal that ended it.
/// `command` ends in null.
Result<int> supervise(char **command, Collector &collector);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_TOOLS_SHADER_SANITIZE_SUPERVISOR_H
