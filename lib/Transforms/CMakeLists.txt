add_shader_library(ShaderCoreTransforms
  Normalize/Atomics.cpp
  Normalize/FailurePaths.cpp
  Normalize/FlowGraph.cpp
  Normalize/Interface/ForbiddenLayouts.cpp
  Normalize/Interface/Layout.cpp
  Normalize/Interface/LowerInterface.cpp
  Normalize/Interface/ResolvePointers.cpp
  Normalize/Interface/SpecializeCalls.cpp
  Normalize/Legalize/Elements.cpp
  Normalize/Legalize/ExpandOps.cpp
  Normalize/Legalize/ExpandSubgroupOps.cpp
  Normalize/Legalize/ExpandVectorOps.cpp
  Normalize/Legalize/LowerGPUModules.cpp
  Normalize/Legalize/NarrowIndex.cpp
  Normalize/Legalize/SplitVectors.cpp
  Normalize/Legalize/SupportedTypes.cpp
  Normalize/LowerGraphicsOps.cpp
  Normalize/LowerMemRefs.cpp
  Normalize/MapPaths.cpp
  Normalize/MemRefVariables.cpp
  Normalize/Specialize.cpp
  Normalize/Structurize.cpp
  Normalize/Views.cpp
  Simplify/EraseDeadValues.cpp
  Simplify/LegalizeBreaks.cpp
  Simplify/LocalizeGlobals.cpp
  Simplify/PromoteVariables.cpp
  Simplify/Simplify.cpp
  Simplify/SimplifyStructure.cpp
  Utils/Addresses.cpp
  Utils/Emitter.cpp
  Utils/Globals.cpp
  Utils/Inline.cpp
  Utils/Options.cpp
  Utils/OtherPlaces.cpp
  Utils/Regions.cpp
  Utils/Variables.cpp
  Verify/RequireSteps.cpp
  Verify/VerifyProgram.cpp
  Verify/VerifyStages.cpp
  Verify/WarnDivergentBarriers.cpp
  LINK ShaderAnalysis ShaderReflection
  MLIR
    MLIRAffineToStandard MLIRAffineTransforms MLIRControlFlowDialect
    MLIRFuncDialect MLIRGPUDialect MLIRIndexDialect MLIRMathDialect MLIRMemRefDialect MLIRPass
    MLIRSCFDialect MLIRSCFTransforms MLIRSPIRVDialect MLIRTransformUtils MLIRVectorDialect
)
