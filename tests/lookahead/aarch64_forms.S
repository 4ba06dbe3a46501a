/*
 * One of each form that has a rule. aarch64_check_instructions.c varies their bits, and so reaches
 * their other sizes and operands, and the encodings around them.
 */
	.arch armv8.5-a+sve+crc+fp16
	.section .rodata
	.balign 4
	.globl forms, forms_with_unknowns, scalable_forms, forms_end

	.macro each mnemonics, operands:vararg
	.irp mnemonic, \mnemonics
	\mnemonic \operands
	.endr
	.endm

/* These can give a result that is wholly known. */
forms:
	each "adr", x1, .
	.inst 0x90000021 /* adrp */
	each "add, adds, sub, subs", x1, x2, #5
	each "add, adds, sub, subs", w1, w2, w3, lsl #3
	each "add, adds, sub, subs", x1, sp, w3, sxtw #2
	each "adc, adcs, sbc, sbcs, udiv, sdiv, lslv, lsrv, asrv, rorv, smulh, umulh", x1, x2, x3
	each "and, orr, eor, ands", x1, x2, #0xff00
	each "and, bic, orr, orn, eor, eon, ands, bics", x1, x2, x3, ror #9
	each "movn, movz, movk", x1, #7, lsl #16
	each "sbfm, bfm, ubfm", x1, x2, #5, #20
	each "sbfm, bfm, ubfm", w1, w2, #20, #5
	each "extr", x1, x2, x3, #9
	each "ccmn, ccmp", x2, x3, #5, ge
	each "ccmn, ccmp", w2, #3, #5, hi
	each "csel, csinc, csinv, csneg", x1, x2, x3, gt
	each "madd, msub", x1, x2, x3, x4
	each "smaddl, smsubl, umaddl, umsubl", x1, w2, w3, x4
	each "crc32b, crc32h, crc32w, crc32cb, crc32ch, crc32cw, udiv, sdiv", w1, w2, w3
	each "crc32x, crc32cx", w1, w2, x3
	each "rbit, rev16, rev32, rev, clz, cls", x1, x2

	each "b, bl, b.eq, b.le, b.vs", . + 64
	each "cbz, cbnz", x1, . - 64
	each "tbz, tbnz", x1, #35, . + 64
	each "br, blr, ret, braaz, brabz, blraaz, blrabz", x2
	each "braa, brab, blraa, blrab", x2, x3
	each "autia, autib, autda, autdb", x1, x2
	each "autiza, autizb, autdza, autdzb, xpaci, xpacd", x1
	each "retaa, retab, autiasp, autibsp, autiaz, autibz, autia1716, autib1716, xpaclri"
	each "nop, yield, sev, sevl, csdb, esb, clrex, isb, bti"
	each "bti", jc
	hint #40 /* chkfeat */
	each "dmb, dsb", ish
	each "dmb", ishld
	.irp name, tpidr_el0, nzcv, dczid_el0
	mrs x1, \name
	.endr
	.irp name, tpidr_el0, nzcv, fpcr, fpsr
	msr \name, x1
	.endr

	each "ldr, str, ldrsb, ldrsh, ldrsw", x1, [x2, #24]
	each "ldr, str, ldrb, strb, ldrh, strh, ldrsb, ldrsh", w1, [x2, w3, sxtw]
	each "ldr, str", x1, [x2, x3, lsl #3]
	each "ldr, str", x1, [sp, #-16]!
	each "ldr, str", w1, [x2], #4
	each "ldur, stur, ldtr, sttr, ldapur, stlur, ldapursw", x1, [x2, #-8]
	each "ldraa, ldrab", x1, [x2, #16]!
	each "ldr, ldrsw", x1, . + 65536
	each "ldr", q1, . + 65536
	each "prfm", pldl1keep, [x2, #8]
	each "prfm", pldl1keep, . + 8
	.irp register, b1, h1, s1, d1, q1
	each "ldr, str", \register, [x2, #16]
	.endr
	each "ldr, str", q1, [x2], #16
	each "ldr, str", d1, [x2, x3]
	each "ldp, stp, ldpsw, ldnp, stnp", x1, x4, [x2, #16]
	each "ldp, stp", x29, x30, [sp, #-32]!
	each "ldp, stp", w1, w4, [x2], #8
	each "ldp, stp", q1, q4, [x2, #32]
	each "ldp, stp", s1, s4, [x2, #4]!
	each "ld1, st1", {v1.16b}, [x2]
	each "ld1, st1", {v1.8b, v2.8b}, [x2], x3
	each "ld1, st1", {v1.4s, v2.4s, v3.4s}, [x2]
	each "ld1, st1", {v30.2d, v31.2d, v0.2d, v1.2d}, [x2], #64
	each "ld1, st1", {v1.b}[9], [x2]
	each "ld1, st1", {v1.d}[1], [x2], #8
	each "ld2, st2", {v1.s, v2.s}[1], [x2]
	each "ld1r", {v1.8h}, [x2]

	each "ldar, stlr, ldapr, ldlar, stllr, ldxr, ldaxr", x1, [x2]
	each "stxr, stlxr", w3, x1, [x2]
	each "ldxp, ldaxp", x1, x4, [x2]
	each "stxp, stlxp", w3, x1, x4, [x2]
	each "cas, casal, casb, swp, ldadd, ldclr, ldeor, ldset", w3, w1, [x2]
	each "cas, ldsmax, ldsmin, ldumax, ldumin, ldaddal", x3, x1, [x2]
	each "casp", x4, x5, x6, x7, [x2]
	each "casp", w4, w5, w6, w7, [x2]

	.irp p, s, d
	each "fmov, fabs, fneg, fsqrt, scvtf, ucvtf, fcvtzs, fcvtzu", \p\()1, \p\()2
	each "frintn, frintp, frintm, frintz, frinta, frintx, frinti", \p\()1, \p\()2
	each "fadd, fsub, fmul, fdiv, fnmul, fmax, fmin, fmaxnm, fminnm", \p\()1, \p\()2, \p\()3
	each "fmadd, fmsub, fnmadd, fnmsub", \p\()1, \p\()2, \p\()3, \p\()4
	each "fcmp, fcmpe", \p\()2, \p\()3
	each "fcmp", \p\()2, #0.0
	each "fccmp, fccmpe", \p\()2, \p\()3, #4, ne
	each "fcsel", \p\()1, \p\()2, \p\()3, mi
	each "fmov", \p\()1, #1.5
	each "fcvtns, fcvtnu, fcvtps, fcvtpu, fcvtms, fcvtmu", x1, \p\()2
	each "fcvtzs, fcvtzu, fcvtas, fcvtau", w1, \p\()2
	each "fcvtzs, fcvtzu", x1, \p\()2, #4
	each "scvtf, ucvtf", \p\()1, x2
	each "scvtf, ucvtf", \p\()1, w2, #4
	.endr
	fcvt d1, s2
	fcvt s1, d2
	fmov x1, d2
	fmov w1, s2
	fmov d1, x2
	fmov s1, w2
	fmov x1, v2.d[1]
	fmov v1.d[1], x2

	each "and, bic, orr, orn, eor, bsl, bit, bif", v1.16b, v2.16b, v3.16b
	each "add, sub, uqsub, mul, cmeq, cmtst, cmgt, cmge, cmhi, cmhs", v1.16b, v2.16b, v3.16b
	each "smax, umax, smin, umin, sabd, uabd", v1.8h, v2.8h, v3.8h
	each "addp, smaxp, umaxp, sminp, uminp", v1.16b, v2.16b, v3.16b
	each "uzp1, uzp2, trn1, trn2, zip1, zip2", v1.8h, v2.8h, v3.8h
	each "add, sub, cmeq, cmhi", d1, d2, d3
	each "saddl, uaddl, ssubl, usubl, smull, umull", v1.4s, v2.4h, v3.4h
	each "saddw2, uaddw2, ssubw2, usubw2", v1.4s, v2.4s, v3.8h
	each "addhn, subhn", v1.8b, v2.8h, v3.8h
	each "cmeq, cmgt, cmge, cmle, cmlt", v1.16b, v2.16b, #0
	each "rev64, rev32, rev16, cnt, not, abs, neg", v1.16b, v2.16b
	each "saddlp, uaddlp", v1.8h, v2.16b
	each "xtn", v1.4h, v2.4s
	each "addv, smaxv, umaxv, sminv, uminv", b1, v2.16b
	each "saddlv, uaddlv", h1, v2.8b
	each "addp", d1, v2.2d
	each "sshr, ushr, ssra, usra, shl", v1.4s, v2.4s, #5
	each "sshr, ushr, shl", d1, d2, #5
	each "shrn", v1.8b, v2.8h, #4
	each "sshll, ushll", v1.2d, v2.2s, #3
	each "ext", v1.16b, v2.16b, v3.16b, #5
	each "tbl, tbx", v1.16b, {v2.16b, v3.16b}, v4.16b
	dup v1.16b, w2
	dup v1.4s, v2.s[1]
	dup d1, v2.d[1]
	ins v1.h[3], w2
	ins v1.s[1], v2.s[2]
	each "smov, umov", w1, v2.b[5]
	each "movi, mvni, orr, bic", v1.4s, #5, lsl #8
	each "movi, mvni, orr, bic", v1.4h, #5
	each "movi, mvni", v1.4s, #5, msl #8
	movi v1.16b, #5
	movi v1.2d, #0xff00ff
	fmov v1.4s, #1.5
	fmov v1.2d, #1.5

/* These leave something unknown, or do so on some CPUs. */
forms_with_unknowns:
	each "pacia, pacib, pacda, pacdb", x1, x2
	each "paciza, pacdzb", x1
	each "paciasp, pacibsp, paciaz, pacibz, pacia1716, pacib1716"
	pacga x1, x2, x3
	.irp name, fpcr, fpsr, ctr_el0, cntvct_el0, cntfrq_el0
	mrs x1, \name
	.endr
	dc zva, x2
	each "ld2, st2", {v1.16b, v2.16b}, [x2]
	each "ld3, st3", {v1.4h, v2.4h, v3.4h}, [x2], #24
	each "ld4, st4", {v1.4s, v2.4s, v3.4s, v4.4s}, [x2]
	fadd v1.2d, v2.2d, v3.2d
	fadd h1, h2, h3
	fcmp h2, h3
	fcvtzs w1, h2

scalable_forms:
	whilelo p1.b, x2, x3
	whilelo p1.b, wzr, w3
	ptrue p1.b
	each "cntb, cntd", x1
	dup z1.b, w2
	ld1b z1.b, p1/z, [x2, #1, mul vl]
	ld1b z1.b, p1/z, [x2, x3]
	st1b z1.b, p1, [x2, #-1, mul vl]
	st1b z1.b, p1, [x2, x3]
forms_end:

	.section .note.GNU-stack, "", %progbits
