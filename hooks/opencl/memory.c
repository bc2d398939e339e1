/* Buffers, images and pipes. One that lies in other memory has no bytes of its own. */
#include "extent.h"
#include "opencl/hooks.h"

static cl_mem buffer_created(const struct call *call, cl_context context, cl_mem_flags flags,
                             size_t bytes, const void *host, cl_mem buffer, const cl_int *error)
{
    bool on_svm = flags & CL_MEM_USE_HOST_PTR &&
                  event_find(&opencl_types.svm.resource, (uintptr_t)host, &(struct known){0});
    return opencl_created(call, on_svm ? &opencl_types.svm_buffer : &opencl_types.buffer, context,
                          bytes, buffer, error);
}

cl_mem opencl_create_buffer(const struct call *call, cl_context context, cl_mem_flags flags,
                            size_t bytes, void *host, cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem buffer = HOOK_REAL(clCreateBuffer, call)(context, flags, bytes, host, error);
    return buffer_created(call, context, flags, bytes, host, buffer, error);
}

cl_mem opencl_create_buffer_with_properties(const struct call *call, cl_context context,
                                            const cl_mem_properties *properties, cl_mem_flags flags,
                                            size_t bytes, void *host, cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem buffer = HOOK_REAL(clCreateBufferWithProperties, call)(context, properties, flags, bytes,
                                                                  host, error);
    return buffer_created(call, context, flags, bytes, host, buffer, error);
}

/* The driver knows every vendor's formats. */
static size_t element_size(const struct call *call, cl_mem image)
{
    cl_int (*get_info)(cl_mem, cl_uint, size_t, void *, size_t *) =
        hook_sibling(call, "clGetImageInfo");
    size_t size = 1;
    if (get_info)
        get_info(image, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL);
    return size;
}

/* The members for dimensions that an image lacks may hold anything. */
static uint64_t image_bytes(const struct call *call, cl_mem image, const cl_image_desc *shape)
{
    cl_uint type = shape->image_type;
    bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    bool has_rows = is_3d || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    bool has_layers = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    return extent_bytes((struct extent){.width = shape->image_width,
                                        .height = has_rows ? shape->image_height : 0,
                                        .depth = is_3d ? shape->image_depth : 0,
                                        .layers = has_layers ? shape->image_array_size : 0,
                                        .levels = shape->num_mip_levels,
                                        .element_bits = 8 * element_size(call, image)});
}

static cl_mem image_created(const struct call *call, cl_context context, const cl_image_desc *shape,
                            cl_mem image, const cl_int *error)
{
    if (image && shape && shape->buffer)
        return opencl_created(call, &opencl_types.image_view, shape->buffer, 0, image, error);
    return opencl_created(call, &opencl_types.image, context,
                          image && shape ? image_bytes(call, image, shape) : 0, image, error);
}

cl_mem opencl_create_image(const struct call *call, cl_context context, cl_mem_flags flags,
                           const cl_image_format *format, const cl_image_desc *shape, void *host,
                           cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem image = HOOK_REAL(clCreateImage, call)(context, flags, format, shape, host, error);
    return image_created(call, context, shape, image, error);
}

cl_mem opencl_create_image_with_properties(const struct call *call, cl_context context,
                                           const cl_mem_properties *properties, cl_mem_flags flags,
                                           const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem image = HOOK_REAL(clCreateImageWithProperties, call)(context, properties, flags, format,
                                                                shape, host, error);
    return image_created(call, context, shape, image, error);
}

cl_mem opencl_create_image_2d(const struct call *call, cl_context context, cl_mem_flags flags,
                              const cl_image_format *format, size_t width, size_t height,
                              size_t pitch, void *host, cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem image =
        HOOK_REAL(clCreateImage2D, call)(context, flags, format, width, height, pitch, host, error);
    return image_created(call, context, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height},
                         image, error);
}

cl_mem opencl_create_image_3d(const struct call *call, cl_context context, cl_mem_flags flags,
                              const cl_image_format *format, size_t width, size_t height,
                              size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                              cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem image = HOOK_REAL(clCreateImage3D, call)(context, flags, format, width, height, depth,
                                                    row_pitch, slice_pitch, host, error);
    return image_created(
        call, context, &(cl_image_desc){CL_MEM_OBJECT_IMAGE3D, width, height, depth}, image, error);
}

cl_mem opencl_create_pipe(const struct call *call, cl_context context, cl_mem_flags flags,
                          cl_uint packet_size, cl_uint packets,
                          const cl_pipe_properties *properties, cl_int *given)
{
    cl_int *error = OPENCL_ERROR(given);
    cl_mem pipe =
        HOOK_REAL(clCreatePipe, call)(context, flags, packet_size, packets, properties, error);
    return opencl_created(call, &opencl_types.pipe, context, (uint64_t)packet_size * packets, pipe,
                          error);
}
