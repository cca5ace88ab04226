	.global	sum
sum:	save	%sp, -176, %sp
	sethi	%hi(table), %g1
.Lnext:	ldx	[%g1 + %lo(table)], %o0
	brnz,a,pn %o0, .Lnext
	 add	%g1, 8, %g1		! in the delay slot
	call	report
	 restore
	.word	0x81e80020		! no instruction
