// assert(condition, "message") for GLSL. assert1 to assert4 take that many
// values for the message's printf specifiers, and assertThat needs no message:
//
//   #extension GL_GOOGLE_include_directive : require
//   #include "shaderdialect/assert.glsl"
//   assert2(i < n, "item %u of %u", i, n);
//   assertThat(i < n);
//
// Define NDEBUG to leave the asserts out. Define SHADERDIALECT_USE_PRINTF for a
// compiler that claims GL_EXT_abort but should not use it.

#ifndef SHADERDIALECT_ASSERT_GLSL
#define SHADERDIALECT_ASSERT_GLSL

#if defined(NDEBUG)
#define SHADERDIALECT_ASSERT(condition, arguments) do {} while (false)
#elif defined(GL_EXT_abort) && !defined(SHADERDIALECT_USE_PRINTF)
#extension GL_EXT_abort : require
#define SHADERDIALECT_ASSERT(condition, arguments) \
  if (condition) {} else abortEXT arguments
#else
// shader-compile turns a print that this marker follows into an abort.
#extension GL_EXT_debug_printf : require
#define SHADERDIALECT_ASSERT(condition, arguments) \
  if (condition) {} else (debugPrintfEXT arguments, debugPrintfEXT("shaderdialect.abort"))
#endif

#define assertThat(condition) SHADERDIALECT_ASSERT(condition, ("assertion failed"))
#define assert(condition, message) SHADERDIALECT_ASSERT(condition, (message))
#define assert1(condition, message, a) SHADERDIALECT_ASSERT(condition, (message, a))
#define assert2(condition, message, a, b) SHADERDIALECT_ASSERT(condition, (message, a, b))
#define assert3(condition, message, a, b, c) SHADERDIALECT_ASSERT(condition, (message, a, b, c))
#define assert4(condition, message, a, b, c, d) \
  SHADERDIALECT_ASSERT(condition, (message, a, b, c, d))

#endif
