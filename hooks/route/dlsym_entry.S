/* dlsym finds its caller by the return address, so it must be reached by a jump, which a C wrapper
 * does not promise. See dlsym.c. */
#if defined(__x86_64__)
#include <cet.h>
#endif

	.text
	.globl	dlsym
	.type	dlsym, %function
	.p2align 4
dlsym:
	.cfi_startproc
#if defined(__x86_64__)
	_CET_ENDBR
	mov	(%rsp), %rdx
	sub	$24, %rsp
	.cfi_adjust_cfa_offset 24
	mov	%rdi, (%rsp)
	mov	%rsi, 8(%rsp)
	call	dlsym_decide
	mov	(%rsp), %rdi
	mov	8(%rsp), %rsi
	add	$24, %rsp
	.cfi_adjust_cfa_offset -24
	test	%rdx, %rdx
	jz	1f
	jmp	*%rdx
1:	ret
#elif defined(__aarch64__)
	hint	34 /* bti c */
	stp	x29, x30, [sp, -32]!
	.cfi_adjust_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov	x29, sp
	stp	x0, x1, [sp, 16]
	mov	x2, x30
	bl	dlsym_decide
	mov	x16, x1
	mov	x17, x0
	ldp	x0, x1, [sp, 16]
	ldp	x29, x30, [sp], 32
	.cfi_adjust_cfa_offset -32
	.cfi_restore x29
	.cfi_restore x30
	cbz	x16, 1f
	br	x16
1:	mov	x0, x17
	ret
#else
#error "gpuleak supports x86-64 and aarch64"
#endif
	.cfi_endproc
	.size	dlsym, . - dlsym

	.section .note.GNU-stack, "", %progbits
