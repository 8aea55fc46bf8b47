// The forms of an assert between barriers, chosen with -DFORM=n:
//   0 none   1 a plain return, which leaves the other invocations at a barrier   2 a real assert

#if FORM == 0
#define REQUIRE(condition, value)
#elif FORM == 1
#define REQUIRE(condition, value) if (!(condition)) return
#else
#include "shaderdialect/assert.glsl"
#define REQUIRE(condition, value) assert1(condition, "%f is out of range", value)
#endif
