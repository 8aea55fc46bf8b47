#ifndef SHADERDIALECT_IR_SHADERATTRS_TD
#define SHADERDIALECT_IR_SHADERATTRS_TD

include "ShaderDialect/IR/ShaderDialect.td"
include "mlir/IR/EnumAttr.td"

// The values are those of SPIR-V's execution models.
def Shader_Stage : I32EnumAttr<"Stage", "shader stage", [
    I32EnumAttrCase<"Vertex", 0, "vertex">,
    I32EnumAttrCase<"TessControl", 1, "tess_control">,
    I32EnumAttrCase<"TessEval", 2, "tess_eval">,
    I32EnumAttrCase<"Geometry", 3, "geometry">,
    I32EnumAttrCase<"Fragment", 4, "fragment">,
    I32EnumAttrCase<"Compute", 5, "compute">,
    I32EnumAttrCase<"TaskNV", 5267, "task_nv">,
    I32EnumAttrCase<"MeshNV", 5268, "mesh_nv">,
    I32EnumAttrCase<"RayGeneration", 5313, "ray_generation">,
    I32EnumAttrCase<"Intersection", 5314, "intersection">,
    I32EnumAttrCase<"AnyHit", 5315, "any_hit">,
    I32EnumAttrCase<"ClosestHit", 5316, "closest_hit">,
    I32EnumAttrCase<"Miss", 5317, "miss">,
    I32EnumAttrCase<"Callable", 5318, "callable">,
    I32EnumAttrCase<"Task", 5364, "task">,
    I32EnumAttrCase<"Mesh", 5365, "mesh">]> {
  let cppNamespace = "::mlir::shader";
}

def Shader_Combiner : I32EnumAttr<"Combiner", "way to combine values", [
    I32EnumAttrCase<"Add", 0, "add">,
    I32EnumAttrCase<"Mul", 1, "mul">,
    I32EnumAttrCase<"MinSI", 2, "minsi">,
    I32EnumAttrCase<"MinUI", 3, "minui">,
    I32EnumAttrCase<"MaxSI", 4, "maxsi">,
    I32EnumAttrCase<"MaxUI", 5, "maxui">,
    I32EnumAttrCase<"And", 6, "and">,
    I32EnumAttrCase<"Or", 7, "or">,
    I32EnumAttrCase<"Xor", 8, "xor">,
    I32EnumAttrCase<"MinNumF", 9, "minnumf">,
    I32EnumAttrCase<"MaxNumF", 10, "maxnumf">,
    I32EnumAttrCase<"MinimumF", 11, "minimumf">,
    I32EnumAttrCase<"MaximumF", 12, "maximumf">]> {
  let cppNamespace = "::mlir::shader";
}

def Shader_Precision : I32EnumAttr<"Precision", "precision of a derivative", [
    I32EnumAttrCase<"Fine", 0, "fine">,
    I32EnumAttrCase<"Coarse", 1, "coarse">]> {
  let cppNamespace = "::mlir::shader";
}

def Shader_ParamKind : I32Enum<"ParamKind", "kind of entry-point parameter", [
    I32EnumCase<"Builtin", 0, "builtin">,
    I32EnumCase<"Storage", 1, "storage">,
    I32EnumCase<"Uniform", 2, "uniform">,
    I32EnumCase<"PushConstant", 3, "push_constant">,
    I32EnumCase<"SpecConstant", 4, "spec_constant">,
    I32EnumCase<"Workgroup", 5, "workgroup">,
    I32EnumCase<"Input", 6, "input">,
    I32EnumCase<"Output", 7, "output">,
    I32EnumCase<"Resource", 8, "resource">,
    I32EnumCase<"Payload", 9, "payload">]> {
  let cppNamespace = "::mlir::shader";
}

def Shader_Qualifiers : I32BitEnum<"Qualifiers", "parameter qualifiers", [
    I32BitEnumCaseNone<"None", "none">,
    I32BitEnumCaseBit<"ReadOnly", 0, "readonly">,
    I32BitEnumCaseBit<"WriteOnly", 1, "writeonly">,
    I32BitEnumCaseBit<"Coherent", 2, "coherent">,
    I32BitEnumCaseBit<"Std140", 3, "std140">,
    I32BitEnumCaseBit<"Std430", 4, "std430">,
    I32BitEnumCaseBit<"Scalar", 5, "scalar">,
    I32BitEnumCaseBit<"Flat", 6, "flat">,
    I32BitEnumCaseBit<"NoPerspective", 7, "noperspective">,
    I32BitEnumCaseBit<"Centroid", 8, "centroid">,
    I32BitEnumCaseBit<"Sample", 9, "sample">,
    I32BitEnumCaseBit<"PerPrimitive", 10, "per_primitive">,
    I32BitEnumCaseBit<"Invariant", 11, "invariant">,
    I32BitEnumCaseBit<"Descriptors", 12, "descriptors">]> {
  let cppNamespace = "::mlir::shader";
  let separator = "|";
}

def Shader_ParamAttr : AttrDef<Shader_Dialect, "Param"> {
  let mnemonic = "param";
  let summary = "what an entry point's parameter stands for";
  let description = [{
    The argument attribute `shader.param`. `shader.entry` spells it after the
    parameter's type: `storage(0, 1) readonly`.
  }];
  let parameters = (ins "ParamKind":$kind,
      // The set and binding, the location, the specialization id or the offset.
      ArrayRefParameter<"uint32_t">:$numbers,
      OptionalParameter<"::mlir::StringAttr">:$builtin,
      "Qualifiers":$qualifiers,
      // The default of a specialization constant.
      OptionalParameter<"::mlir::Attribute">:$initial,
      // The name that reports and reflection show.
      "::mlir::StringAttr":$label);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kAttrName = "shader.param";
    bool has(Qualifiers any) const {
      return bitEnumContainsAny(getQualifiers(), any);
    }
    /// The form inside `shader.entry`, where the type and name are known.
    static ParamAttr parseSuffix(::mlir::AsmParser &parser, ::mlir::Type type,
                                 ::llvm::StringRef name);
    void printSuffix(::mlir::AsmPrinter &printer, ::mlir::Type type,
                     ::llvm::StringRef name) const;
  }];
}

def Shader_TargetAttr : AttrDef<Shader_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "the environment that a module is compiled for";
  let description = [{
    The module attribute `shader.target`. `vulkan` and `spirv` are minor
    versions. An imported module also keeps its memory model and what it
    declared, since not every capability can be deduced from instructions.
  }];
  let parameters = (ins "uint32_t":$vulkan, "uint32_t":$spirv,
      OptionalParameter<"::mlir::StringAttr">:$addressing,
      OptionalParameter<"::mlir::StringAttr">:$memory,
      OptionalParameter<"::mlir::ArrayAttr">:$capabilities,
      OptionalParameter<"::mlir::ArrayAttr">:$extensions);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The target of the module around `op`; Vulkan 1.2 if it names none.
    static TargetAttr lookup(::mlir::Operation *op);
    /// Vulkan 1.`vulkan` with the newest SPIR-V that it takes.
    static TargetAttr forVulkan(::mlir::MLIRContext *context, uint32_t vulkan);
    bool usesVulkanMemoryModel() const {
      return getMemory() && getMemory().getValue().starts_with("Vulkan");
    }
  }];
}

#endif // SHADERDIALECT_IR_SHADERATTRS_TD
