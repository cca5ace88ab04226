	.globl	main
main:	lea s0, values
1:	load_v v0, (s0)
	sub_i s1, s1, 1
	bnz s1, 1b
	call finish
