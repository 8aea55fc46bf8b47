// From what a binary declares to what a host enables, by Vulkan's registry.

#ifndef SHADERDIALECT_LIB_REFLECTION_ENABLERS_H
#define SHADERDIALECT_LIB_REFLECTION_ENABLERS_H

#include "ShaderDialect/Reflection/Reflection.h"

namespace shaderdialect::reflection {

/// Completes `needs`, which holds what single instructions ask for, with what
/// the declarations ask for and with every extension that all this rests on.
void addEnablers(const std::set<spv::Capability> &capabilities,
                 const std::vector<std::string> &spirvExtensions,
                 Requirements &needs);

} // namespace shaderdialect::reflection

#endif // SHADERDIALECT_LIB_REFLECTION_ENABLERS_H
