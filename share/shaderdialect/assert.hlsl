// assert(condition, "message") for HLSL and Slang. assert1 to assert4 take that
// many values for the message's printf specifiers, and assertThat needs no
// message:
//
//   #include "shaderdialect/assert.hlsl"
//   assert2(i < n, "item %u of %u", i, n);
//   assertThat(i < n);
//
// Define NDEBUG to leave the asserts out.

#ifndef SHADERDIALECT_ASSERT_HLSL
#define SHADERDIALECT_ASSERT_HLSL

// DXC has no abort for SPIR-V. shader-compile turns a print that the marker
// "shaderdialect.abort" follows into one.

#if defined(__SLANG__) && !defined(NDEBUG)

// Slang gives what a macro expands to the macro's lines. A call has the user's,
// and shader-compile skips the lines of this file.
[ForceInline]
void assert<each T>(bool condition, NativeString message, expand each T values) {
  if (!condition) {
    printf(message, expand each values);
    printf("shaderdialect.abort");
  }
}
[ForceInline]
void assertThat(bool condition) { assert(condition, "assertion failed"); }
[ForceInline]
void assert1<A>(bool condition, NativeString message, A a) { assert(condition, message, a); }
[ForceInline]
void assert2<A, B>(bool condition, NativeString message, A a, B b) {
  assert(condition, message, a, b);
}
[ForceInline]
void assert3<A, B, C>(bool condition, NativeString message, A a, B b, C c) {
  assert(condition, message, a, b, c);
}
[ForceInline]
void assert4<A, B, C, D>(bool condition, NativeString message, A a, B b, C c, D d) {
  assert(condition, message, a, b, c, d);
}

#else

#ifdef NDEBUG
#define SHADERDIALECT_ASSERT(condition, arguments) do {} while (false)
#else
#define SHADERDIALECT_ASSERT(condition, arguments) \
  do { if (!(condition)) { printf arguments; printf("shaderdialect.abort"); } } while (false)
#endif

#define assertThat(condition) SHADERDIALECT_ASSERT(condition, ("assertion failed"))
#define assert(condition, message) SHADERDIALECT_ASSERT(condition, (message))
#define assert1(condition, message, a) SHADERDIALECT_ASSERT(condition, (message, a))
#define assert2(condition, message, a, b) SHADERDIALECT_ASSERT(condition, (message, a, b))
#define assert3(condition, message, a, b, c) SHADERDIALECT_ASSERT(condition, (message, a, b, c))
#define assert4(condition, message, a, b, c, d) \
  SHADERDIALECT_ASSERT(condition, (message, a, b, c, d))

#endif
#endif
