// Usage: leak free|leak|kill
package main

// #cgo LDFLAGS: -l:libcuda.so.1
// #include <cuda.h>
// static void use(int frees) {
//     CUcontext context;
//     CUdeviceptr block;
//     cuInit(0);
//     cuDevicePrimaryCtxRetain(&context, 0);
//     cuCtxSetCurrent(context);
//     cuMemAlloc(&block, 100);
//     if (frees)
//         cuMemFree(block);
// }
import "C"

import (
	"os"
	"syscall"
)

func main() {
	if os.Args[1] == "free" {
		C.use(1)
	} else {
		C.use(0)
	}
	if os.Args[1] == "kill" {
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
}
