/* A client of vendor_loader.c. */
#include "opencl_client.h"

#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#define FIND(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(NULL, #name))

int main(void)
{
    CHECK(!clGetExtensionFunctionAddress("clSVMAllocARM"));
    OK(FIND(clMemFreeINTEL)(NULL, FIND(clHostMemAllocINTEL)(NULL, NULL, 5, 0, NULL)));
    OK(FIND(clMemBlockingFreeINTEL)(NULL,
                                    FIND(clSharedMemAllocINTEL)(NULL, NULL, NULL, 6, 0, NULL)));
    CHECK(FIND(clDeviceMemAllocINTEL)(NULL, NULL, NULL, 300, 0, NULL));
    CHECK(((clHostMemAllocINTEL_fn)clGetExtensionFunctionAddress("clHostMemAllocINTEL"))(
        NULL, NULL, 200, 0, NULL));
    CHECK(clCreatePipe(NULL, 0, 4, 25, NULL, NULL));
    CHECK(clCreateFromGLBuffer(NULL, 0, 1, NULL));
    CHECK(!clCreateBuffer(NULL, 0, (size_t)1 << 40, NULL, NULL));
    return 0;
}
