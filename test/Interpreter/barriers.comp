// The interpreter tells safe ways to leave ahead of a barrier from unsafe ones. Invocation 2 gives
// up in the second round.

// DEFINE: %{compile} = glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{interpret} = %python -m support.interpret %t.spv --groups 2

// RUN: %{compile} -DTWO_FLAGS && %{interpret} | FileCheck %s --check-prefix=SAFE
// RUN: spirv-opt -O %t.spv -o %t.spv && %{interpret} | FileCheck %s --check-prefix=SAFE
// SAFE: dst: 2 2 1 2 4 4 4 4 0

// RUN: %{compile} -DRETURN && not %{interpret} | FileCheck %s --check-prefix=RETURN
// RETURN: divergent barrier: invocation 0 is at `OpControlBarrier {{.*}}iteration 1{{.*}}; invocation 2 has returned

// RUN: %{compile} -DONE_FLAG && not %{interpret} | FileCheck %s --check-prefix=RACE
// RACE: data race on word 0 of %flags

// Atomics remove the race, but a slow neighbour still sees the flag one round too early.
// RUN: %{compile} -DONE_ATOMIC_FLAG && not %{interpret} | FileCheck %s --check-prefix=EARLY
// EARLY: divergent barrier: {{.*}} has returned

// RUN: %{compile} -DSKIP_ROUND && not %{interpret} | FileCheck %s --check-prefix=ROUND
// ROUND: divergent barrier: invocation 0 {{.*}} iteration 1 {{.*}}; invocation 2 {{.*}} iteration 2

// RUN: %{compile} -DOTHER_CALL && not %{interpret} | FileCheck %s --check-prefix=CALL
// CALL: divergent barrier: invocation 0 is at `OpControlBarrier {{.*}}; invocation 2 is at `OpControlBarrier

#version 450
layout(local_size_x = 4) in;
layout(binding = 1) buffer Results { uint dst[]; };
shared uint flags[2];

void wait() { barrier(); }

void main() {
  uint id = gl_GlobalInvocationID.x;
  if (gl_LocalInvocationIndex < 2)
    flags[gl_LocalInvocationIndex] = 0;
  barrier();

  for (uint round = 0; round < 4; ++round) {
    bool fails = id == 2 && round == 1;
    if (!fails)
      ++dst[id];
#if defined(TWO_FLAGS)
    if (fails)
      atomicOr(flags[round & 1], 1);
    barrier();
    if (flags[round & 1] != 0)
      return;
#elif defined(ONE_FLAG)
    if (fails)
      flags[0] = 1;
    barrier();
    if (flags[0] != 0)
      return;
#elif defined(ONE_ATOMIC_FLAG)
    if (fails)
      atomicOr(flags[0], 1);
    barrier();
    if (atomicOr(flags[0], 0) != 0)
      return;
#elif defined(RETURN)
    if (fails)
      return;
    barrier();
#elif defined(SKIP_ROUND)
    if (fails)
      continue;
    barrier();
#elif defined(OTHER_CALL)
    if (fails)
      wait();
    else
      wait();
#endif
  }
}
