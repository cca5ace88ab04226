	.file	1 "bump.c"
	.globl	bump
	.type	bump, @function
bump:	.cfi_startproc
	.loc	1 3
	cgije	%r2, 0, .Ldone
	larl	%r1, .Loffset
	lg	%r1, 0(%r1)
	vab	%v16, %v1, %v2
.Ldone:	jg	report@PLT
	.cfi_endproc
	.size	bump, .-bump

	.section .rodata
	.align	8
.Loffset: .quad	count@NTPOFF
	.section .tbss, "awT", @nobits
count:	.zero	8
