// Invocations part around a barrier that none of them reaches, after a check that may fail. No vote
// may be left to only some of them; the interpreter would reject that.
// DEFINE: %{flags} =
// DEFINE: %{compile} = glslang -V --target-env vulkan1.2 %{flags} %s -o %t.spv && \
// DEFINE:   shader-compile %t.spv --abort=report --report-binding=0:2 -o %t.out.spv
// DEFINE: %{run} = %{compile} && %python -m support.interpret %t.out.spv --schedules 4

// REDEFINE: %{flags} = -DSHAPE=nested -DBAD=9
// RUN: %{run} | FileCheck %s --check-prefix=WHOLE
// REDEFINE: %{flags} = -DSHAPE=loop -DBAD=9
// RUN: %{run} | FileCheck %s --check-prefix=WHOLE
// REDEFINE: %{flags} = -DSHAPE=returns -DBAD=9
// RUN: %{run} | FileCheck %s --check-prefix=WHOLE
// REDEFINE: %{flags} = -DSHAPE=calls -DBAD=9
// RUN: %{run} | FileCheck %s --check-prefix=WHOLE
// WHOLE: dst: 1 2 3 4 4 3 2 1 0
// WHOLE: reported aborts: 0

// The others run on to the barrier that they do reach.
// REDEFINE: %{flags} = -DSHAPE=nested -DBAD=2
// RUN: %{run} | FileCheck %s --check-prefix=ABORTS
// REDEFINE: %{flags} = -DSHAPE=returns -DBAD=2
// RUN: %{run} | FileCheck %s --check-prefix=ABORTS
// ABORTS: dst: 1 2 0 4 0 0 0 0 0
// ABORTS: reported aborts: 1

// Nobody asked for the check of barriers, so a barrier that some really miss is left to them.
// REDEFINE: %{flags} = -DSHAPE=missed -DBAD=9
// RUN: %{compile} && shader-run --no-compile %t.out.spv --buffer S=range:4 --buffer D=zeros:8 | FileCheck %s --check-prefix=MISSED
// MISSED: D = [1, 2, 3, 4, 4, 3, 2, 1]

// That takes counts, which are left out where all are together at each vote.
// RUN: shader-compile %t.spv --emit=spvasm -o - | grep OpAtomicOr
// REDEFINE: %{flags} = -DSHAPE=single -DBAD=9
// RUN: %{compile} && shader-compile %t.spv --emit=spvasm -o - | not grep OpAtomicOr

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer S { uint src[]; };
layout(binding = 1) buffer D { uint dst[]; };
shared uint tile[4];
#define l gl_LocalInvocationIndex

// The words of `src` have 16 bits.
bool never() { return src[l == BAD ? 1000 : l] > 0xffff; }

void nested() {
  if (l >= 2) {
    if (never()) barrier();
  }
}
void loop() {
  for (uint k = 0; k < l; k++)
    if (never()) barrier();
}
void returns() {
  if (l == 0) return;
  if (!never()) return;
  barrier();
}
void single() {
  if (never()) barrier();
}
void calls() {
  if (l % 2 == 0) single();
}
void missed() {
  if (l >= 2) {
    if (!never()) barrier();
  }
}

void main() {
  SHAPE();
  dst[l] = tile[l] = l + 1;
  barrier();
  dst[4 + l] = tile[3 - l];
}
