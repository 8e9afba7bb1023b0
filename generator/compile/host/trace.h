// The host device's side of compile/trace.h. Under -fsanitize=thread the compiler calls a function
// for every access. No sanitizer is linked, and these are the functions.
#pragma once

#define GS_UNTRACED extern "C" __attribute__((no_sanitize_thread, noinline))

struct gs_window {
    uintptr_t start, end, touched[2][2];
};

gs_window gs_windows[65];
GS_EXPORT_VARIABLE(gs_trace, gs_windows)

GS_UNTRACED void gs_touch(void *address, size_t bytes, int is_write) {
    uintptr_t at = (uintptr_t)address;
    for (gs_window *window = gs_windows; window->end; window++) {
        uintptr_t *touched = window->touched[is_write];
        if (at < window->start || at >= window->end)
            continue;
        touched[0] = at < touched[0] ? at : touched[0];
        touched[1] = at + bytes > touched[1] ? at + bytes : touched[1];
    }
}

#define GS_HOOK(name, bytes, is_write, ...)                                                        \
    GS_UNTRACED void __tsan_##name(void *address, ##__VA_ARGS__) {                                 \
        gs_touch(address, bytes, is_write);                                                        \
    }
#define GS_HOOKS(bytes)                                                                            \
    GS_HOOK(read##bytes, bytes, 0)                                                                 \
    GS_HOOK(write##bytes, bytes, 1)                                                                \
    GS_HOOK(unaligned_read##bytes, bytes, 0)                                                       \
    GS_HOOK(unaligned_write##bytes, bytes, 1)

GS_HOOKS(1)
GS_HOOKS(2)
GS_HOOKS(4)
GS_HOOKS(8)
GS_HOOKS(16)
GS_HOOK(read_range, bytes, 0, long bytes)
GS_HOOK(write_range, bytes, 1, long bytes)

GS_UNTRACED void __tsan_init() {
}
GS_UNTRACED void __tsan_func_entry(void *) {
}
GS_UNTRACED void __tsan_func_exit(void *) {
}
