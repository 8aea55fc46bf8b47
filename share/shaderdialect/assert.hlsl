// assert(condition, "message") for HLSL and Slang. assert1 to assert4 take that
// many values for the message's printf specifiers:
//
//   #include "shaderdialect/assert.hlsl"
//   assert2(i < n, "item %u of %u", i, n);
//
// Define NDEBUG to leave the asserts out.

#ifndef SHADERDIALECT_ASSERT_HLSL
#define SHADERDIALECT_ASSERT_HLSL

#ifdef NDEBUG
#define SHADERDIALECT_ASSERT(condition, arguments) do {} while (false)
#else
// DXC has no abort for SPIR-V. shader-compile turns a print that this marker
// follows into one.
#define SHADERDIALECT_ASSERT(condition, arguments) \
  do { if (!(condition)) { printf arguments; printf("shaderdialect.abort"); } } while (false)
#endif

#define assert(condition, message) SHADERDIALECT_ASSERT(condition, (message))
#define assert1(condition, message, a) SHADERDIALECT_ASSERT(condition, (message, a))
#define assert2(condition, message, a, b) SHADERDIALECT_ASSERT(condition, (message, a, b))
#define assert3(condition, message, a, b, c) SHADERDIALECT_ASSERT(condition, (message, a, b, c))
#define assert4(condition, message, a, b, c, d) \
  SHADERDIALECT_ASSERT(condition, (message, a, b, c, d))

#endif
