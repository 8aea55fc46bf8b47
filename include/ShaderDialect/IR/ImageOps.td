// Textures and storage images. Included by ShaderOps.td.
//
// The image's type gives those of the operands. The last coordinate of an array
// is the layer. Integers are signless here, whatever the image holds.

def Shader_AnyImage : AnyTypeOf<[Shader_ImageType, Shader_SampledImageType]>;

class Shader_FromImage<string operand, string getter>
    : TypesMatchWith<operand # " fits the image", "image", operand,
                     "getImageOf($_self)." # getter # "()">;

class Shader_OptionalFromImage<string operand, string getter>
    : OptionalTypesMatchWith<operand # " fits the image", "image", operand,
                             "getImageOf($_self)." # getter # "()">;

def Shader_WithSamplerOp : Shader_Op<"with_sampler", [
    Pure, TypesMatchWith<"result samples the image", "image", "result",
        "SampledImageType::get($_ctxt, ::llvm::cast<ImageType>($_self))">]> {
  let summary = "Pairs a texture with a sampler";
  let description = [{
    ```mlir
    %both = shader.with_sampler %texture, %sampler : !shader.image<2d, f32>
    ```
  }];
  let arguments = (ins Shader_ImageType:$image, Shader_SamplerType:$sampler);
  let results = (outs Shader_SampledImageType:$result);
  let hasCustomAssemblyFormat = 1;
}

def Shader_SampleOp : Shader_Op<"sample", [Shader_Described,
    AttrSizedOperandSegments, Shader_Ordered,
    Shader_FromImage<"coordinate", "getSampleCoordinateType">,
    Shader_OptionalFromImage<"dx", "getGradientType">,
    Shader_OptionalFromImage<"dy", "getGradientType">]> {
  let summary = "Reads a texture through its sampler";
  let description = [{
    Without `lod` or `grad` the level of detail comes from the neighbouring
    pixels, which only a fragment shader has. `compare` tests a depth and gives
    one `f32`. `offset` is in texels, from -8 to 7.

    ```mlir
    %c = shader.sample %albedo[%uv] lod(%zero) offset [1, 0]
        : !shader.sampled_image<2d, f32> -> vector<4xf32>
    ```
  }];
  let arguments = (ins Shader_SampledImageType:$image, AnyType:$coordinate,
      Optional<F32>:$reference, Optional<F32>:$bias, Optional<F32>:$lod,
      Optional<AnyType>:$dx, Optional<AnyType>:$dy,
      OptionalAttr<I64ArrayAttr>:$offset);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $image `[` $coordinate `]`
    oilist(`compare` `(` $reference `)` | `bias` `(` $bias `)` | `lod` `(` $lod `)`
           | `grad` `(` $dx `,` $dy `)` | `offset` $offset)
    attr-dict `:` qualified(type($image)) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    bool takesDerivative() { return !getLod() && !getDx(); }
  }];
}

def Shader_GatherOp : Shader_Op<"gather", [Shader_Described,
    MemoryEffects<[MemRead]>,
    Shader_FromImage<"coordinate", "getSampleCoordinateType">]> {
  let summary = "One channel of the four texels that a filter would blend";
  let description = [{
    The channel is `component`, red by default. With `compare` the results are
    those of the depth test.

    ```mlir
    %greens = shader.gather %albedo[%uv] component 1
        : !shader.sampled_image<2d, f32> -> vector<4xf32>
    ```
  }];
  let arguments = (ins Shader_SampledImageType:$image, AnyType:$coordinate,
      Optional<F32>:$reference,
      OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<3>]>>:$component,
      OptionalAttr<I64ArrayAttr>:$offset);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $image `[` $coordinate `]`
    oilist(`compare` `(` $reference `)` | `component` $component | `offset` $offset)
    attr-dict `:` qualified(type($image)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Shader_FetchOp : Shader_Op<"fetch", [Shader_Described,
    AttrSizedOperandSegments, MemoryEffects<[MemRead]>,
    Shader_FromImage<"coordinate", "getTexelCoordinateType">]> {
  let summary = "Reads one texel of a texture or a storage image";
  let description = [{
    `lod` is a texture's level, 0 by default. A multisampled image needs `sample`.

    ```mlir
    %c = shader.fetch %image[%xy] : !shader.image<2d, f32, storage Rgba8> -> vector<4xf32>
    ```
  }];
  let arguments = (ins Shader_AnyImage:$image, AnyType:$coordinate,
                       Optional<I32>:$lod, Optional<I32>:$sample);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $image `[` $coordinate `]` oilist(`lod` `(` $lod `)` | `sample` `(` $sample `)`)
    attr-dict `:` type($image) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Shader_WriteOp : Shader_Op<"write", [Shader_Described,
    MemoryEffects<[MemWrite]>, Shader_FromImage<"texel", "getTexelType">,
    Shader_FromImage<"coordinate", "getTexelCoordinateType">]> {
  let summary = "Writes one texel of a storage image";
  let description = [{
    The texel has four channels, however many the format keeps.

    ```mlir
    shader.write %color, %image[%xy] : !shader.image<2d, f32, storage Rgba8>
    ```
  }];
  let arguments = (ins Shader_ImageType:$image, AnyType:$coordinate, AnyType:$texel,
                       Optional<I32>:$sample);
  let assemblyFormat = [{
    $texel `,` $image `[` $coordinate `]` (`sample` `(` $sample^ `)`)? attr-dict
    `:` qualified(type($image))
  }];
  let hasVerifier = 1;
}

def Shader_ImageSizeOp : Shader_Op<"image_size", [NoMemoryEffect]> {
  let summary = "The size of an image in texels, and then its layers";
  let description = "`lod` is a texture's level, 0 by default.";
  let arguments = (ins Shader_AnyImage:$image, Optional<I32>:$lod);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $image (`lod` `(` $lod^ `)`)? attr-dict `:` type($image) `->` type($result)
  }];
  let hasVerifier = 1;
}

class Shader_ImageCountOp<string mnemonic> : Shader_Op<mnemonic, [NoMemoryEffect]> {
  let arguments = (ins Shader_AnyImage:$image);
  let results = (outs I32:$result);
  let assemblyFormat = "$image attr-dict `:` type($image)";
  let hasVerifier = 1;
}

def Shader_ImageLevelsOp : Shader_ImageCountOp<"image_levels"> {
  let summary = "The number of mip levels of a texture";
  let description = "It counts the levels of the view that the host has bound.";
}

def Shader_ImageSamplesOp : Shader_ImageCountOp<"image_samples"> {
  let summary = "The number of samples in a texel of a multisampled image";
  let description = "It is the same for every texel of the image.";
}
