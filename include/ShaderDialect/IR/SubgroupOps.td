// What the invocations of a subgroup compute together. Included by ShaderOps.td.

// The result depends on which invocations run the op, so it is ordered: no pass
// may move it or merge it with an equal one.
class Shader_SubgroupOp<string mnemonic, list<Trait> traits = []>
    : Shader_Op<"subgroup_" # mnemonic, traits # [Shader_Ordered, Shader_Described]> {
  let extraClassDefinition = [{
    Semantics $cppClass::describe() {
      return Semantics::among(Convergence::Subgroup, /*needsWholeScope=*/false);
    }
  }];
}

def Shader_LaneValue : AnyTypeOf<[AnySignlessInteger, AnyFloat,
    FixedVectorOfAnyRank<[AnySignlessInteger, AnyFloat]>],
    "signless integer, float or vector of them">;

def Shader_SubgroupElectOp : Shader_SubgroupOp<"elect"> {
  let summary = "True in the first active invocation alone";
  let description = [{
    The first is the one with the lowest lane.
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

class Shader_VoteOp<string mnemonic> : Shader_SubgroupOp<mnemonic> {
  let arguments = (ins I1:$condition);
  let results = (outs I1:$result);
  let assemblyFormat = "$condition attr-dict";
}

def Shader_SubgroupAllOp : Shader_VoteOp<"all"> {
  let summary = "Whether a condition holds in every active invocation";
  let description = [{
    Every active invocation gets the same result.
  }];
}

def Shader_SubgroupAnyOp : Shader_VoteOp<"any"> {
  let summary = "Whether a condition holds in some active invocation";
  let description = [{
    Every active invocation gets the same result.
  }];
}

def Shader_SubgroupBallotOp : Shader_SubgroupOp<"ballot"> {
  let summary = "A bit for each active invocation in which a condition holds";
  let description = [{
    Lane 0 has the lowest bit of the first word.

    ```mlir
    %bits = shader.subgroup_ballot %hit : vector<4xi32>
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs FixedVectorOfLengthAndType<[4], [I32]>:$result);
  let assemblyFormat = "$condition attr-dict `:` type($result)";
}

class Shader_CombineOp<string mnemonic>
    : Shader_SubgroupOp<mnemonic, [SameOperandsAndResultType]> {
  let arguments = (ins Shader_Combiner:$kind, Shader_LaneValue:$value);
  let results = (outs Shader_LaneValue:$result);
  let assemblyFormat = "$kind $value attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Shader_SubgroupReduceOp : Shader_CombineOp<"reduce"> {
  let summary = "Combines a value over the active invocations";
  let description = [{
    The kinds are those of `vector.reduction`. Each element of a vector is
    combined on its own.

    ```mlir
    %sum = shader.subgroup_reduce add %x : f32
    ```
  }];
}

def Shader_SubgroupInclusiveScanOp : Shader_CombineOp<"inclusive_scan"> {
  let summary = "Combines a value over the active invocations up to this one";
  let description = [{
    The kinds are those of `shader.subgroup_reduce`.
  }];
}

def Shader_SubgroupExclusiveScanOp : Shader_CombineOp<"exclusive_scan"> {
  let summary = "Combines a value over the active invocations before this one";
  let description = [{
    The first invocation gets the identity, which is an infinity for the minimum
    or maximum of floats.

    ```mlir
    %offset = shader.subgroup_exclusive_scan add %count : i32
    ```
  }];
}

def Shader_SubgroupBroadcastFirstOp
    : Shader_SubgroupOp<"broadcast_first", [SameOperandsAndResultType]> {
  let summary = "The value that the first active invocation has";
  let description = [{
    The first is the one with the lowest lane.
  }];
  let arguments = (ins Shader_LaneValue:$value);
  let results = (outs Shader_LaneValue:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

class Shader_FromLaneOp<string mnemonic>
    : Shader_SubgroupOp<mnemonic, [AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins Shader_LaneValue:$value, I32:$lane);
  let results = (outs Shader_LaneValue:$result);
  let assemblyFormat = "$value `,` $lane attr-dict `:` type($result)";
}

def Shader_SubgroupBroadcastOp : Shader_FromLaneOp<"broadcast"> {
  let summary = "The value of one lane, which all invocations agree on";
  let description = "The result is poison if that lane is not active.";
}

def Shader_SubgroupShuffleOp : Shader_FromLaneOp<"shuffle"> {
  let summary = "The value of a lane that each invocation chooses";
  let description = [{
    The result is poison if that lane is not active.

    ```mlir
    %theirs = shader.subgroup_shuffle %mine, %lane : f32
    ```
  }];
}
