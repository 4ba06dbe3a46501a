/* A 32-bit program that needs no C library: counts down for a moment, then exits. */
	.globl	_start
_start:
	mov	$50000000, %ecx
1:	dec	%ecx
	jnz	1b
	mov	$1, %eax	/* exit(0) */
	xor	%ebx, %ebx
	int	$0x80
