// A dispatch of more workgroups than the device allows, in parts.
//
// vkCmdDispatchBase cannot do it, since its base counts towards the limit. So
// a copy of the binary adds a correction, which it reads from a buffer, to each
// built-in that differs between a part and the whole. The binary is a finished
// one, so its checks and reports go by the ids of the whole too.

#ifndef SHADERDIALECT_LIB_RUNNER_SPLIT_H
#define SHADERDIALECT_LIB_RUNNER_SPLIT_H

#include "Batch.h"

namespace shaderdialect::runner {

bool needsSplit(const Device &device, Groups groups);

/// The copy of a compute shader that reads its corrections.
Result<Shader> addCorrections(const Shader &shader);

/// `arguments` are for the pipeline of that copy, and lack only its buffer.
Status recordParts(Batch &batch, const Shader &original,
                   const Arguments &arguments, const Launch &launch);

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_LIB_RUNNER_SPLIT_H
