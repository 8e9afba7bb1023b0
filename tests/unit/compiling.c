/* The compile pool, with the real NVRTC. */
#include "compile/pool/family.h"
#include "compile/trace.h"
#include "unit.h"

typedef struct {
    Arena arena;
    Toolchain toolchain;
    Pool pool;
} Shop;

static void open_shop(Shop *shop) {
    const char *folder = folder_temporary(&shop->arena, P_tmpdir, &(Error){0});
    shop->toolchain = (Toolchain){folder, path_join(&shop->arena, folder, "cache")};
    pool_open(&shop->pool, &shop->toolchain, 2, 0, 120);
}

static void close_shop(Shop *shop) {
    pool_close(&shop->pool);
    toolchain_close(&shop->toolchain);
    folder_remove(shop->toolchain.folder);
    arena_free(&shop->arena);
}

static void save(Shop *shop, const char *name, const char *text) {
    assert_true(
        file_write_text(path_join(&shop->arena, shop->toolchain.folder, name), text, &(Error){0}));
}

static const Binary *compile(Shop *shop, const char *fields) {
    const char *text =
        arena_format(&shop->arena,
                     "{\"source\": \"src/k.cu\", \"target\": \"sm_90\", \"parameters\": {}, "
                     "\"defines\": {}, \"include\": [], \"kernels\": [], \"variables\": [], %s}",
                     fields);
    Unit unit = {0};
    Error error = {0};
    const Build *build = decode_text(text, &as_unit, &unit, &shop->arena, &error)
                             ? pool_request(&shop->pool, &unit, COMPILE_ALONE, &error)
                             : NULL;
    if (!build || !pool_wait(&shop->pool, build, &error))
        fail_msg("%s", error.message);
    static const Binary none;
    return build ? &build->binary : &none;
}

static const char *binary_of(Shop *shop, const Binary *entry) {
    SCOPED_BUFFER(bytes);
    if (!file_read(file_by_hash(&shop->arena, shop->toolchain.cache, entry->image.hash), &bytes,
                   &(Error){0}))
        fail_msg("%s", entry->log);
    return buffer_finish(&bytes, &shop->arena);
}

TEST(a_cubin_is_the_same_from_any_folder_and_is_compiled_once) {
    static const char unit[] = "\"kernels\": [\"k\"], \"parameters\": {\"N\": \"2\"}";
    SCOPED(close_shop) Shop first = {0};
    SCOPED(close_shop) Shop second = {0};
    open_shop(&first);
    open_shop(&second);
    save(&first, "src/k.cu", "namespace { __global__ void k(int *x) {\n*x = N; } }");
    save(&second, "src/k.cu", "\xEF\xBB\xBFnamespace { __global__ void k(int *x) {\r\n*x = N; } }");
    const Binary *entry = compile(&first, unit);
    assert_memory_equal(binary_of(&first, entry), "\177ELF", 4);
    assert_string_equal(entry->image.hash.hex, compile(&second, unit)->image.hash.hex);
    assert_ptr_equal(entry, compile(&first, unit));
    assert_int_equal(first.pool.compiled, 1);
    assert_string_not_equal(
        entry->image.hash.hex,
        compile(&first, "\"kernels\": [\"k\"], \"parameters\": {\"N\": \"3\"}")->image.hash.hex);
}

TEST(toolkit_standard_and_sibling_headers_need_no_flags) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    save(&shop, "src/sibling.h", "\xEF\xBB\xBF#include \"deep/inner.h\"\r\n");
    save(&shop, "src/deep/inner.h", "#define TWO 2\n");
    save(&shop, "inner.h", "#error a stray copy\n");
    save(&shop, "src/k.cu",
         "#include <cuda_fp16.h>\n#include <stdint.h>\n#include <math.h>\n#include "
         "<stdio.h>\n#include <type_traits>\n"
         "#include <cub/block/block_reduce.cuh>\n#include \"sibling.h\"\n"
         "namespace a { __constant__ float f; template <class X, int N> __global__ void k(X *x) {\n"
         "static_assert(std::is_same<X, half>::value && B == TWO); *x = fminf(f, INFINITY) + "
         "(uint8_t)N; } }");
    const Binary *entry =
        compile(&shop, "\"kernels\": [\"a::k<half, T>\"], \"variables\": [\"a::f\"], "
                       "\"parameters\": {\"B\": \"2\", \"T\": \"64\"}");
    binary_of(&shop, entry);
    assert_string_equal(encode_line(&shop.arena, TYPED(as_strings, &entry->image.names)),
                        "[\"_ZN1a1kI6__halfLi64EEEvPT_\", \"_ZN1a1fE\"]");
}

TEST(what_the_standard_headers_offer_is_there) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    save(&shop, "src/k.cu",
         "#include <cmath>\n#include <cfloat>\n#include <cstdint>\n#include <cstdio>\n#include "
         "<cassert>\n"
         "static_assert(INFINITY > FLT_MAX && INT32_MAX > 0);\n"
         "__global__ void k(float *x) { assert(x); *x = std::sqrt(*x) ? NAN : M_PI; printf(\"!\"); "
         "}");
    binary_of(&shop, compile(&shop, "\"kernels\": [\"k\"]"));
}

TEST(a_source_may_not_define_a_parameter_even_to_its_own_value) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    save(&shop, "src/k.cu", "#undef N\n#define N 2\n#ifndef M\n#define M 1\n#endif\n");
    assert_contains(compile(&shop, "\"parameters\": {\"N\": \"2\"}")->log, "the source defines N");
    binary_of(&shop, compile(&shop, "\"parameters\": {\"M\": \"2\"}"));
}

TEST(ptx_comes_from_the_oldest_architecture_that_assembles_it) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    save(&shop, "src/k.cu",
         "__global__ void k() { if (NEW) asm volatile(\"cp.async.wait_all;\"); }");
    assert_contains(
        binary_of(&shop, compile(&shop, "\"ptx\": true, \"defines\": {\"NEW\": \"0\"}")),
        ".target sm_75");
    assert_contains(
        binary_of(&shop, compile(&shop, "\"ptx\": true, \"defines\": {\"NEW\": \"1\"}")),
        ".target sm_80");
}

TEST(ptx_that_cannot_be_widened_is_what_the_cubin_was_assembled_from) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    save(&shop, "src/k.cu", "__global__ void k(int *p) { *p = __CUDA_ARCH__; }");
    Digest shipped = digest_of_text(binary_of(&shop, compile(&shop, "\"ptx\": true")));
    assert_string_equal(compile(&shop, "\"ptx\": false")->ptx.hex, shipped.hex);
}

static void compile_traced(Buffer *ptx) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    save(&shop, "src/k.cu",
         "__global__ void k(double *out, const float4 *in, int *count) {\n"
         "    __shared__ float4 staged[32];\n"
         "    staged[threadIdx.x] = in[threadIdx.x];\n"
         "    __syncthreads();\n"
         "    out[threadIdx.x] = staged[31 - threadIdx.x].x;\n"
         "    atomicAdd(count, 1);\n"
         "}");
    buffer_put(ptx, binary_of(&shop, compile(&shop, "\"ptx\": true, \"traced\": true")));
}

/* Each call gives its bytes, and then 16 for a read or 32 for a write. */
TEST(a_trace_sees_each_access_to_global_memory_and_no_other) {
    SCOPED_BUFFER(ptx);
    SCOPED_BUFFER(calls);
    const char *start = "call gs_touch, (gs_at, ";
    compile_traced(&ptx);
    for (const char *at = ptx.data; (at = strstr(at, start));) {
        at += strlen(start);
        buffer_format(&calls, "(%.*s)", (int)strcspn(at, ")"), at);
    }
    assert_string_equal(buffer_text(&calls), "(16, 16)(8, 32)(4, 16)(4, 32)");
}

TEST(traced_ptx_is_assembled_for_a_driver_that_cannot_read_it) {
    SCOPED_BUFFER(binary);
    Error error = {0};
    compile_traced(&binary);
    bool is_assembled = trace_assemble(&binary, &error);
    if (!is_assembled && error.kind == ERROR_MISSING) {
        buffer_free(&binary); /* skip() does not return */
        skip();
    }
    assert_true(is_assembled);
    assert_memory_equal(binary.data, "\177ELF", 4);
    assert_non_null(memmem(binary.data, binary.size, TRACE_VARIABLE, sizeof TRACE_VARIABLE));
}

TEST(our_own_kernels_compile) {
    SCOPED(close_shop) Shop shop = {0};
    open_shop(&shop);
    binary_of(&shop, compile(&shop, "\"builtin\": true, \"source\": \"" CHECKER_SOURCE "\""));
    binary_of(&shop, compile(&shop, "\"builtin\": true, \"source\": \"" TIMER_SOURCE "\""));
}

/* Gives whether, after a first member, later ones are left to NVRTC. They must compile either way.
 */
static bool goes_lean(const char *value) {
    SCOPED(close_shop) Shop shop = {0};
    Error error = {0};
    open_shop(&shop);
    save(&shop, "common.h",
         "#pragma once\n#include <vector>\nstatic std::vector<int> kept;\n"
         "__device__ inline int gain() { return 3; }\n");
    save(&shop, "k.cu",
         arena_format(&shop.arena,
                      "#include \"common.h\"\n#ifndef __CUDACC_RTC__\n#define __CUDACC_RTC__ 0\n"
                      "#endif\n__global__ void k(int *p) { *p = N * gain() + %s; }\n"
                      "int main() { k<<<1, 1>>>(kept.data()); }\n",
                      value));
    const Build *build = NULL;
    for (int round = 0; round < 2; round++) {
        Unit unit = {"k.cu", .flags = STRINGS("-O3"), .kernels = STRINGS("k"),
                     .compiler = COMPILER_NVCC, .target = "sm_90"};
        pairs_set(&unit.parameters, &shop.arena, "N", round ? "2" : "1");
        build = pool_request(&shop.pool, &unit, COMPILE_BATCHED, &error);
        assert_true(build && pool_wait(&shop.pool, build, &error) &&
                    pool_wait(&shop.pool, build->family->by_nvrtc, &error));
        binary_of(&shop, &build->binary);
    }
    assert_int_equal(build->mode == COMPILE_BATCHED, family_is_lean(build->family));
    return family_is_lean(build->family);
}

TEST(nvrtc_stands_in_for_nvcc_only_where_it_gives_the_same_instructions) {
    Toolchain toolchain = {0};
    bool has_nvcc = toolchain_version(&toolchain, COMPILER_NVCC, &(Error){0});
    toolchain_close(&toolchain);
    if (!has_nvcc)
        skip();
    assert_true(goes_lean("1"));
    assert_false(goes_lean("__CUDACC_RTC__"));
}

RUN_ALL(RUN(nvrtc_stands_in_for_nvcc_only_where_it_gives_the_same_instructions),
        RUN(our_own_kernels_compile), RUN(a_trace_sees_each_access_to_global_memory_and_no_other),
        RUN(traced_ptx_is_assembled_for_a_driver_that_cannot_read_it),
        RUN(ptx_that_cannot_be_widened_is_what_the_cubin_was_assembled_from),
        RUN(a_cubin_is_the_same_from_any_folder_and_is_compiled_once),
        RUN(toolkit_standard_and_sibling_headers_need_no_flags),
        RUN(what_the_standard_headers_offer_is_there),
        RUN(a_source_may_not_define_a_parameter_even_to_its_own_value),
        RUN(ptx_comes_from_the_oldest_architecture_that_assembles_it))
