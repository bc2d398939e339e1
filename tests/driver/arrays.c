/* Arrays and mipmaps, in the plain formats. */
#include "driver.h"

static size_t channel_size(CUarray_format format)
{
    if (format == CU_AD_FORMAT_UNSIGNED_INT8)
        return 1;
    if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_SIGNED_INT16)
        return 2;
    return format == CU_AD_FORMAT_FLOAT ? 4 : 0;
}

static size_t at_level(size_t length, unsigned level)
{
    return length >> level ? length >> level : 1;
}

static CUresult create(enum type type, void *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                       unsigned levels)
{
    ENTER();
    REQUIRE(shape && shape->Width && channel_size(shape->Format), INVALID_VALUE);
    REQUIRE(shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4,
            INVALID_VALUE);
    bool layered = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t longest = shape->Width | shape->Height | (layered ? 0 : shape->Depth), elements = 0;
    for (unsigned level = 0; !level || (level < levels && longest >> level); level++)
        elements += at_level(shape->Width, level) * at_level(shape->Height, level) *
                    at_level(shape->Depth, layered ? 0 : level);
    if (shape->Flags & CUDA_ARRAY3D_SPARSE)
        elements = 0;
    return object_create(type, elements * shape->NumChannels * channel_size(shape->Format), true,
                         handle);
}

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    REQUIRE(flat, INVALID_VALUE);
    return create(
        ARRAY, array,
        &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, 0, flat->Format, flat->NumChannels},
        1);
}

CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return create(ARRAY, array, shape, 1);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *mipmap, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                unsigned levels)
{
    return create(MIPMAP, mipmap, shape, levels);
}

CUresult cuArrayDestroy(CUarray array)
{
    ENTER();
    return object_destroy(ARRAY, (uintptr_t)array, CUDA_ERROR_INVALID_HANDLE);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmap)
{
    ENTER();
    return object_destroy(MIPMAP, (uintptr_t)mipmap, CUDA_ERROR_INVALID_HANDLE);
}
