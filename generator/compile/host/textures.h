// Texture objects, read as they are stored. Filtering needs a GPU, and traps here.
#pragma once

using cudaTextureObject_t = unsigned long long;

template <class Texel> Texel tex1Dfetch(cudaTextureObject_t handle, int index) {
    auto texture = (const gs_host_texture *)handle;
    return index >= 0 && index < texture->extents[0] / sizeof(Texel)
               ? ((const Texel *)texture->data)[index]
               : Texel{};
}

// The texel that a coordinate falls on, or -1 for the border.
inline long gs_texel(const gs_host_texture *texture, int axis, float coordinate) {
    enum { WRAP, CLAMP, MIRROR, BORDER };
    long extent = texture->extents[axis];
    long at = floorf(texture->is_normalized ? coordinate * extent : coordinate);
    long folded = (at % (2 * extent) + 2 * extent) % (2 * extent);
    if (texture->edges == BORDER)
        return at >= 0 && at < extent ? at : -1;
    if (texture->edges == CLAMP || !texture->is_normalized)
        return max(min(at, extent - 1), 0L);
    return texture->edges == WRAP ? folded % extent : min(folded, 2 * extent - 1 - folded);
}

template <class Texel> Texel tex2D(cudaTextureObject_t handle, float x, float y) {
    auto texture = (const gs_host_texture *)handle;
    long column = gs_texel(texture, 0, x);
    long row = gs_texel(texture, 1, y);
    if (texture->is_filtered)
        __builtin_trap();
    return column < 0 || row < 0 ? Texel{}
                                 : ((const Texel *)(texture->data + row * texture->pitch))[column];
}
