/* A stand-in for libcuda.so.1. Kernels do nothing, and an upload runs as late as its stream allows.
 * The process fails if a call has no context, comes from a fork, would end a capture, or leaves
 * something held at exit. It has two cards.
 *
 * -DVERSION=n       the driver's version
 * -DPEERS=0         the cards cannot reach each other
 * -DNO_EVENT_WAIT   leaves a function out
 * -DFAILING=f -DSTATUS=n   f's first call fails, and with -DSTICKY every call after it */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION 12040
#endif
#ifndef STATUS
#define STATUS 0
#endif
#ifndef STICKY
#define STICKY 0
#endif
#ifndef PEERS
#define PEERS 1
#endif
#define RELAXED 2
#define TEXT(name) #name
#define NAME(name) TEXT(name)

typedef struct { void *to; const void *from; size_t bytes; void *stream; } Copy;
typedef struct { void *stream; int copies; } Event;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local void *current;
static Copy copies[1 << 16];
static _Thread_local int capture_mode;
static void *captured_stream;
static int queued, held, has_failed, contexts[2], reaches[2], owner;

static void require(int condition, const char *fault) {
    if (!condition) {
        fprintf(stderr, "mock libcuda: %s\n", fault);
        _exit(3);
    }
}

__attribute__((destructor)) static void check_for_leaks(void) { require(held == 0, "a leak"); }

/* Runs those of the first `count` copies that are on `stream`. */
static void run(void *stream, int count) {
    for (Copy *copy = copies; copy < copies + count; copy++) {
        if (copy->stream == stream && copy->bytes) {
            memcpy(copy->to, copy->from, copy->bytes);
            copy->bytes = 0;
        }
    }
}

static void *take(size_t bytes) {
    held++;
    return calloc(1, bytes);
}

static void give(void *memory) {
    for (int i = 0; i < queued; i++) require(!copies[i].bytes || copies[i].from != memory, "freed in a copy");
    held--;
    free(memory);
}

static int enter(const char *name, int can_fail) {
    require(owner == getpid(), "a call from a fork");
    require(current == contexts || current == contexts + 1, "a call without the context");
    pthread_mutex_lock(&lock);
    int is_chosen = !has_failed && !strcmp(name, NAME(FAILING));
    has_failed |= is_chosen;
    return can_fail && (is_chosen || (STICKY && has_failed)) ? STATUS : 0;
}

/* The driver allows such a call during a capture only in the relaxed mode. */
static void may_wait(void) { require(!captured_stream || capture_mode == RELAXED, "a capture was ended"); }

#define CALL(can_fail, work) { \
    int status = enter(__func__, can_fail); \
    if (!status) { work; } \
    pthread_mutex_unlock(&lock); \
    return status; \
}

int cuInit(unsigned flags) { owner = getpid(); return 0; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuGetErrorString(int status, const char **text) { *text = "the mock's words"; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Mock"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 64 << 20; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    /* Threads, multiprocessors and compute capability; the rest are sizes in bytes. */
    static const int known[] = {[1] = 1024, [16] = 4, [39] = 2048, [75] = 8, [76] = 6};
    *value = attribute <= 76 && known[attribute] ? known[attribute] : 64 << 10;
    return 0;
}
int cuDevicePrimaryCtxRetain(void **out, int device) { *out = contexts + device; held++; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { held--; return 0; }
int cuCtxGetCurrent(void **out) { *out = current; return 0; }
int cuCtxSetCurrent(void *chosen) { current = chosen; return 0; }

int cuModuleLoadDataEx(void **out) CALL(1, may_wait(); *out = take(1))
int cuModuleGetFunction(void **out, void *module) CALL(1, *out = module)
int cuModuleUnload(void *module) CALL(0, give(module))
int cuFuncGetAttribute(int *value) { return *value = 0; }
int cuCtxGetLimit(size_t *value) { return *value = 0; }
int cuCtxSetLimit() { return 0; }
int cuFuncSetAttribute() CALL(1, )
int cuLaunchKernel() CALL(1, )
int cuStreamCreateWithPriority(void **out) CALL(1, *out = take(1))
int cuStreamSynchronize(void *stream)
    CALL(1, may_wait(); require(!stream || stream != captured_stream, "a wait in a capture"); run(stream, queued))
int cuStreamDestroy_v2(void *stream) CALL(0, give(stream))
int cuEventCreate(void **out) CALL(1, *out = take(sizeof(Event)))
int cuEventRecord(Event *event, void *stream) CALL(1, event->stream = stream; event->copies = queued)
int cuEventSynchronize(Event *event) CALL(1, may_wait(); run(event->stream, event->copies))
int cuEventDestroy_v2(Event *event) CALL(0, give(event))
#ifndef NO_EVENT_WAIT
int cuStreamWaitEvent(void *stream, Event *event) CALL(1, run(event->stream, event->copies))
#endif
int cuCtxSynchronize() CALL(1, for (int i = 0; i < queued; i++) run(copies[i].stream, queued))
#if VERSION >= 12050
int cuCtxRecordEvent(void *chosen, Event *event) CALL(1, require(chosen == current, "another context"))
int cuCtxWaitEvent(void *chosen, Event *event) CALL(1, require(chosen == current, "another context"))
#endif
int cuMemAlloc_v2(void **out, size_t bytes) CALL(1, may_wait(); *out = take(bytes))
int cuMemFree_v2(void *memory) CALL(0, may_wait(); give(memory))
int cuMemHostAlloc(void **out, size_t bytes) CALL(1, may_wait(); *out = take(bytes))
int cuMemFreeHost(void *memory) CALL(0, give(memory))
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream)
    CALL(1, require(queued < 1 << 16, "too many copies"); copies[queued++] = ((Copy){to, from, bytes, stream}))
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, void *stream)
    CALL(1, run(stream, queued); memcpy(to, from, bytes))
int cuMemsetD8Async(void *to, unsigned char value, size_t bytes, void *stream)
    CALL(1, run(stream, queued); memset(to, value, bytes))

int cuThreadExchangeStreamCaptureMode(int *mode) {
    int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}
int cuStreamIsCapturing(void *stream, int *answer) CALL(1, *answer = stream == captured_stream)
int cuStreamBeginCapture_v2(void *stream) CALL(1, captured_stream = stream)
int cuStreamEndCapture(void *stream, void **out) CALL(1, captured_stream = NULL; *out = take(1))
int cuGraphInstantiate_v2(void **out) CALL(1, *out = take(1))
int cuGraphLaunch() CALL(1, )
int cuGraphDestroy(void *nodes) CALL(0, give(nodes))
int cuGraphExecDestroy(void *graph) CALL(0, give(graph))

int cuDeviceCanAccessPeer(int *answer, int device, int peer) { *answer = PEERS && device != peer; return 0; }
int cuCtxEnablePeerAccess(void *peer) CALL(1, require(PEERS && peer != current, "no peer"); reaches[current != contexts] = 1)
int cuMemcpyPeerAsync(void *to, void *here, const void *from, void *there, size_t bytes, void *stream)
    CALL(1, require(here == there || !PEERS || reaches[here != contexts], "a copy through the host");
         copies[queued++] = ((Copy){to, from, bytes, stream}))
