# Each way to name a symbol, for an object that llvm-mc makes too.
	.attribute stack_align, 16
	.attribute arch, "rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zicsr2p0_zifencei2p0_zmmul1p0_zaamo1p0_zalrsc1p0_zca1p0_zcd1p0"
	.globl	shared
	.weak	faint
	.align	2
near:	ret
shared:	ret
faint:	ret
	.irp	to, near, later, shared, faint, outside, datum
	call	\to
	call	t0, \to
	tail	\to
	jump	\to, t2
	lla	a0, \to
	la	a1, \to
	lw	a2, \to
	sd	a3, \to, t0
	fld	fa0, \to, t1
	fsw	fa1, \to, t1
	j	\to
	jal	\to
	beqz	a0, \to
	bgtu	a0, t0, \to
	lui	a0, %hi(\to)
	addi	a0, a0, %lo(\to)
	sb	a1, %lo(\to)(a0)
1:	auipc	a0, %pcrel_hi(\to)
	nop
	ld	a1, %pcrel_lo(1b)(a0)
	sd	a1, %pcrel_lo(1b)(a0)
	.endr
	call	outside@plt
	lla	a0, near + 2
	lw	a0, outside - 4
	.option	push
	.option	pic
	la	a0, near
	.option	norvc
	beqz	a0, later
	add	a0, a0, a1
	.option	pop
	la	a0, outside
	lga	a0, outside
	la.tls.ie a0, own
	la.tls.gd a0, own
	lui	a0, %tprel_hi(own)
	add	a0, a0, tp, %tprel_add(own)
	lw	a1, %tprel_lo(own)(a0)
	sw	a1, %tprel_lo(own)(a0)
2:	auipc	a0, %tlsdesc_hi(own)
	ld	a1, %tlsdesc_load_lo(2b)(a0)
	addi	a0, a0, %tlsdesc_add_lo(2b)
	jalr	t0, 0(a1), %tlsdesc_call(2b)
	lui	a0, %hi(0x12345abc)
	addi	a0, a0, %lo(0x12345abc)
	sext.b	a0, a1
	sext.h	a0, a0
	zext.h	a0, a1
	zext.w	t0, a1
	.option	arch, +zbb, -c
	sext.b	a0, a1
	.option	arch, rv64gc
	.insn	r OP, 0, 1, a0, a1, fa2
	.insn	r 0x43, 7, 1, fa0, fa1, fa2, fa3
	.insn	i LOAD, 3, a0, 8(sp)
	.insn	i OP_IMM, 0, a0, a0, -1
	.insn	s STORE, 2, a0, -4(a1)
	.insn	b BRANCH, 1, a0, a1, later
	.insn	u LUI, a0, 0xfffff
	.insn	j JAL, ra, near
	.insn	cr C2, 9, a0, a1
	.insn	ci C1, 2, a0, -3
	.insn	ciw C0, 0, a0, 13
	.insn	css C2, 6, a0, 13
	.insn	cl C0, 2, a0, 13(a1)
	.insn	cs C0, 6, a0, 13(a1)
	.insn	ca C1, 0x23, 3, a0, a1
	.insn	0x13
	.insn	2, 0x4501
	.insn	6, 0x12345678901f
	.align	4
later:	ret

	.data
datum:	.half	later - near
	.word	near - datum, outside - ., outside - near, outside
	.dword	outside - datum, shared + 8

	.section .tbss, "awT", @nobits
own:	.zero	8
