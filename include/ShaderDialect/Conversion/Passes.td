#ifndef SHADERDIALECT_CONVERSION_PASSES_TD
#define SHADERDIALECT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertShaderToSPIRV : Pass<"convert-shader-to-spirv", "::mlir::ModuleOp"> {
  let summary = "Turns the `scf` stage into one `spirv.module`";
  let description = [{
    Takes parameterless entry points and functions whose bodies are single
    blocks, with no memref, abort or check left, and with breaks as
    `--shader-legalize-breaks` leaves them.

    Gives upstream's ops and types wherever they lose nothing, and the generic
    `spirv.mlir.*` ops with `shader` types elsewhere. Values cross control flow
    as block arguments. Every header has its own merge block, a two-way branch
    is never a switch, and a signed instruction works on signed types.

    ```mlir
    scf.if %done { shader.break %loop }
    ```

    becomes

    ```mlir
    spirv.BranchConditional %done, ^merge, ^next
    ```
  }];
}

#endif // SHADERDIALECT_CONVERSION_PASSES_TD
