// Linked into every program that is built under ASan. The environment would not
// reach the layer's worker.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

/// MLIR's libraries are not instrumented, so they would use what our copies of
/// their inline allocators have poisoned. A finding ends in a signal, which no
/// test takes for a refusal.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0:abort_on_error=1";
}

extern "C" const char *__ubsan_default_options() {
  return "print_stacktrace=1:abort_on_error=1";
}

/// Lavapipe leaks this for each shader.
extern "C" const char *__lsan_default_suppressions() {
  return "leak:createIntelJITEventListener\n";
}

extern "C" const char *__lsan_default_options() {
  return "print_suppressions=0";
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
