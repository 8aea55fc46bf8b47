#ifndef SHADERDIALECT_IR_SEMANTICS_TD
#define SHADERDIALECT_IR_SEMANTICS_TD

include "mlir/IR/OpBase.td"

def Shader_SemanticsOpInterface : OpInterface<"SemanticsOpInterface"> {
  let cppNamespace = "::mlir::shader";
  let description = [{
    An op that says which memory it accesses, which other invocations it needs,
    and whether it may move. Passes call the free function `getSemantics`, which
    also serves ops without the interface.
  }];
  let methods = [
    InterfaceMethod<"What the op does.", "::mlir::shader::Semantics", "describe">
  ];
}

defvar Shader_Described = DeclareOpInterfaceMethods<Shader_SemanticsOpInterface>;

#endif // SHADERDIALECT_IR_SEMANTICS_TD
