	.section xdp, "ax", @progbits
	.globl	filter
filter:	r2 = *(u32 *)(r1 + 4)
	r1 = counters ll
	if r2 == 0 goto pass
	call 1
pass:	w0 = 2
	exit
