#include "launch.h"

GS_API int gs_find_kernel(const gs_driver *driver, void *module, const char *name,
                          void **function) {
    int device = 0;
    int static_shared = 0;
    GS_TRY(driver->module_function(function, module, name));
    GS_TRY(driver->context_device(&device));
    GS_TRY(driver->function_get(&static_shared, GS_FUNCTION_STATIC_SHARED, *function));
    if (gs_device_number(driver, GS_DEVICE_MAJOR, device) >= 9)
        GS_TRY(driver->function_set(*function, GS_FUNCTION_LARGE_CLUSTERS, 1));
    int room = gs_device_number(driver, GS_DEVICE_MAX_SHARED, device) - static_shared;
    return driver->function_set(*function, GS_FUNCTION_MAX_DYNAMIC_SHARED, room);
}

GS_API int gs_enqueue(const gs_driver *driver, void *stream, void *function, const gs_shape *shape,
                      void **parameters) {
    enum {
        COOPERATIVE = 2,
        CLUSTER_DIMENSION = 4,
        PROGRAMMATIC_SERIALIZATION = 6
    }; /* CUlaunchAttributeID */
    gs_launch_attribute attributes[3];
    gs_launch_config config = {
        .shared = (unsigned)shape->shared, .stream = stream, .attributes = attributes};
    for (int axis = 0; axis < 3; axis++) {
        if (shape->grid[axis] == 0)
            return 0;
        config.grid[axis] = (unsigned)shape->grid[axis];
        config.block[axis] = (unsigned)shape->block[axis];
    }
    if (shape->cooperative)
        attributes[config.attribute_count++] = (gs_launch_attribute){COOPERATIVE, {1}};
    if (shape->dependent && !driver->is_host)
        attributes[config.attribute_count++] =
            (gs_launch_attribute){PROGRAMMATIC_SERIALIZATION, {1}};
    if (shape->cluster[0])
        attributes[config.attribute_count++] =
            (gs_launch_attribute){CLUSTER_DIMENSION,
                                  {(unsigned)shape->cluster[0], (unsigned)shape->cluster[1],
                                   (unsigned)shape->cluster[2]}};
    return driver->launch(&config, function, parameters, NULL);
}

GS_API int gs_enqueue_fill(const gs_driver *driver, void *stream, gs_address at, size_t size,
                           uint64_t bits, size_t count) {
    unsigned low = (unsigned)bits;
    unsigned high = (unsigned)(bits >> 32);
    if (count == 0)
        return 0;
    if (size == 1)
        return driver->set8(at, (unsigned char)low, count, stream);
    if (size == 2)
        return driver->set16(at, (unsigned short)low, count, stream);
    GS_TRY(driver->set32(at, low, count * size / 4, stream));
    return size == 4 || high == low ? 0 : driver->set32_rows(at + 4, 8, high, 1, count, stream);
}
