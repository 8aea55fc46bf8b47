// Values of the types that `arith` and `vector` lack. Included by ShaderOps.td.

def Shader_ConstantOp : Shader_Op<"constant", [ConstantLike, Pure]> {
  let summary = "A constant of any type";
  let description = [{
    The value is `unit` for all zeros, a number or dense vector of the type, or
    an array with a value for each part. An array of numbers may be a dense
    tensor.

    ```mlir
    %c = shader.constant([1.0 : f32, unit]) : !shader.array<2 x f32>
    ```
  }];
  let arguments = (ins AnyAttr:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "`(` $value `)` attr-dict `:` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Shader_CastOp : Shader_Op<"cast", [Pure]> {
  let summary = "Changes the signedness of an integer or a vector of them";
  let description = [{
    The bits stay. `arith` takes only signless integers, while interfaces and
    generic instructions may need signed ones.
  }];
  let arguments = (ins AnyType:$source);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Shader_ConstructOp : Shader_Op<"construct", [Pure]> {
  let summary = "Builds a struct, array, matrix or vector from all its parts";
  let description = [{
    There is one operand for each member, element, column or component.
  }];
  let arguments = (ins Variadic<AnyType>:$parts);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$parts attr-dict `:` functional-type($parts, $result)";
  let hasVerifier = 1;
}

def Shader_ExtractOp : Shader_Op<"extract", [Pure]> {
  let summary = "Takes a part of a struct, array, matrix or vector";
  let description = [{
    ```mlir
    %red = shader.extract %light["color", 0] : !Light
    ```
  }];
  let arguments = (ins AnyType:$composite, DenseI64ArrayAttr:$position);
  let results = (outs AnyType:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$composite, "::llvm::ArrayRef<int64_t>":$position)>
  ];
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Shader_InsertOp : Shader_Op<"insert", [
    Pure, AllTypesMatch<["composite", "result"]>]> {
  let summary = "Replaces a part of a struct, array, matrix or vector";
  let description = [{
    ```mlir
    %dimmed = shader.insert %half, %light["power"] : !Light
    ```
  }];
  let arguments = (ins AnyType:$part, AnyType:$composite, DenseI64ArrayAttr:$position);
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}
