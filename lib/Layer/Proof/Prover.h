// Proves that no invocation of a dispatch can fail a check, by abstract
// interpretation of the shader's plan with that dispatch's inputs.

#ifndef SHADERDIALECT_LIB_LAYER_PROOF_PROVER_H
#define SHADERDIALECT_LIB_LAYER_PROOF_PROVER_H

#include "Proof/Plan.h"

namespace shaderdialect::layer::proof {

/// `inputs` has a word for each of the plan's. False means only that no proof
/// was found. The search takes from `fuel`, and gives up when that is spent.
bool prove(const Plan &plan, const std::vector<uint32_t> &inputs,
           int64_t &fuel);

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_LIB_LAYER_PROOF_PROVER_H
