// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{run} = shader-run --no-compile %t.spv

// RUN: %{run} --buffer src=1,-2,0x10,4 --buffer dst=zeros:4 --set scale=0.5 | FileCheck %s --check-prefix=LIST
// LIST-NOT: src
// LIST: dst = [0.5, -1, 8, 2]
// LIST: lengths = (4, 4)

// RUN: %{run} --buffer 0:0=range:8:10:-3 --buffer Dst=fill:9:7 --set scale=1 --groups 2 --print dst --print 0:0=u8 | FileCheck %s --check-prefix=RANGE
// RANGE: dst = [10, 7, 4, 1, -2, -5, -8, -11, 7]
// RANGE-NEXT: src = [10, 0, 0, 0, 7, 0, 0, 0, 4, 0, 0, 0, 1, 0, 0, 0, 254, 255, 255, 255,
// RANGE-NOT: lengths

// RUN: %{run} --print lengths | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: lengths = (256, 256)

// RUN: %{run} --buffer src=zeros:0 --buffer dst= | FileCheck %s --check-prefix=EMPTY
// EMPTY: dst = []
// EMPTY: lengths = (0, 0)

// RUN: %{run} --buffer src=range:2x3 --buffer dst=zeros:6 --shape dst=3x2 --set scale=2 --groups 2 | FileCheck %s --check-prefix=SHAPE
// SHAPE{LITERAL}: dst = [[0, 2], [4, 6], [8, 10]]

// RUN: %{run} --buffer src=5,6 --save src=%t.raw | count 0
// RUN: %{run} --buffer src=@%t.raw --buffer dst=zeros:2 --set push=3 | FileCheck %s --check-prefix=RAW
// RAW: dst = [15, 18]

// RUN: not %{run} --buffer source=1 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: --buffer source: the shader has no such buffer; it has src (0:0), dst (0:1), lengths (1:4)
// RUN: not %{run} --buffer src=1.5 2>&1 | FileCheck %s --check-prefix=FLOAT
// FLOAT: error: --buffer src: '1.5' is not an integer of 32 bits
// RUN: not %{run} --buffer src=4294967296 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: error: --buffer src: '4294967296' is not an integer of 32 bits
// RUN: not %{run} --buffer src=zeros:4000000000 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: --buffer src: it would be past the limit of 4 GiB
// RUN: not %{run} --buffer lengths=1,2,3 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: --buffer lengths: got 3 values, but it holds 2
// RUN: not %{run} --buffer src=@%t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: --buffer src: cannot read '{{.*}}.missing': No such file or directory
// RUN: not %{run} --buffer src=1,2,3 --shape src=2x2 2>&1 | FileCheck %s --check-prefix=BAD-SHAPE
// BAD-SHAPE: error: --shape src: the buffer has 3 elements, not 4
// RUN: not %{run} --groups 4000000000 2>&1 | FileCheck %s --check-prefix=GROUPS
// GROUPS: error: the number of workgroups in one dimension is 4000000000, past the device's limit
// RUN: not %{run} --set size=1 2>&1 | FileCheck %s --check-prefix=SET
// SET: error: --set size: the shader has no such member or specialization constant; it has {{.*}}scale

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Src { int values[]; } src;
layout(binding = 1) buffer Dst { float values[]; } dst;
layout(set = 1, binding = 4) buffer Lengths { ivec2 both; } lengths;
layout(push_constant) uniform Push { float scale; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < src.values.length() && i < dst.values.length())
    dst.values[i] = src.values[i] * scale;
  if (i == 0)
    lengths.both = ivec2(src.values.length(), dst.values.length());
}
