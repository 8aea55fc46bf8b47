#ifndef SHADERDIALECT_IR_SHADERTYPES_TD
#define SHADERDIALECT_IR_SHADERTYPES_TD

include "ShaderDialect/IR/ShaderDialect.td"

class Shader_Type<string name, string keyword> : TypeDef<Shader_Dialect, name> {
  let mnemonic = keyword;
}

def Shader_PointerType : Shader_Type<"Pointer", "ptr"> {
  let summary = "pointer";
  let description = [{
    `!shader.ptr<f32, Workgroup>`. The storage class has SPIR-V's name. A device
    address may add the stride of its pointer arithmetic: `, stride 16`.
  }];
  let parameters = (ins "::mlir::Type":$pointee, "::spv::StorageClass":$storage,
                        DefaultValuedParameter<"uint32_t", "0">:$stride);
  let builders = [
    TypeBuilderWithInferredContext<(ins "::mlir::Type":$pointee,
        "::spv::StorageClass":$storage), [{
      return $_get(pointee.getContext(), pointee, storage, 0);
    }]>
  ];
  let assemblyFormat = [{
    `<` $pointee `,` custom<StorageClass>($storage) (`,` `stride` $stride^)? `>`
  }];
}

def Shader_ArrayType : Shader_Type<"Array", "array"> {
  let summary = "array";
  let description = [{
    `!shader.array<4 x f32, stride 16>`. The length is a number, `?` for a
    runtime array, or the symbol of a specialization constant.
  }];
  let parameters = (ins "::mlir::Type":$element,
                        OptionalParameter<"::mlir::Attribute">:$length,
                        DefaultValuedParameter<"uint32_t", "0">:$stride);
  let builders = [
    TypeBuilderWithInferredContext<(ins "::mlir::Type":$element,
        "std::optional<uint32_t>":$length, CArg<"uint32_t", "0">:$stride)>
  ];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isRuntime() const { return !getLength(); }
    std::optional<uint32_t> getStaticLength() const;
  }];
}

def Shader_MatrixType : Shader_Type<"Matrix", "matrix"> {
  let summary = "matrix";
  let description = "`!shader.matrix<4 x vector<3xf32>>` has four columns.";
  let parameters = (ins "uint32_t":$columns, "::mlir::VectorType":$column);
  let assemblyFormat = "`<` $columns `x` $column `>`";
  let genVerifyDecl = 1;
}

def Shader_StructType : Shader_Type<"Struct", "struct"> {
  let summary = "struct";
  let description = [{
    `!shader.struct<"Light" (color: vector<3xf32> {Offset = 0}, _: f32) {Block}>`.
    The name and the decorations are optional; `_` is a member without a name.
  }];
  let parameters = (ins "::mlir::StringAttr":$label,
      ArrayRefParameter<"::mlir::Type">:$members,
      ArrayRefParameter<"::mlir::StringAttr">:$memberNames,
      ArrayRefParameter<"::mlir::DictionaryAttr">:$memberDecorations,
      "::mlir::DictionaryAttr":$decorations);
  let builders = [
    TypeBuilder<(ins "::llvm::ArrayRef<::mlir::Type>":$members)>
  ];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Shader_ImageType : Shader_Type<"Image", "image"> {
  let summary = "image";
  let description = [{
    `!shader.image<2d, f32>` is a texture. The shape is `1d`, `2d`, `3d`, `cube`
    or `buffer`, and a channel is `f32`, `si32` or `ui32`. Any of `array`, `depth`
    and `multisampled` may follow. A storage image adds its format, by SPIR-V's
    name: `!shader.image<2d, f32, array, storage Rgba8>`.
  }];
  let parameters = (ins "::spv::Dim":$dim, "::mlir::Type":$channel, "bool":$arrayed,
      "bool":$depth, "bool":$multisampled,
      // Null for a texture.
      OptionalParameter<"::mlir::StringAttr">:$format);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isStorage() const { return bool(getFormat()); }
    bool hasLevels() const {
      return !isStorage() && !getMultisampled() && getDim() != ::spv::Dim::Buffer;
    }
    /// The dimensions of one layer; a cube has three.
    unsigned getRank() const;
    ::mlir::Type getSampleCoordinateType() const;
    ::mlir::Type getGradientType() const;
    ::mlir::Type getTexelCoordinateType() const;
    ::mlir::Type getSizeType() const;
    ::mlir::Type getTexelType() const;
  }];
}

def Shader_SamplerType : Shader_Type<"Sampler", "sampler"> {
  let summary = "sampler";
  let description = "`!shader.sampler` says how a texture is filtered and addressed.";
}

def Shader_SampledImageType : Shader_Type<"SampledImage", "sampled_image"> {
  let summary = "texture with a sampler";
  let description = "`!shader.sampled_image<2d, f32>`, spelled like `!shader.image`.";
  let parameters = (ins "ImageType":$image);
  let assemblyFormat = "`` $image";
  let genVerifyDecl = 1;
}

def Shader_OpaqueType : Shader_Type<"Generic", "type"> {
  let summary = "any other SPIR-V type";
  let description = [{
    The instruction that declares the type, and its operand list:
    `!shader.type<"OpTypeImage", [f32, "2D", 0, 0, 0, 1, "Unknown"]>`. The list may
    end in a dictionary of the type's decorations.
  }];
  let parameters = (ins "::mlir::StringAttr":$opcode,
                        OptionalParameter<"::mlir::ArrayAttr">:$operands);
  let builders = [
    TypeBuilder<(ins "::llvm::StringRef":$opcode,
                     "::llvm::ArrayRef<::mlir::Attribute>":$operands), [{
      return $_get($_ctxt, StringAttr::get($_ctxt, opcode),
                   operands.empty() ? ArrayAttr() : ArrayAttr::get($_ctxt, operands));
    }]>
  ];
  let assemblyFormat = "`<` $opcode (`,` $operands^)? `>`";
  let genVerifyDecl = 1;
}

def Shader_NamedType : Shader_Type<"Named", "named"> {
  let summary = "a type that refers to itself";
  let description = [{
    `!shader.named<@Node>` is the type that `shader.type_def @Node` gives. It
    closes the cycle of a forward pointer, and stands only as a pointee.
  }];
  let parameters = (ins "::mlir::FlatSymbolRefAttr":$symbol);
  let assemblyFormat = "`<` $symbol `>`";
}

def Shader_LabelType : Shader_Type<"Label", "label"> {
  let summary = "the label of a `shader.block`";
  let description = [{
    Only `shader.break` takes a value of this type.
  }];
}

#endif // SHADERDIALECT_IR_SHADERTYPES_TD
