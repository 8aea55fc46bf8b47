// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv

// The shader sums `count` nodes of a list, and links the last to `tail`.
// RUN: %{run} --memory 'a:Node=&b,1' --memory 'b:Node=&rest+16,20' --memory 'rest:u64=0,0,&a,300' --set count=3 --set 'head=&a' --set 'tail=&sum+4' | FileCheck %s --check-prefix=LIST
// LIST: sum = 321
// LIST-NEXT: a = {next: &b, value: 1}
// LIST-NEXT: b = {next: &rest+16, value: 20}
// LIST-NEXT: rest = [0, 0, &sum+4, 300]

// An address fills two words, and a later setting replaces it.
// RUN: %{run} --memory 'words=&words+16,5,0, &a,7' --memory 'a:Node=&words,1' --set count=2 --set 'head=&words' --set 'tail=&a' --set tail=0,0 --print sum --print 'words=u64' | FileCheck %s --check-prefix=WORDS
// WORDS: sum = 12
// WORDS-NEXT: words = [&words+16, 5, 0]

// RUN: not %{run} --set 'head=&nothing' 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: the address '&nothing': the shader has no such buffer; it has sum (0:0)
// RUN: not %{run} --memory a:Nod=0,1 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: --memory a:Nod: 'Nod' is neither a type such as u32 nor a block of the shader; it has Node, Push, Sum
// RUN: not %{run} --memory 'a:f32=&a' 2>&1 | FileCheck %s --check-prefix=FLOAT
// FLOAT: error: --memory a:f32: the address '&a' needs an integer of 64 bits, or two of 32 side by side
// RUN: not %{run} --memory sum=1 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: --memory sum: 'sum' is already the name of a resource

#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node {
  Node next;
  uint value;
};
layout(push_constant) uniform Push {
  Node head;
  uvec2 tail;
  uint count;
};
layout(binding = 0) buffer Sum { uint total; } sum;

void main() {
  Node node = head;
  sum.total = node.value;
  for (uint i = 1; i < count; ++i) {
    node = node.next;
    sum.total += node.value;
  }
  node.next = Node(tail);
}
