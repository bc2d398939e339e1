/* Usage: host (FLAGS LIBRARY)... Opens each library and calls its main, if it has one. */
#include <dlfcn.h>

#include "client.h"

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        int flags = strstr(argv[i], "now") ? RTLD_NOW : RTLD_LAZY;
        flags |= strstr(argv[i], "deep") ? RTLD_DEEPBIND : 0;
        flags |= strstr(argv[i], "global") ? RTLD_GLOBAL : 0;
        void *library = dlopen(argv[i + 1], flags);
        CHECK(library);
        int (*entry)(void) = (int (*)(void))dlsym(library, "main");
        if (entry)
            OK(entry());
        if (strstr(argv[i], "close"))
            OK(dlclose(library));
    }
    return 0;
}
