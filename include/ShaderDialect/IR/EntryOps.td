// Entry points. Included by ShaderOps.td.

def Shader_EntryOp : Shader_Op<"entry", [
    AffineScope, AutomaticAllocationScope, FunctionOpInterface,
    IsolatedFromAbove, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "An entry point";
  let description = [{
    The typed parameters are the interface; passes create the globals,
    decorations and capabilities.

    ```mlir
    shader.entry compute @main(
        %id: vector<3xi32> builtin(GlobalInvocationId),
        %src: memref<?xi32> storage(0, 0) readonly,
        %scale: f32 push_constant,
        %rounds: i32 spec_constant(0) = 4,
        %tile: memref<64xi32> workgroup)
        workgroup_size(64, 1, 1) {
      shader.return
    }
    ```

    After the parameters come, each optional: `as "name"`, the name that the
    host uses where it is not the symbol; `workgroup_size`; for a mesh shader
    `points`, `lines` or `triangles` with its limits, as in
    `triangles(vertices = 64, primitives = 126)`; `early_fragment_tests`;
    `modes {...}`, further execution modes; and `interface [...]`, globals that belong to the entry
    point even if it does not use them.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
      TypeAttrOf<FunctionType>:$function_type,
      Shader_Stage:$stage,
      OptionalAttr<StrAttr>:$export_name,
      OptionalAttr<DenseI32ArrayAttr>:$workgroup_size,
      OptionalAttr<DictionaryAttr>:$modes,
      OptionalAttr<FlatSymbolRefArrayAttr>:$interface,
      OptionalAttr<DictArrayAttr>:$arg_attrs,
      OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region MinSizedRegion<1>:$body);
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "Stage":$stage, "::llvm::StringRef":$name,
                   CArg<"::llvm::ArrayRef<int32_t>", "{}">:$workgroupSize)>
  ];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return {}; }
    ::mlir::Region *getCallableRegion() { return &getBody(); }

    ParamAttr getParam(unsigned index) {
      return getArgAttrOfType<ParamAttr>(index, ParamAttr::kAttrName);
    }
    ::mlir::BlockArgument addParam(::mlir::Type type, ParamAttr param,
                                   ::mlir::Location loc);
    /// Whether the stage runs in workgroups that share memory.
    bool hasWorkgroups();
  }];
}

def Shader_ReturnOp : Shader_Op<"return", [
    Pure, ReturnLike, Terminator, HasParent<"EntryOp">]> {
  let summary = "Ends an entry point";
  let description = [{
    It ends a block of the body itself. Inside a region, `shader.leave` does.
  }];
  let assemblyFormat = "attr-dict";
}

def Shader_BarrierOp : Shader_Op<"barrier", [Shader_Ordered, Shader_Described]> {
  let summary = "Waits for the whole workgroup";
  let description = [{
    Every invocation of the workgroup must reach it. It orders workgroup memory
    and storage buffers within the workgroup, unless `memory_scope` and
    `semantics` give SPIR-V's values for something else. If an invocation has
    aborted, the whole workgroup stops here.
  }];
  let arguments = (ins DefaultValuedAttr<I32Attr, "2">:$memory_scope,
                       DefaultValuedAttr<I32Attr, "0x148">:$semantics);
  let assemblyFormat = "attr-dict";
}
