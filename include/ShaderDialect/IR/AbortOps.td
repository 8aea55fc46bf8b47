// Aborts, prints and checks. Included by ShaderOps.td.

class Shader_MessageOp<string mnemonic, list<Trait> traits = []>
    : Shader_Op<mnemonic, traits # [Shader_Ordered]> {
  defvar message = [{ $message (`` `(` $values^ `:` type($values) `)`)? attr-dict }];
  let arguments = (ins StrAttr:$message, Variadic<AnyType>:$values);
  let assemblyFormat = message;
  string messageFormat = message;
  let hasVerifier = 1;
}

def Shader_AbortOp : Shader_MessageOp<"abort", [Shader_Jump]> {
  let summary = "Stops the invocation";
  let description = [{
    Earlier stores stay, and the invocation has no later effect. The op is not a
    terminator, so it may stand inside `scf` regions; where a block must end,
    `ub.unreachable` follows it.

    The placeholders are `{}`, `{:d}`, `{:u}` and `{:x}`, and `{{` is a brace.
    [C's flags, widths and precision](../prints.md) may follow the colon too.
    `{}` prints a signless integer as signed. The values are booleans, integers,
    floats and vectors of them, 8 to 64 bits wide.

    ```mlir
    shader.abort "bad discriminant {}"(%tag : i32)
    ```
  }];
}

def Shader_AssertOp : Shader_MessageOp<"assert"> {
  let summary = "Aborts unless a condition holds";
  let description = [{
    The message is that of `shader.abort`. `cf.assert` means the same.

    ```mlir
    shader.assert %ok, "index {:u} is past {:u}"(%i, %n : i32, i32)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<AnyType>:$values);
  let assemblyFormat = "$condition `,`" # messageFormat;
}

def Shader_ExpectOp : Shader_MessageOp<"expect"> {
  let summary = "Reports unless a condition holds, and goes on";
  let description = [{
    The message is that of `shader.abort`. An invocation counts once here for
    each chain of calls, with the values of its first failure. With `warning`,
    the failure is no error. With `silent` it is not even reported: that marks
    the test for a fast path, which the check optimizer can then prove or take
    out of a loop.

    The result is the condition. It guards what must not run after a failure,
    so that a pass which proves the check removes the guard with it.

    ```mlir
    %ok = shader.expect %fits, "index {} is past {:u}"(%i, %n : i32, i32)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<AnyType>:$values,
                       UnitAttr:$warning, UnitAttr:$silent);
  let results = (outs I1:$result);
  let assemblyFormat = "(`warning` $warning^)? (`silent` $silent^)? $condition `,`" # messageFormat;
}

def Shader_PrintOp : Shader_MessageOp<"print"> {
  let summary = "Sends a message to the host and goes on";
  let description = [{
    The message is that of `shader.abort`, and travels the way that aborts do.

    ```mlir
    shader.print "x = {}"(%x : f32)
    ```
  }];
}

def Shader_CheckIndexOp : Shader_Op<"check_index", [
    Shader_Ordered, SameTypeOperands]> {
  let summary = "Aborts unless an index is below a length";
  let description = [{
    The comparison is unsigned, so a negative index fails. `subject` completes
    the report: "index 300 is out of bounds for SUBJECT of length 256".

    ```mlir
    shader.check_index %i, %n, "`src`" : i32
    ```
  }];
  let arguments = (ins SignlessIntegerLike:$index, SignlessIntegerLike:$length,
                       StrAttr:$subject);
  let assemblyFormat = "$index `,` $length `,` $subject attr-dict `:` type($index)";
}

defvar Shader_TableNumber = ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<255>]>;

class Shader_HostTableOp<string mnemonic> : Shader_Op<mnemonic, [Pure]> {
  let results = (outs I32:$result);
}

def Shader_HostLengthOp : Shader_HostTableOp<"host_length"> {
  let summary = "The number of words in one of the host's tables";
  let description = [{
    A table is an array of words that does not change while the shader runs.
    One that the host did not give is empty.

    ```mlir
    %n = shader.host_length 0
    ```
  }];
  let arguments = (ins Shader_TableNumber:$table);
  let assemblyFormat = "$table attr-dict";
}

def Shader_HostWordOp : Shader_HostTableOp<"host_word"> {
  let summary = "A word of one of the host's tables";
  let description = [{
    Past the table's end it is zero.

    ```mlir
    %word = shader.host_word 0[%i]
    ```
  }];
  let arguments = (ins Shader_TableNumber:$table, I32:$index);
  let assemblyFormat = "$table `[` $index `]` attr-dict";
}

class Shader_Words<int count> : Type<FixedVectorOfLengthAndType<[count], [I32]>.predicate,
    "vector<" # count # "xi32>", "::mlir::VectorType">,
    BuildableType<"::mlir::VectorType::get(" # count # ", $_builder.getI32Type())">;
defvar Shader_AddressPair = Shader_Words<2>;

def Shader_HostWordsOp : Shader_Op<"host_words", [Pure]> {
  let summary = "Several words in a row of one of the host's tables";
  let description = [{
    If any of them is past the table's end, all are zero.

    ```mlir
    %four = shader.host_words 0[%i] : vector<4xi32>
    ```
  }];
  let arguments = (ins Shader_TableNumber:$table, I32:$index);
  let results = (outs FixedVectorOfLengthAndType<[2, 3, 4], [I32]>:$result);
  let assemblyFormat = "$table `[` $index `]` attr-dict `:` type($result)";
}

def Shader_HostAtomicOp : Shader_Op<"host_atomic", [Shader_Ordered]> {
  let summary = "An atomic on a word of a table that shaders write";
  let description = [{
    The atomic is relaxed, and has the scope of the device. It gives the word as
    it was. Past the table's end it gives zero and changes nothing.

    ```mlir
    %old = shader.host_atomic "OpAtomicExchange" 1[%i](%new)
    ```
  }];
  let arguments = (ins StrAttr:$opcode, Shader_TableNumber:$table, I32:$index,
                       Variadic<I32>:$values);
  let results = (outs I32:$result);
  let assemblyFormat = "$opcode $table `[` $index `]` `(` $values `)` attr-dict";
}

def Shader_RoomAtOp : Shader_Op<"room_at", [Pure]> {
  let summary = "The bytes from a device address to the end of its buffer";
  let description = [{
    It searches the host's table of addresses. An address is two words, the low
    one first. The result is 0 if no live buffer holds the address, and at most
    2^31. Without a table, every address from 4,096 on has that most.

    ```mlir
    %room = shader.room_at %address
    ```
  }];
  let arguments = (ins Shader_AddressPair:$address);
  let results = (outs I32:$result);
  let assemblyFormat = "$address attr-dict";
}

def Shader_JudgeAccessOp : Shader_Op<"judge_access", [Pure]> {
  let summary = "What is wrong with an access through a device address";
  let description = [{
    The access has `size` bytes at `address`, which was reached from the pointer
    `base`. The first word of the result is 0 if nothing is wrong.
    `Report/AddressList.h` explains the others.

    ```mlir
    %verdict = shader.judge_access %base, %address size 16 alignment 4
    ```
  }];
  let arguments = (ins Shader_AddressPair:$base, Shader_AddressPair:$address,
      ConfinedAttr<I32Attr, [IntPositive]>:$size,
      ConfinedAttr<I32Attr, [IntPositive, IntPowerOf2]>:$alignment);
  let results = (outs Shader_Words<4>:$result);
  let assemblyFormat = "$base `,` $address `size` $size `alignment` $alignment attr-dict";
}

def Shader_SubscriptOp : Shader_Op<"subscript", [
    Shader_Ordered, SameOperandsAndResultType]> {
  let summary = "An index into one dimension of a flattened memref";
  let description = [{
    It keeps the dimension's length until `--shader-insert-bounds-checks`
    checks the index, clamps it or leaves it alone.
  }];
  let arguments = (ins SignlessIntegerOrIndexLike:$index,
                       SignlessIntegerOrIndexLike:$length, StrAttr:$subject);
  let results = (outs SignlessIntegerOrIndexLike:$result);
  let assemblyFormat = "$index `,` $length `,` $subject attr-dict `:` type($result)";
}
