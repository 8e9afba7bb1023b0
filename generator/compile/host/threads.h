// Runs a block's threads in turn. A fibre runs one thread after another as plain calls; only when
// a thread has to wait for others does the next one get a fibre of its own.
#pragma once
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../runtime/host_module.h"

static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace gs_threads {

constexpr size_t stack_bytes = 1 << 20;

// Where threads meet: the block has one, and each warp one for each set of lanes.
struct Barrier {
    unsigned arrived;
    unsigned generation;
};

struct Fibre {
    jmp_buf resume;
    char *stack;
    bool busy;
    unsigned thread;
    uint3 index;
    Barrier *barrier; // what it waits at, if anything
    unsigned generation;
    unsigned lanes; // whom it waits for: lanes of its warp, or 0 for the block
};

static Fibre fibres[GS_HOST_MAX_THREADS];
static Fibre *current;
static jmp_buf scheduler;
static void (*body)(void **);
static void **parameters;
static unsigned thread_count, started, living;
static uint3 next_index;
static unsigned living_lanes[GS_HOST_MAX_THREADS / 32];

static void __attribute__((noinline)) jump(jmp_buf from, jmp_buf to) {
    if (!_setjmp(from))
        _longjmp(to, 1);
}

static void run_threads() {
    while (started < thread_count) {
        unsigned thread = current->thread = started++;
        threadIdx = current->index = next_index;
        if (++next_index.x == blockDim.x)
            next_index = next_index.y + 1 == blockDim.y ? uint3{0, 0, next_index.z + 1}
                                                        : uint3{0, next_index.y + 1, next_index.z};
        body(parameters);
        living--;
        living_lanes[thread / 32] &= ~(1u << thread % 32);
    }
}

static void fibre_main() {
    for (;;) {
        run_threads();
        current->busy = false;
        jump(current->resume, scheduler);
    }
}

// ucontext is too slow for switching, but is the portable way onto a new stack.
static void __attribute__((noinline)) create(Fibre *fibre) {
    ucontext_t context;
    fibre->stack = (char *)mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    getcontext(&context);
    context.uc_stack = {};
    context.uc_stack.ss_sp = fibre->stack;
    context.uc_stack.ss_size = stack_bytes - (fibre - fibres) % 64 * 320; // spread over cache sets
    makecontext(&context, fibre_main, 0);
    if (!_setjmp(scheduler))
        setcontext(&context);
}

static void __attribute__((destructor)) free_stacks() {
    for (Fibre &fibre : fibres)
        if (fibre.stack)
            munmap(fibre.stack, stack_bytes);
}

static void enter(Fibre *fibre) {
    current = fibre;
    threadIdx = fibre->index;
    fibre->busy = true;
    fibre->stack ? jump(scheduler, fibre->resume) : create(fibre);
}

// Threads that have returned count as arrived, as they do on a GPU.
static bool may_pass(Fibre &fibre) {
    Barrier &barrier = *fibre.barrier;
    unsigned needed =
        fibre.lanes ? __builtin_popcount(fibre.lanes & living_lanes[fibre.thread / 32]) : living;
    if (barrier.generation == fibre.generation && barrier.arrived >= needed)
        barrier = {0, barrier.generation + 1};
    return barrier.generation != fibre.generation;
}

static void wait(Barrier &barrier, unsigned lanes) {
    current->barrier = &barrier;
    current->generation = barrier.generation;
    current->lanes = lanes;
    barrier.arrived++;
    jump(current->resume, scheduler);
}

static void run_block() {
    started = 0;
    living = thread_count;
    next_index = {0, 0, 0};
    for (unsigned first = 0; first < thread_count; first += 32)
        living_lanes[first / 32] = ~0u >> (32 - min(thread_count - first, 32u));
    unsigned used = 0;
    while (started < thread_count)
        enter(&fibres[used++]);
    while (living) {
        bool moved = false;
        for (unsigned i = 0; i < used; i++)
            if (fibres[i].busy && may_pass(fibres[i])) {
                enter(&fibres[i]);
                moved = true;
            }
        if (!moved) // the threads wait at different barriers
            __builtin_trap();
    }
}

static void run_grid(const unsigned grid[3], const unsigned block[3], void (*thread)(void **),
                     void **values) {
    gridDim = {grid[0], grid[1], grid[2]};
    blockDim = {block[0], block[1], block[2]};
    thread_count = block[0] * block[1] * block[2];
    body = thread;
    parameters = values;
    for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
                run_block();
}

static Barrier block_barrier;

} // namespace gs_threads

inline void __syncthreads() {
    gs_threads::wait(gs_threads::block_barrier, 0);
}

inline int __syncthreads_count(int predicate) {
    static int count;
    count += predicate != 0;
    __syncthreads();
    int total = count;
    __syncthreads();
    count = 0;
    __syncthreads();
    return total;
}

inline int __syncthreads_or(int predicate) {
    return __syncthreads_count(predicate) != 0;
}

inline int __syncthreads_and(int predicate) {
    return __syncthreads_count(!predicate) == 0;
}
