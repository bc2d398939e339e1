/* OpenCV keeps a UMat's buffer until the kernels that use it are done, and it next allocates. */
#pragma once

#include "python/import.h"

/* Has the buffers noted that are made for a Python object, and those that outlive it. */
extern struct python_import opencv_import;
