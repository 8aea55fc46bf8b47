// The hand-written forms of a bounds check that ours is measured against, chosen with -DFORM=n:
//   0 unchecked   1 early return (rust-gpu)   2 record, then return   3 clamp (naga, Tint)
// Form 0 is what a person writes, and what shader-compile is given.

#if FORM == 0
#define LOAD(value, array, index) value = array[index]
#define STORE(array, index, value) array[index] = (value)
#define ATOMIC_ADD(array, index, value) atomicAdd(array[index], value)
#define RETURN_ELEMENT(array, index, zero) return array[index]
#define AFTER_CALL
#else

#if FORM == 1
#define GUARD(array, leave) if (at_ >= uint(array.length())) { leave; }
#elif FORM == 2
layout(binding = 7) buffer Report { uint failures, line, index, size; } report;
#define GUARD(array, leave)                      \
  if (at_ >= uint(array.length())) {             \
    if (atomicAdd(report.failures, 1u) == 0u) {  \
      report.line = __LINE__;                    \
      report.index = at_;                        \
      report.size = uint(array.length());        \
    }                                            \
    leave;                                       \
  }
#else
#define GUARD(array, leave) at_ = min(at_, uint(array.length()) - 1u);
#endif

// A check that fails in a helper function must end its caller too.
bool stopped = false;
#if FORM == 3
#define AFTER_CALL
#else
#define AFTER_CALL if (stopped) return
#endif

#define CHECKED(array, index, leave, access) { uint at_ = uint(index); GUARD(array, leave) access; }
#define LOAD(value, array, index) CHECKED(array, index, return, value = array[at_])
#define STORE(array, index, value) CHECKED(array, index, return, array[at_] = (value))
#define ATOMIC_ADD(array, index, value) CHECKED(array, index, return, atomicAdd(array[at_], value))
#define RETURN_ELEMENT(array, index, zero) \
  CHECKED(array, index, stopped = true; return zero, return array[at_])
#endif
