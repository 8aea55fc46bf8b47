// Each of the 16 invocations has its number in `i`, by a way that no compiler sees through.
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(binding = 2) buffer Junk { uint junk[]; };
uint i, kept;
void start() { i = src[gl_LocalInvocationIndex]; kept = 0; }
#define KEEP(value) dst[16 * kept++ + i] = uint(value)
#define DROP(value) junk[i] = uint(value)
// Declares a variable that only the odd invocations write.
#define ODD(type, name) type name; if (i % 2 == 1) name = type(i)
