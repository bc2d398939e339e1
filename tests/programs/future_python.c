/* Looks like an interpreter that is newer than gpuleak, and must not be asked for its frames. */
#include <stdlib.h>

const char *Py_GetVersion(void)
{
    return "3.99.0 (main)";
}

void *PyGILState_GetThisThreadState(void)
{
    abort();
}
