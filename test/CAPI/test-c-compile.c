// test-c-compile RESULT THREADS [--NAME VALUE]... FILE...
//
// Compiles each file through the C API and writes one of its results. THREADS
// more threads, with small stacks, each compile every file side by side. The
// exit status is 3 if their results differ, and 1 if a file was refused.

#include "ReadFile.h"
#include "ShaderDialect-c/Compiler.h"

#include <pthread.h>
#include <string.h>

enum { kMostFiles = 64, kMostThreads = 64 };

typedef struct Work {
  const SdOptions *options;
  char **paths;
  int pathCount;
  SdCompilation *results[kMostFiles];
  pthread_t thread;
} Work;

static void *compileAll(void *argument) {
  Work *work = argument;
  for (int i = 0; i < work->pathCount; ++i) {
    size_t size = 0;
    void *input = readFile(work->paths[i], &size);
    work->results[i] = sdCompile(input, size, work->paths[i], work->options);
    free(input);
  }
  return NULL;
}

static SdString getResult(const SdCompilation *compilation, const char *name) {
  if (strcmp(name, "text") == 0)
    return sdCompilationGetText(compilation);
  if (strcmp(name, "reflection") == 0)
    return sdCompilationGetReflection(compilation);
  if (strcmp(name, "sites") == 0)
    return sdCompilationGetSites(compilation);
  if (strcmp(name, "log") == 0)
    return sdCompilationGetLog(compilation);
  size_t count = 0;
  const uint32_t *words = sdCompilationGetWords(compilation, &count);
  return (SdString){count ? (const char *)words : "", count * sizeof *words};
}

static bool agree(const SdCompilation *a, const SdCompilation *b,
                  const char *name) {
  SdString left = getResult(a, name), right = getResult(b, name);
  return left.size == right.size &&
         memcmp(left.data, right.data, left.size) == 0;
}

static void printDiagnostics(const SdCompilation *compilation) {
  static const char *const names[] = {"error", "warning", "remark", "note"};
  const SdDiagnostic *found = NULL;
  for (size_t i = 0; (found = sdCompilationGetDiagnostic(compilation, i)); ++i)
    printf("%s|%s|%u|%u|%s\n", names[found->severity], found->file.data,
           found->line, found->column, found->message.data);
}

/// The threads go first, so that they also race for whatever is set up once.
static bool compileOnThreads(Work *alone, int count) {
  Work others[kMostThreads];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  for (int t = 0; t < count; ++t) {
    others[t] = *alone;
    if (pthread_create(&others[t].thread, &attributes, compileAll, &others[t]))
      abort();
  }
  for (int t = 0; t < count; ++t)
    pthread_join(others[t].thread, NULL);
  pthread_attr_destroy(&attributes);

  compileAll(alone);
  bool same = true;
  for (int t = 0; t < count; ++t) {
    for (int i = 0; i < alone->pathCount; ++i) {
      same &= agree(alone->results[i], others[t].results[i], "words") &&
              agree(alone->results[i], others[t].results[i], "reflection") &&
              agree(alone->results[i], others[t].results[i], "log");
      sdCompilationDestroy(others[t].results[i]);
    }
  }
  return same;
}

int main(int argc, char **argv) {
  SdOptions *options = sdOptionsCreate();
  int next = 3;
  for (; strncmp(argv[next], "--", 2) == 0; next += 2) {
    const char *error = sdOptionsSet(options, argv[next] + 2, argv[next + 1]);
    if (error)
      fprintf(stderr, "%s\n", error);
  }
  int threads = atoi(argv[2]);
  if (argc - next > kMostFiles || threads > kMostThreads)
    abort();

  Work alone = {.options = options, .paths = argv + next};
  alone.pathCount = argc - next;
  int status = compileOnThreads(&alone, threads) ? 0 : 3;
  for (int i = 0; i < alone.pathCount; ++i) {
    if (strcmp(argv[1], "diagnostics") == 0) {
      printDiagnostics(alone.results[i]);
    } else {
      SdString result = getResult(alone.results[i], argv[1]);
      fwrite(result.data, 1, result.size, stdout);
    }
    if (status == 0 && !sdCompilationSucceeded(alone.results[i]))
      status = 1;
    sdCompilationDestroy(alone.results[i]);
  }
  sdOptionsDestroy(options);
  return status;
}
