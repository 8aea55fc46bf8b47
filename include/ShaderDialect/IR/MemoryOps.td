// Variables and pointers. Included by ShaderOps.td.

def Shader_GlobalOp : Shader_Op<"global", [Symbol]> {
  let summary = "A module-level variable";
  let description = [{
    `label` is the name that reports and reflection show, where it is not the
    symbol. The initializer is a value of `shader.constant`, or the symbol of a
    `shader.define`. Only the initializer ever writes a `constant` global.

    ```mlir
    shader.global @in : !shader.ptr<f32, Input> {Location = 0}
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
      TypeAttrOf<Shader_PointerType>:$type,
      OptionalAttr<DictionaryAttr>:$decorations,
      OptionalAttr<StrAttr>:$label,
      OptionalAttr<AnyAttr>:$initializer,
      UnitAttr:$constant);
  let assemblyFormat = [{
    (`constant` $constant^)? $sym_name (`as` $label^)? `:` $type `` custom<Decorations>($decorations)
    (`init` `(` $initializer^ `)`)? attr-dict-with-keyword
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::StringRef getDisplayName() { return getLabel().value_or(getSymName()); }
    ::mlir::Attribute getDecoration(::llvm::StringRef name) {
      return getDecorationsAttr() ? getDecorationsAttr().get(name) : nullptr;
    }
  }];
}

def Shader_AddressOfOp : Shader_Op<"address_of", [
    Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The address of a global";
  let description = [{
    It reads nothing; `shader.load` and `shader.store` do.
  }];
  let arguments = (ins FlatSymbolRefAttr:$global);
  let results = (outs Shader_PointerType:$result);
  let builders = [
    OpBuilder<(ins "GlobalOp":$global), [{
      build($_builder, $_state, global.getType(), global.getSymName());
    }]>
  ];
  let assemblyFormat = "$global attr-dict `:` qualified(type($result))";
}

def Shader_VariableOp : Shader_Op<"variable"> {
  let summary = "A variable of the function";
  let description = [{
    Its contents are undefined each time the op runs. Its name is that of its
    location.
  }];
  let results = (outs Res<Shader_PointerType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Shader_AccessOp : Shader_Op<"access", [Pure, Shader_Described]> {
  let summary = "The address of a part of a variable";
  let description = [{
    A struct's member is chosen by number or by name. The indices are checked
    where the pointer is used, unless the op is marked `in_bounds`.

    ```mlir
    %p = shader.access %lights["items", %i : i32, 0] : !shader.ptr<!Lights, Uniform>
    ```
  }];
  let arguments = (ins Shader_PointerType:$base,
      Variadic<AnyTypeOf<[AnySignlessInteger, Index]>>:$dynamic_indices,
      DenseI64ArrayAttr:$static_indices, UnitAttr:$in_bounds);
  let results = (outs Shader_PointerType:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$base,
                   "::llvm::ArrayRef<::mlir::OpFoldResult>":$indices,
                   CArg<"bool", "false">:$inBounds)>
  ];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getIndices();
  }];
}

def Shader_LoadOp : Shader_Op<"load", [Shader_Described,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    TypesMatchWith<"result is the pointee", "pointer", "result",
                   "::llvm::cast<PointerType>($_self).getPointee()">]> {
  let summary = "Reads through a pointer";
  let description = "`memory` is an operand list of SPIR-V's memory operands.";
  let arguments = (ins Shader_PointerType:$pointer, OptionalAttr<ArrayAttr>:$memory);
  let results = (outs AnyType:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$pointer), [{
      build($_builder, $_state, pointer, ::mlir::ArrayAttr());
    }]>
  ];
  let assemblyFormat = "$pointer ($memory^)? attr-dict `:` qualified(type($pointer))";
  let extraClassDeclaration = [{ bool isVolatile(); }];
}

def Shader_StoreOp : Shader_Op<"store", [Shader_Described,
    TypesMatchWith<"value is the pointee", "pointer", "value",
                   "::llvm::cast<PointerType>($_self).getPointee()">]> {
  let summary = "Writes through a pointer";
  let description = [{
    `memory` is an operand list of SPIR-V's memory operands.
  }];
  let arguments = (ins AnyType:$value,
      Arg<Shader_PointerType, "", [MemWrite]>:$pointer,
      OptionalAttr<ArrayAttr>:$memory);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$pointer), [{
      build($_builder, $_state, value, pointer, ::mlir::ArrayAttr());
    }]>
  ];
  let assemblyFormat = [{
    $value `,` $pointer ($memory^)? attr-dict `:` qualified(type($pointer))
  }];
  let hasVerifier = 1;
}

def Shader_AtomicOp : Shader_Op<"atomic", [Shader_Described,
    Shader_Ordered,
    TypesMatchWith<"result is the pointee", "pointer", "result",
                   "::llvm::cast<PointerType>($_self).getPointee()">,
    TypesMatchWith<"value is the pointee", "pointer", "value",
                   "::llvm::cast<PointerType>($_self).getPointee()">]> {
  let summary = "Updates an integer through a pointer, and gives what it was";
  let description = [{
    What `memref.atomic_rmw` is to a memref. The kind is `add`, `minsi`, `minui`,
    `maxsi`, `maxui`, `and`, `or` or `xor`.

    ```mlir
    %slot = shader.atomic add %one, %count : !shader.ptr<i32, StorageBuffer>
    ```
  }];
  let arguments = (ins Shader_Combiner:$kind, AnyTypeOf<[I32, I64]>:$value,
                       Shader_PointerType:$pointer);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$kind $value `,` $pointer attr-dict `:` qualified(type($pointer))";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The name of the instruction; empty if the kind has none.
    ::llvm::StringRef getInstruction();
  }];
}

def Shader_ArrayLengthOp : Shader_Op<"array_length", [Pure, Shader_Described]> {
  let summary = "The length of the runtime array that ends a buffer";
  let description = [{
    It counts the whole elements in the range that the host has bound. It takes
    a pointer to the buffer or to the array.
  }];
  let arguments = (ins Shader_PointerType:$buffer);
  let results = (outs I32:$result);
  let assemblyFormat = "$buffer attr-dict `:` qualified(type($buffer))";
  let hasVerifier = 1;
}

def Shader_ViewOp : Shader_Op<"view", [Pure]> {
  let summary = "A variable seen as a memref";
  let description = [{
    The variable is an array of the elements, one element for a memref of rank
    zero, or a `Block` struct around either. `layout` holds the offset, the sizes
    and the strides. `exact` promises that an index within the sizes is within
    the variable.
  }];
  let arguments = (ins Shader_PointerType:$variable, Variadic<Index>:$layout,
                       UnitAttr:$exact);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    $variable `[` $layout `]` (`exact` $exact^)? attr-dict `:`
    qualified(type($variable)) `to` type($result)
  }];
  let hasVerifier = 1;
}
